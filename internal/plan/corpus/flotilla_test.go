package corpus

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

// mark is the annotation that the overrides add.
const mark = "example.com/overridden"

// markTrait adds the annotation to a delegated component, whose objects cannot be patched.
var markTrait = common.ApplicationTrait{Type: "annotations", Properties: raw(map[string]string{mark: "yes"})}

// revisionOf reads an Application as the CLI does, against the hub.
func revisionOf(t *testing.T, h *hub, written *v1beta1.Application) (*v1beta1.ApplicationRevision, error) {
	t.Helper()
	documents, err := input.ReadYAML("app.yaml", bytes.NewReader(raw(written).Raw))
	must(t, err)
	app, err := source.FindApplication("app.yaml", documents, "default")
	if err != nil {
		return nil, err
	}
	definitions := source.NewDefinitions()
	definitions.AddCatalog(source.Catalog{Components: servedAs[v1beta1.ComponentDefinition](t, h), Traits: servedAs[v1beta1.TraitDefinition](t, h)}, app.Namespace)
	app, problems := app.WithReferences(t.Context(), h)
	problems = append(problems, definitions.Pin(t.Context(), app, h)...)
	revision := definitions.Revision(app.Application)
	unread, forbidden := source.AddReferredObjects(t.Context(), h, revision)
	must(t, forbidden)
	if problems = append(problems, unread...); len(problems) > 0 {
		return nil, problems
	}
	return revision, nil
}

// checkPreview compares the preview of an Application, as it is written, with what KubeVela has applied.
func checkPreview(t *testing.T, run *builtInRun) error {
	t.Helper()
	written := run.app.DeepCopy()
	written.Status = common.AppStatus{}
	revision, err := revisionOf(t, run.hub, written)
	if err != nil {
		return err
	}
	outcomes, problems := plan.Preview(t.Context(), revision, run.hub.fleet)
	if len(problems) > 0 {
		return problems
	}
	return compare(t.Context(), run, outcomes, false)
}

// checkMigrated moves an Application to clusterset-deploy, overrides every component, and compares
// the plan with what KubeVela has applied. It reports whether any component is delegated.
func checkMigrated(t *testing.T, run *builtInRun) (delegates bool, err error) {
	t.Helper()
	if len(run.templateSteps) > 0 {
		return false, fmt.Errorf("step %q applies components by a template of its own", run.templateSteps[0])
	}
	// The hub remembers the definitions that are asked for.
	must(t, run.hub.Get(t.Context(), client.ObjectKey{Namespace: oam.SystemDefinitionNamespace, Name: markTrait.Type}, &v1beta1.TraitDefinition{}))
	revision, err := revisionOf(t, run.hub, migrate(run))
	if err != nil {
		return false, err
	}
	delegates = addOverrides(revision)
	if problems := admission.Check(&revision.Spec.Application); len(problems) > 0 {
		return delegates, problems
	}
	outcomes, problems := plan.AllSteps(t.Context(), revision, run.hub.fleet)
	if len(problems) > 0 {
		return delegates, problems
	}
	return delegates, compare(t.Context(), run, outcomes, true)
}

// addOverrides gives each step a policy that marks every object, and reports whether any component is delegated.
func addOverrides(revision *v1beta1.ApplicationRevision) (delegates bool) {
	type fields = map[string]any
	app, policies := &revision.Spec.Application, map[string]string{}
	for _, planner := range plan.Planners(revision) {
		var manifests, components []fields
		for _, c := range planner.Prepared() {
			if c.Opaque != "" {
				delegates, components = true, append(components, fields{"component": c.Spec.Name, "traits": []common.ApplicationTrait{markTrait}})
				continue
			}
			patch := fields{"metadata": fields{"annotations": fields{mark: "yes"}}}
			manifests = append(manifests, fields{"resourceIdentifier": fields{"component": c.Spec.Name}, "optional": true, "override": fields{"mergePatch": patch}})
		}
		entry := fields{"clusterSelector": fields{}, "manifestOverrides": manifests, "componentOverrides": components}
		policies[planner.Name] = addPolicy(app, plan.TypeOverride, fields{"clusterSetOverrides": []fields{entry}})
	}
	use := func(step *oamv1alpha1.WorkflowStepBase) {
		if step.Type == kubevela.StepClusterSetDeploy {
			spec := read[plan.StepSpec](step.Properties)
			spec.Policies = append(spec.Policies, policies[step.Name])
			step.Properties = raw(spec)
		}
	}
	for i := range app.Spec.Workflow.Steps {
		step := &app.Spec.Workflow.Steps[i]
		use(&step.WorkflowStepBase)
		for j := range step.SubSteps {
			use(&step.SubSteps[j])
		}
	}
	return delegates
}

