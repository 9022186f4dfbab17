// Package schemas knows the custom kinds of a cluster from their CRDs.
package schemas

import (
	"maps"
	"slices"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A CRD is a CustomResourceDefinition that is ready for merges and checks. It never changes.
type CRD struct {
	schema.GroupKind
	// ClusterScoped says that its objects have no namespace.
	ClusterScoped bool

	// versions are those that are served. Most are never asked for, so each is parsed when it first is.
	versions map[string]func() *Version
}

// New makes a definition ready for use.
func New(d Definition) *CRD {
	crd := &CRD{GroupKind: schema.GroupKind{Group: d.Group, Kind: d.Kind}, ClusterScoped: d.ClusterScoped, versions: map[string]func() *Version{}}
	for name, text := range d.Versions {
		crd.versions[name] = sync.OnceValue(func() *Version { return parseVersion(text) })
	}
	return crd
}

// FromObject returns the CRD that a manifest is, or nil if it is of another kind. The manifest must not change.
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

// Served names the versions that objects may have, sorted.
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
