package override

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Spec holds the properties of a clusterset-override policy.
type Spec struct {
	ClusterSetOverrides []Entry `json:"clusterSetOverrides"`
}

// An Entry holds the overrides for some clusters. An entry with a name that selects no cluster is a fragment, which
// other entries can extend.
type Entry struct {
	Name               string                `json:"name,omitempty"`
	ClusterSetName     string                `json:"clusterSetName,omitempty"`
	ClusterSelector    *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	Optional           bool                  `json:"optional,omitempty"`
	Extends            []string              `json:"extends,omitempty"`
	ExcludeComponents  []string              `json:"excludeComponents,omitempty"`
	ComponentOverrides []ComponentOverride   `json:"componentOverrides,omitempty"`
	ManifestOverrides  []ManifestOverride    `json:"manifestOverrides,omitempty"`
}

// A ComponentOverride changes a component before it is rendered.
type ComponentOverride struct {
	Component  string         `json:"component"`
	Properties map[string]any `json:"properties,omitempty"`
	Traits     []Trait        `json:"traits,omitempty"`
}

// A Trait is a trait of a component, or a change to one.
type Trait struct {
	Type       string         `json:"type"`
	Properties map[string]any `json:"properties,omitempty"`
	Disable    bool           `json:"disable,omitempty"`
}

// A ManifestOverride changes the objects that its identifier matches.
type ManifestOverride struct {
	ResourceIdentifier Identifier `json:"resourceIdentifier"`
	Optional           bool       `json:"optional,omitempty"`
	Override           Changes    `json:"override"`
}

// An Identifier selects objects by how they were rendered, before any override. An empty field matches every object.
type Identifier struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Component  string `json:"component,omitempty"`
}

// Changes are applied in the order of these fields.
type Changes struct {
	ReplaceManifest map[string]any `json:"replaceManifest,omitempty"`
	MergePatch      map[string]any `json:"mergePatch,omitempty"`
	// SpecOverride holds RFC 6902 operations. They are maps because a null value differs from a missing one.
	SpecOverride     []map[string]any `json:"specOverride,omitempty"`
	MetadataOverride *Metadata        `json:"metadataOverride,omitempty"`
}

// Metadata is merged into an object's metadata. A null label or annotation is deleted.
type Metadata struct {
	Name        string             `json:"name,omitempty"`
	Namespace   string             `json:"namespace,omitempty"`
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
}