// A state holds objects and the specs of delegated components, keyed by name, namespace and cluster.
type state map[string]any

// addObject leaves out the labels and annotations by which KubeVela or Flotilla keeps track of an object.
func (s state) addObject(cluster string, object *unstructured.Unstructured) {
	object = object.DeepCopy()
	for _, field := range []string{"labels", "annotations"} {
		values, _, _ := unstructured.NestedStringMap(object.Object, "metadata", field)
		if unstructured.RemoveNestedField(object.Object, "metadata", field); len(render.UserMetadata(values)) > 0 {
			_ = unstructured.SetNestedStringMap(object.Object, render.UserMetadata(values), "metadata", field) // The object has metadata, so this cannot fail.
		}
	}
	if render.ClusterScoped(object) {
		object.SetNamespace("") // As the API server does.
	}
	s[fmt.Sprintf("%s %s/%s on %s", object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName(), cluster)] = read[any](raw(object))
}

func (s state) addComponent(key string, c common.ApplicationComponent) {
	spec := map[string]any{"type": c.Type, "properties": read[map[string]any](c.Properties)}
	if c.Type == velav1alpha1.RefObjectsComponentType {
		delete(spec, "properties") // KubeVela's deploy step has put objects in place of the selectors.
	}
	for i, trait := range c.Traits {
		spec[fmt.Sprint("trait ", i)] = read[any](raw(trait))
	}
	s[key] = spec
}

// compare returns an error unless the outcomes equal what KubeVela has applied. If marked
// is set, everything must also have the mark.
func compare(ctx context.Context, run *builtInRun, outcomes []plan.Outcome, marked bool) error {
	key := func(component, namespace, cluster string) string {
		return fmt.Sprintf("component %s/%s on %s", cmp.Or(namespace, run.app.Namespace), component, cluster)
	}
	got, want := state{}, state{}
	for _, outcome := range outcomes {
		for _, part := range outcome.Parts {
			if part.Opaque != "" {
				got.addComponent(key(part.Spec.Name, part.Namespace, outcome.Cluster.Name), part.Spec)
			}
			for _, object := range part.Objects {
				cluster, manifest := outcome.Cluster.Name, object.Final.DeepCopy()
				if object.OnHub {
					cluster = fleet.Hub
				}
				// The controller does this for a workload that it takes over.
				delivery.KeepRestartHashes(manifest, part.KubeVelaRestartHashes(ctx, outcome.Cluster, part.Namespace))
				got.addObject(cluster, manifest)
			}
		}
	}
	for _, a := range run.applied {
		if key := key(a.component.Name, a.namespace, a.cluster); got[key] != nil || a.objects == nil {
			if marked {
				a.component.Traits = append(slices.Clip(a.component.Traits), markTrait)
			}
			want.addComponent(key, a.component)
			continue
		}
		for _, object := range a.objects {
			if object = object.DeepCopy(); marked {
				_ = unstructured.SetNestedField(object.Object, "yes", "metadata", "annotations", mark) // A failure shows as a difference.
			}
			want.addObject(oam.GetCluster(object), object)
		}
	}
	var differences []string
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))))) {
		if diff := gocmp.Diff(want[key], got[key]); diff != "" {
			differences = append(differences, fmt.Sprintf("%s differs (-KubeVela +Flotilla):\n%s", key, diff))
		}
	}
	if len(differences) > 0 {
		return errors.New(strings.Join(differences, "\n"))
	}
	return nil
}
