package clustertemplate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// All clusters of a template have its labels, so an add-on that selects by those would go to every one.
// A confined folder gives its Cluster a label of its own, and adds that to each add-on's selector.
const (
	selectorsFile    = "flotilla-selectors.yaml"
	labelClusterName = "flotilla.oam.dev/cluster-name"

	addOnGroup      = "addons.cluster.x-k8s.io"
	kindResourceSet = "ClusterResourceSet"
)

var addOnKinds = []string{kindResourceSet, "HelmChartProxy"}

const selectors = `# The template's add-ons go to this cluster alone, and not to all that have the template's labels.
apiVersion: builtin
kind: PatchTransformer
metadata: {name: own-label}
target: {group: %[1]s, kind: %[2]s}
patch: |
  kind: %[2]s
  metadata: {name: any, labels: %[5]s}
---
apiVersion: builtin
kind: PatchTransformer
metadata: {name: own-selectors}
target: {group: %[3]s, kind: %[4]q}
patch: |
  kind: Any
  metadata: {name: any}
  spec: {clusterSelector: {matchLabels: %[5]s}}
`

// IsConfined reports whether the folder keeps its add-ons to its own cluster.
func (k Kustomization) IsConfined() bool {
	return slices.Contains(k.fields.Transformers, selectorsFile)
}

// Confined returns the kustomization of a folder that does.
func (k Kustomization) Confined() (Kustomization, error) {
	if k.IsConfined() {
		return k, nil
	}
	transformers := k.layout().Transformers
	next, err := k.rewritten(prepend(k.text, &transformers, selectorsFile))
	if err != nil || !next.IsConfined() {
		return k, fmt.Errorf("cannot add to the transformers in %s; restore that list", KustomizationFile)
	}
	label := fmt.Sprintf("{%s: %q}", labelClusterName, k.Cluster())
	return next.with(selectorsFile, fmt.Appendf(nil, selectors, clusterAPIKind.Group, clusterAPIKind.Kind, addOnGroup, strings.Join(addOnKinds, "|"), label)), nil
}

// WereConfined reports whether objects are those of a confined folder.
func WereConfined(objects []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GroupVersionKind().GroupKind() == clusterAPIKind && o.GetLabels()[labelClusterName] != ""
	})
}

// StrayAddOns returns those that may select other clusters than the one that has a name.
func (m *Manifest) StrayAddOns(name string) []*unstructured.Unstructured {
	if !m.UsesClusterAPI() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Objects), func(o *unstructured.Unstructured) bool {
		labels, _, _ := unstructured.NestedStringMap(o.Object, "spec", "clusterSelector", "matchLabels")
		return o.GroupVersionKind().Group != addOnGroup || !slices.Contains(addOnKinds, o.GetKind()) ||
			labels[labelClusterName] == name || labels[clusterAPIKind.Group+"/cluster-name"] == m.Cluster().GetName()
	})
}

// KeepsResourceSet reports whether a ClusterResourceSet of before is still there. Cluster API lets nobody change its selector.
func (m *Manifest) KeepsResourceSet(before []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(before, func(old *unstructured.Unstructured) bool { return old.GetKind() == kindResourceSet && m.Has(old) })
}
