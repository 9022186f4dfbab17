package clustertemplate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// All clusters of a template have the template's labels, so a Cluster API add-on that selects by those
// would be installed on every one of them. A folder with scoped add-ons gives its Cluster a unique label,
// and adds that label to each add-on's selector.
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

// hasScopedAddOns reports whether the folder limits its add-ons to its own cluster.
func (k kustomization) hasScopedAddOns() bool {
	return slices.Contains(k.fields.Transformers, selectorsFile)
}

// withScopedAddOns returns the kustomization with its add-ons limited to its own cluster.
func (k kustomization) withScopedAddOns() (kustomization, error) {
	if k.hasScopedAddOns() {
		return k, nil
	}
	transformers := k.layout().Transformers
	next, err := k.rewritten(prepend(k.text, &transformers, selectorsFile))
	if err != nil || !next.hasScopedAddOns() {
		return k, fmt.Errorf("cannot add to the transformers in %s; restore that list", kustomizationFile)
	}
	label := fmt.Sprintf("{%s: %q}", labelClusterName, k.clusterName())
	return next.with(selectorsFile, fmt.Appendf(nil, selectors, clusterAPIKind.Group, clusterAPIKind.Kind, addOnGroup, strings.Join(addOnKinds, "|"), label)), nil
}

// builtWithScopedAddOns reports whether objects were built from a folder with scoped add-ons.
func builtWithScopedAddOns(objects []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GroupVersionKind().GroupKind() == clusterAPIKind && o.GetLabels()[labelClusterName] != ""
	})
}

// unscopedAddOns returns the add-ons that may select other clusters than the named one.
func (m *Manifest) unscopedAddOns(name string) []*unstructured.Unstructured {
	if !m.usesClusterAPI() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Objects), func(o *unstructured.Unstructured) bool {
		labels, _, _ := unstructured.NestedStringMap(o.Object, "spec", "clusterSelector", "matchLabels")
		return o.GroupVersionKind().Group != addOnGroup || !slices.Contains(addOnKinds, o.GetKind()) ||
			labels[labelClusterName] == name || labels[clusterAPIKind.Group+"/cluster-name"] == m.cluster().GetName()
	})
}

// keepsResourceSet reports whether the manifest still has a ClusterResourceSet that existed before.
// Cluster API does not allow its selector to change.
func (m *Manifest) keepsResourceSet(before []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(before, func(old *unstructured.Unstructured) bool { return old.GetKind() == kindResourceSet && m.has(old) })
}
