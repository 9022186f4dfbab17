package source

import (
	"cmp"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// An Export is the content of an inventory file. Every list is sorted, so that a file
// in Git changes only when the hub does.
type Export struct {
	Clusters    []fleet.InventoryCluster `json:"clusters"`
	VClusters   fleet.VClusterRules      `json:"vclusters,omitzero"`
	ClusterSets []Manifest               `json:"clusterSets,omitempty"`
	Definitions []Manifest               `json:"definitions,omitempty"`
	CRDs        []schemas.Bundle         `json:"crds,omitempty"`
}

// A Manifest is an object without its status and the metadata that the API server adds.
type Manifest struct {
	metav1.TypeMeta
	Metadata manifestMetadata `json:"metadata"`
	Spec     any              `json:"spec"`
}

type manifestMetadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// annotationCategory is the annotation by which KubeVela recognizes a Terraform module.
const annotationCategory = "type"

// NewExport returns the parts of a hub's state that cluster selection and rendering depend on.
func NewExport(inventory fleet.Inventory, catalog Catalog) Export {
	e := Export{Clusters: inventory.Entries(), VClusters: inventory.VClusters}
	for _, set := range inventory.Sets {
		kind := metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindClusterSet}
		e.ClusterSets = append(e.ClusterSets, Manifest{kind, manifestMetadata{Name: set.Name}, set.Spec})
	}
	for _, c := range catalog.Components {
		e.Definitions = append(e.Definitions, DefinitionManifest(v1beta1.ComponentDefinitionKind, c.ObjectMeta, c.Spec))
	}
	for _, t := range catalog.Traits {
		e.Definitions = append(e.Definitions, DefinitionManifest(v1beta1.TraitDefinitionKind, t.ObjectMeta, t.Spec))
	}
	for _, manifests := range [][]Manifest{e.ClusterSets, e.Definitions} {
		slices.SortStableFunc(manifests, func(a, b Manifest) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Metadata.Name, b.Metadata.Name), cmp.Compare(a.Metadata.Namespace, b.Metadata.Namespace))
		})
	}
	return e
}

// DefinitionManifest returns the parts of a definition that rendering depends on.
func DefinitionManifest(kind string, meta metav1.ObjectMeta, spec any) Manifest {
	m := Manifest{metav1.TypeMeta{APIVersion: v1beta1.SchemeGroupVersion.String(), Kind: kind}, manifestMetadata{Name: meta.Name, Namespace: meta.Namespace}, spec}
	if category, ok := meta.Annotations[annotationCategory]; ok {
		m.Metadata.Annotations = map[string]string{annotationCategory: category}
	}
	return m
}

// Documents splits the export into the documents of a YAML file.
func (e Export) Documents() []any {
	documents := []any{Export{Clusters: e.Clusters, VClusters: e.VClusters}}
	for _, m := range slices.Concat(e.ClusterSets, e.Definitions) {
		documents = append(documents, m)
	}
	if len(e.CRDs) > 0 {
		// CRDs are long, so they come last.
		documents = append(documents, map[string][]schemas.Bundle{"crds": e.CRDs})
	}
	return documents
}
