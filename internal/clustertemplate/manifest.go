package clustertemplate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/resmap"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// The kinds of object that represent a cluster.
var (
	environmentKind = schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: v1alpha1.KindVClusterEnvironment}
	clusterAPIKind  = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Cluster"}
)

// A Manifest is a cluster's objects.
type Manifest struct {
	Objects []*unstructured.Unstructured
	// YAML is the objects as kustomize prints them.
	YAML []byte
	// Sources are the files of the template's repository that it was built from.
	Sources []string
	// misreadValues are the values in its patches that kustomize does not read as they were written.
	misreadValues []misreadValue
	// restrictedFile is a file that kustomize build would refuse to read, if there is one.
	restrictedFile string
}

func newManifest(built resmap.ResMap, sources []string) (m *Manifest, err error) {
	m = &Manifest{Sources: sources}
	var documents [][]byte
	for _, resource := range built.Resources() {
		object := &unstructured.Unstructured{}
		text, err := resource.MarshalJSON()
		if err = errors.Join(err, object.UnmarshalJSON(text)); err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		if text, err = input.MarshalYAML(json.RawMessage(text)); err != nil {
			return nil, err
		}
		m.Objects, documents = append(m.Objects, object), append(documents, text)
	}
	m.YAML = bytes.Join(documents, []byte("---\n"))
	return m, nil
}

// has reports whether the manifest has an object with the same kind, namespace and name.
func (m *Manifest) has(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(m.Objects, func(o *unstructured.Unstructured) bool {
		return o.GroupVersionKind().GroupKind() == object.GroupVersionKind().GroupKind() && o.GetNamespace() == object.GetNamespace() && o.GetName() == object.GetName()
	})
}

func isCluster(kind schema.GroupKind) bool { return kind == environmentKind || kind == clusterAPIKind }

func checkOneCluster(built resmap.ResMap) error {
	var clusters []string
	for _, resource := range built.Resources() {
		if kind := resource.GetGvk(); isCluster(schema.GroupKind{Group: kind.Group, Kind: kind.Kind}) {
			clusters = append(clusters, kind.Kind+" "+resource.GetName())
		}
	}
	switch {
	case built.Size() == 0:
		return errors.New("has no objects; list some under resources")
	case len(clusters) > 1:
		return fmt.Errorf("holds %d clusters, %s; give each a template of its own", len(clusters), input.AbbreviateList(clusters))
	}
	return nil
}

// cluster returns the VClusterEnvironment or Cluster API's Cluster, or nil if the manifest has neither.
func (m *Manifest) cluster() *unstructured.Unstructured {
	for _, object := range m.Objects {
		if isCluster(object.GroupVersionKind().GroupKind()) {
			return object
		}
	}
	return nil
}

// usesClusterAPI reports whether Cluster API creates the cluster.
func (m *Manifest) usesClusterAPI() bool {
	cluster := m.cluster()
	return cluster != nil && cluster.GetKind() == clusterAPIKind.Kind
}

// clusterSet returns the set that the cluster joins by name, if any.
func (m *Manifest) clusterSet() string {
	switch cluster := m.cluster(); {
	case cluster == nil:
		return ""
	case m.usesClusterAPI():
		return cluster.GetLabels()[v1alpha1.LabelClusterSet]
	default:
		set, _, _ := unstructured.NestedString(cluster.Object, "spec", "clusterSet")
		return set
	}
}

// checkReferences finds references to an object of the template that kustomize did not update when it
// added the name prefix.
func (m *Manifest) checkReferences(prefix string) error {
	type reference struct{ kind, name string }
	exists := map[reference]bool{}
	for _, object := range m.Objects {
		exists[reference{object.GetKind(), object.GetName()}] = true
	}
	var errs []error
	var visit func(in *unstructured.Unstructured, path string, value any)
	visit = func(in *unstructured.Unstructured, path string, value any) {
		switch v := value.(type) {
		case []any:
			for _, item := range v {
				visit(in, path, item)
			}
		case map[string]any:
			kind, _ := v["kind"].(string)
			name, _ := v["name"].(string)
			if !exists[reference{kind, name}] && exists[reference{kind, prefix + name}] {
				errs = append(errs, fmt.Errorf("%s %s still refers to %s %s, which is now %s; add the path %sname to nameReference in the template's %s",
					in.GetKind(), in.GetName(), kind, name, prefix+name, path, configurationsFile))
			}
			for _, key := range slices.Sorted(maps.Keys(v)) {
				visit(in, path+key+"/", v[key])
			}
		}
	}
	for _, object := range m.Objects {
		visit(object, "", object.Object)
	}
	return errors.Join(errs...)
}
