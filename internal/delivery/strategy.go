package delivery

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// strategyManager is the field manager of the patch in switchStrategy, until FieldManager takes its fields over.
const strategyManager = "flotilla-strategy"

// strategyFields has the name of each kind's update strategy field. The API server fills in
// its rollingUpdate, and rejects rollingUpdate together with any other type.
var strategyFields = map[string]string{"Deployment": "strategy", "StatefulSet": "updateStrategy"}

// switchStrategy changes a workload's strategy from RollingUpdate to the type in its
// manifest, and returns the resulting object. Server-side apply cannot do this: no manager
// owns the parameters that the server filled in, so they would stay.
func (o objectClient) switchStrategy(ctx context.Context, manifest, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if o.strategyField(live) == "" {
		return live, nil
	}
	switched, err := o.patchStrategy(ctx, manifest, live)
	if err != nil {
		return nil, err
	}
	if o.dryRun != nil {
		if switched != live {
			unstructured.RemoveNestedField(manifest.Object, "spec", o.strategyField(live)) // The live one still has the parameters.
		}
		return live, nil
	}
	// Take the fields over on every write. The first attempt often conflicts with the
	// workload's controller, and a later revision could then never remove the type.
	return o.takeFieldsFrom(ctx, switched, sets.New(strategyManager))
}

// strategyField returns the name of a workload's strategy field, or "" if its strategy never needs a patch.
func (o objectClient) strategyField(live *unstructured.Unstructured) string {
	if live.GetAPIVersion() != appsv1.SchemeGroupVersion.String() || o.replaces() {
		return ""
	}
	return strategyFields[live.GetKind()]
}

// patchStrategy sends the patch of switchStrategy. It returns live itself if none is needed.
func (o objectClient) patchStrategy(ctx context.Context, manifest, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	field := o.strategyField(live)
	wanted, _, _ := unstructured.NestedString(manifest.Object, "spec", field, "type")
	_, rolls, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", field, "rollingUpdate")
	if field == "" || !rolls || wanted == "" || wanted == string(appsv1.RollingUpdateDeploymentStrategyType) {
		return live, nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{%q:{"type":%q,"rollingUpdate":null}}}`, live.GetUID(), field, wanted)
	return o.api.Patch(ctx, o.entry.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: strategyManager, DryRun: o.dryRun})
}
