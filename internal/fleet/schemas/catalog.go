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

// A Source knows the CRDs that clusters have. A kind that it is asked for without a version may have any.
type Source interface {
	// Expect names the clusters that it is about to be asked about.
	Expect(clusters []string)
	// ForOverrides returns a CRD that a result depends on. With no error, nil says that there is none to be had.
	ForOverrides(ctx context.Context, cluster string, kind schema.GroupVersionKind) (*CRD, error)
	// ForChecks returns nil for a kind that is left to the cluster's dry run.
	ForChecks(ctx context.Context, cluster string, kind schema.GroupKind) *CRD
}

// A Catalog has the CRDs that are known of one cluster. A nil Catalog knows none.
type Catalog struct {
	// Others finds the CRD of a kind that the catalog was not made with. It may be nil.
	Others func(schema.GroupVersionKind) (*CRD, error)
	// Misses are the questions that Others could not answer.
	Misses []Miss

	own []*CRD
}

// A Miss is a CRD that was asked for in vain.
type Miss struct {
	// Kind has a version if its schema was asked for, and not just its scope.
	Kind schema.GroupVersionKind
	Err  error
}

// NewCatalog returns a catalog of some CRDs. Of two for one kind, the later counts.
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
	if c.Others == nil {
		return nil
	}
	crd, err := c.Others(kind)
	if err != nil {
		c.Misses = append(c.Misses, Miss{kind, err})
	}
	return crd
}

// IsBuiltIn reports whether the kinds of an API group are known without a CRD. Knative Serving's count as that.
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
