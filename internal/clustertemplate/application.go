package clustertemplate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	flotilla "github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The components of a cluster's Application. Each depends on the one before it, and so is deleted before
// it. That order matters because Cluster API needs a Cluster's other objects to delete the cluster.
const (
	componentObjects      = "objects"
	componentCluster      = "cluster"
	componentRegistration = "registration"

	typeCluster = "flotilla-cluster"
	// annotationMayDrop holds the Application's generation from which an update may drop or rename the cluster.
	annotationMayDrop = "flotilla.oam.dev/may-drop"
)

// sharedKinds are the kinds to which kustomize adds no name prefix, so all clusters of a template share their objects.
var sharedKinds = []string{"Namespace", "CustomResourceDefinition", "APIService"}

func isShared(object *unstructured.Unstructured) bool {
	return slices.Contains(sharedKinds, object.GetKind())
}

type objectList struct {
	Objects []*unstructured.Unstructured `json:"objects"`
}

// setManifest makes an Application apply a cluster's manifest.
func setManifest(app *v1beta1.Application, c Cluster, m *Manifest) error {
	errs := []error{checkNoNewSecret(app, m)}
	raw := func(properties any) *runtime.RawExtension {
		text, err := json.Marshal(properties)
		errs = append(errs, err)
		return &runtime.RawExtension{Raw: text}
	}
	var components []common.ApplicationComponent
	add := func(name, kind string, objects ...*unstructured.Unstructured) {
		if len(objects) == 0 || objects[0] == nil {
			return
		}
		component := common.ApplicationComponent{Name: name, Type: kind, Properties: raw(objectList{objects})}
		if len(components) > 0 {
			component.DependsOn = []string{components[len(components)-1].Name}
		}
		components = append(components, component)
	}
	cluster := m.cluster()
	add(componentObjects, "k8s-objects", slices.DeleteFunc(slices.Clone(m.Objects), func(o *unstructured.Unstructured) bool { return o == cluster })...)
	add(componentCluster, typeCluster, cluster)
	add(componentRegistration, typeCluster, registration(c.Name, m, app.Namespace))

	shared := v1alpha1.ResourcePolicyRuleSelector{ResourceTypes: sharedKinds}
	app.Spec = v1beta1.ApplicationSpec{Components: components, Policies: []v1beta1.AppPolicy{
		{Name: "order", Type: v1alpha1.GarbageCollectPolicyType, Properties: raw(v1alpha1.GarbageCollectPolicySpec{
			Order: v1alpha1.OrderDependency, Rules: []v1alpha1.GarbageCollectPolicyRule{{Selector: shared, Strategy: v1alpha1.GarbageCollectStrategyNever}},
		})},
		{Name: "shared", Type: v1alpha1.SharedResourcePolicyType, Properties: raw(v1alpha1.SharedResourcePolicySpec{Rules: []v1alpha1.SharedResourcePolicyRule{{Selector: shared}}})},
		{Name: "existing", Type: v1alpha1.TakeOverPolicyType, Properties: raw(v1alpha1.TakeOverPolicySpec{Rules: []v1alpha1.TakeOverPolicyRule{{Selector: shared}}})},
	}}
	// Without these filters, KubeVela would copy our annotations and label to every object.
	app.Annotations = with(app.Annotations, oam.AnnotationFilterAnnotationKeys, annotationRecord+","+annotationMayDrop+","+oam.AnnotationFilterLabelKeys)
	app.Annotations[oam.AnnotationFilterLabelKeys] = labelCluster
	return errors.Join(append(errs, c.writeRecord(app))...)
}

// manifestOf returns the objects that setManifest has put in an Application.
func manifestOf(app *v1beta1.Application) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, component := range app.Spec.Components {
		if component.Name == componentRegistration || component.Properties == nil {
			continue
		}
		var listed objectList
		if err := json.Unmarshal(component.Properties.Raw, &listed); err != nil {
			return nil, fmt.Errorf("cannot read component %s of Application %s: %w", component.Name, app.Name, err)
		}
		objects = append(objects, listed.Objects...)
	}
	return objects, nil
}

// registration returns the ClusterRegistration that joins a Cluster API cluster, using the kubeconfig
// Secret that Cluster API will write. It returns nil for any other cluster.
func registration(name string, m *Manifest, namespace string) *unstructured.Unstructured {
	if m == nil || !m.usesClusterAPI() {
		return nil
	}
	cluster := m.cluster()
	parameters := map[string]any{"kubeconfigSecretRef": map[string]any{
		"namespace": cmp.Or(cluster.GetNamespace(), namespace), "name": cluster.GetName() + "-kubeconfig", "key": "value",
	}}
	if set := m.clusterSet(); set != "" {
		parameters["clusterSet"] = set
	}
	// Cluster API writes the Secret long before the control plane is reachable through its load balancer.
	parameters["proxied"], parameters["dnsTimeout"] = true, "1h"
	r := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"forProvider": parameters}}}
	r.SetGroupVersionKind(flotilla.GroupVersion.WithKind(flotilla.KindClusterRegistration))
	r.SetName(name)
	r.SetLabels(map[string]string{labelCluster: name})
	return r
}
