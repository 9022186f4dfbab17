package schemas

import (
	"context"
	"slices"
	"strings"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// A Source provides the CRDs of clusters. A kind without a version matches any version.
type Source interface {
	// Expect announces the clusters whose CRDs are about to be requested.
	Expect(clusters []string)
	// ForOverrides returns a CRD that the result of an override depends on. It returns nil and no error if
	// the kind has no CRD.
	ForOverrides(ctx context.Context, cluster string, kind schema.GroupVersionKind) (*CRD, error)
	// ForChecks returns a CRD for validation, or nil if validating the kind is left to the cluster's dry run.
	ForChecks(ctx context.Context, cluster string, kind schema.GroupKind) *CRD
}

// A Catalog contains the known CRDs of one cluster. A nil Catalog is empty.
type Catalog struct {
	// Lookup looks up the CRD of a kind that was not passed to NewCatalog. It may be nil.
	Lookup func(schema.GroupVersionKind) (*CRD, error)
	// Misses are the lookups for which Others returned an error.
	Misses []Miss

	own []*CRD
}

// A Miss is a failed lookup of a CRD.
type Miss struct {
	// Kind includes a version if the lookup was for the schema, and not only for the scope.
	Kind schema.GroupVersionKind
	Err  error
}

// NewCatalog returns a catalog of the given CRDs. If two are for the same kind, the later one is used.
func NewCatalog(crds ...*CRD) *Catalog { return &Catalog{own: crds} }

// CRD returns the CRD of a kind, or nil if the kind is built in or unknown.
func (c *Catalog) CRD(kind schema.GroupKind) *CRD { return c.find(kind.WithVersion("")) }

// Schema returns the structural schema of a custom kind, or nil if it is built in or unknown.
func (c *Catalog) Schema(kind schema.GroupVersionKind) *structuralschema.Structural {
	return c.find(kind).Schema(kind.Version)
}

func (c *Catalog) find(kind schema.GroupVersionKind) *CRD {
	if c == nil || IsBuiltIn(kind.Group) {
		return nil
	}
	for _, crd := range slices.Backward(c.own) {
		if crd.GroupKind == kind.GroupKind() {
			return crd
		}
	}
	if c.Lookup == nil {
		return nil
	}
	crd, err := c.Lookup(kind)
	if err != nil {
		c.Misses = append(c.Misses, Miss{kind, err})
	}
	return crd
}

// IsBuiltIn reports whether Flotilla knows the kinds of an API group without a CRD. That includes Knative Serving.
func IsBuiltIn(group string) bool { return builtInGroups()[group] }

var builtInGroups = sync.OnceValue(func() map[string]bool {
	groups := map[string]bool{"apiextensions.k8s.io": true, "apiregistration.k8s.io": true, "serving.knative.dev": true}
	for kind, t := range scheme.Scheme.AllKnownTypes() {
		// Other packages add their own kinds to this scheme.
		if strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
			groups[kind.Group] = true
		}
	}
	return groups
})
