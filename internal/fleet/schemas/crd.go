package schemas

import (
	"maps"
	"slices"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A CRD is an immutable CustomResourceDefinition that is prepared for merging and validation.
type CRD struct {
	schema.GroupKind
	// ClusterScoped is true if objects of the kind have no namespace.
	ClusterScoped bool

	// versions are the served versions. Most are never used, so each is parsed on first use.
	versions map[string]func() *Version
}

// New prepares a stored definition for use.
func New(d Definition) *CRD {
	crd := &CRD{GroupKind: schema.GroupKind{Group: d.Group, Kind: d.Kind}, ClusterScoped: d.ClusterScoped, versions: map[string]func() *Version{}}
	for name, text := range d.Versions {
		crd.versions[name] = sync.OnceValue(func() *Version { return parseVersion(text) })
	}
	return crd
}

// FromObject returns the CRD in a manifest, or nil if the manifest is of another kind. The caller must not
// change the manifest afterwards.
func FromObject(object map[string]any) *CRD {
	if !IsCRD(object) {
		return nil
	}
	d, served := splitManifest(object)
	crd := New(d)
	for name, schema := range served {
		crd.versions[name] = sync.OnceValue(func() *Version { return parseVersion(compactText(schema)) })
	}
	return crd
}

// Served returns the served versions, sorted.
func (c *CRD) Served() []string { return slices.Sorted(maps.Keys(c.versions)) }

// Version returns nil for a version that is not served, or that has no structural schema.
func (c *CRD) Version(name string) *Version {
	if c == nil || c.versions[name] == nil {
		return nil
	}
	return c.versions[name]()
}

// Schema returns the structural schema of a Version, or nil. It must not be changed.
func (c *CRD) Schema(version string) *structuralschema.Structural {
	if v := c.Version(version); v != nil {
		return v.Schema
	}
	return nil
}
