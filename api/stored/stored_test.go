// Package stored tests that the current code can read the objects that earlier releases stored on hubs.
// There is one folder of test data for each release. Add new folders, but never edit an existing one.
package stored

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/controller/migration"
	"github.com/flotilla-oam/flotilla/internal/delivery"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read[T any](t *testing.T, pattern string) map[string]*T {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	all := map[string]*T{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		all[file] = new(T)
		must(t, yaml.Unmarshal(text, all[file]))
	}
	return all
}

// storedObjects leaves out the ledgers, which are Secrets.
func storedObjects(t *testing.T) map[string]*unstructured.Unstructured {
	t.Helper()
	objects := read[unstructured.Unstructured](t, "testdata/*/*.yaml")
	maps.DeleteFunc(objects, func(_ string, o *unstructured.Unstructured) bool { return o.GetKind() == "Secret" })
	return objects
}

// schemas returns the current schemas. The XRD is read as a CRD, because the fields that matter here are the same.
func schemas(t *testing.T) map[schema.GroupVersionKind]*apiextensions.JSONSchemaProps {
	t.Helper()
	definitions := read[apiextensionsv1.CustomResourceDefinition](t, "../crds/*.yaml")
	maps.Copy(definitions, read[apiextensionsv1.CustomResourceDefinition](t, "../../compositions/xrd.yaml"))
	all := map[schema.GroupVersionKind]*apiextensions.JSONSchemaProps{}
	for _, d := range definitions {
		for _, version := range d.Spec.Versions {
			props := &apiextensions.JSONSchemaProps{}
			must(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, props, nil))
			if version.Served {
				all[schema.GroupVersionKind{Group: d.Spec.Group, Version: version.Name, Kind: d.Spec.Names.Kind}] = props
			}
		}
	}
	return all
}

func TestEveryKindIsStored(t *testing.T) {
	objects := slices.Collect(maps.Values(storedObjects(t)))
	for kind := range schemas(t) {
		if !slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GroupVersionKind() == kind }) {
			t.Errorf("there is no %s; save one from a lab in the folder of this release", kind)
		}
	}
}

func TestStoredObjectsMatchCurrentSchemas(t *testing.T) {
	const celBudget = 10_000_000
	all := schemas(t)
	for file, object := range storedObjects(t) {
		t.Run(file, func(t *testing.T) {
			props := all[object.GroupVersionKind()]
			if props == nil {
				t.Fatalf("%s is no longer served", object.GroupVersionKind())
			}
			if object.GetKind() == v1alpha1.KindVClusterEnvironment { // Crossplane adds these to the schema.
				unstructured.RemoveNestedField(object.Object, "spec", "crossplane")
				unstructured.RemoveNestedField(object.Object, "status", "conditions")
			}
			s, err := structural.NewStructural(props)
			must(t, err)
			if pruned := pruning.PruneWithOptions(object.Object, s, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}); len(pruned) > 0 {
				t.Errorf("the API server would drop %v", pruned)
			}
			validator, _, err := validation.NewSchemaValidator(props)
			must(t, err)
			broken, _ := cel.NewValidator(s, true, celBudget).Validate(t.Context(), nil, s, object.Object, object.Object, celBudget)
			for _, err := range slices.Concat(broken, validation.ValidateCustomResource(nil, object.Object, validator), listtype.ValidateListSetsAndMaps(nil, s, object.Object)) {
				t.Error(err)
			}
		})
	}
}

// expectSameJSON compares stored JSON with a re-encoded value. It ignores the given keys, and fields that
// the stored release did not write.
func expectSameJSON(t *testing.T, stored []byte, decoded any, except ...string) {
	t.Helper()
	again, err := json.Marshal(decoded)
	must(t, err)
	var want, got any
	must(t, json.Unmarshal(stored, &want))
	must(t, json.Unmarshal(again, &got))
	isIgnored := func(p cmp.Path) bool {
		step, isKey := p.Last().(cmp.MapIndex)
		before, _ := p.Last().Values()
		return isKey && (!before.IsValid() || slices.Contains(except, step.Key().String()))
	}
	if diff := cmp.Diff(want, got, cmp.FilterPath(isIgnored, cmp.Ignore()), cmp.Comparer(sameText)); diff != "" {
		t.Errorf("-stored, +written again:\n%s", diff)
	}
}

// sameText treats equal durations as the same text, because Go writes 5m as 5m0s.
func sameText(a, b string) bool {
	first, errFirst := time.ParseDuration(a)
	second, errSecond := time.ParseDuration(b)
	return a == b || errFirst == nil && errSecond == nil && first == second
}

func TestStoredObjectsRoundTripThroughCurrentTypes(t *testing.T) {
	for file, object := range storedObjects(t) {
		t.Run(file, func(t *testing.T) {
			stored, err := object.MarshalJSON()
			must(t, err)
			typed, err := scheme.New().New(object.GroupVersionKind())
			must(t, err)
			must(t, json.Unmarshal(stored, typed))
			// The controller reads only a part of an environment, and never writes one whole.
			if e, partial := typed.(*v1alpha1.VClusterEnvironment); partial {
				if e.Status.Stage != v1alpha1.StageReady || e.Status.Endpoint == "" || e.Spec.ClusterSet == "" || len(e.Spec.Crossplane.ResourceRefs) == 0 {
					t.Errorf("want a ready environment with its set and its parts, got %+v", e)
				}
				return
			}
			expectSameJSON(t, stored, typed)
		})
	}
}

// openLedger opens the ledger in a release's folder, as the controller would. It also returns the record as it was stored.
func openLedger(t *testing.T, folder string) (*ledger.Ledger, []byte) {
	t.Helper()
	secrets := read[corev1.Secret](t, filepath.Join(folder, "ledger*.yaml"))
	hub := fake.NewClientBuilder()
	for _, secret := range secrets {
		hub.WithObjects(secret)
	}
	record := secrets[filepath.Join(folder, "ledger.yaml")]
	stored := unzip(t, slices.Collect(maps.Values(record.Data))[0])
	var head struct{ Parent types.UID }
	must(t, json.Unmarshal(stored, &head))
	c, name := hub.Build(), strings.SplitN(record.Name, ".", 3)
	store := ledger.Store{Reader: c, Writer: c, Namespace: record.Namespace, ReadOlder: migration.ReadLedger}
	l, err := store.Open(t.Context(), types.NamespacedName{Namespace: name[1], Name: name[2]}, head.Parent)
	must(t, err)
	return l, stored
}

// convertedFields are those of 0.3.0's record that the migration moves or drops.
var convertedFields = []string{"packed", "serviceAccount", "selected", "content"}

func TestStoredLedgersOpenWithoutLoss(t *testing.T) {
	for file, secret := range read[corev1.Secret](t, "testdata/*/ledger.yaml") {
		t.Run(file, func(t *testing.T) {
			l, stored := openLedger(t, filepath.Dir(file))
			var converted []string
			if secret.Data["v1.json.gz"] != nil {
				converted = convertedFields
			}
			expectSameJSON(t, stored, l.Record, converted...)

			var inline struct{ Kept []struct{ Packed []byte } }
			if must(t, json.Unmarshal(stored, &inline)); len(inline.Kept) == 0 {
				t.Fatal("there is no revision to go back to")
			}
			for i, kept := range l.Record.Kept {
				revision, err := l.Revision(t.Context(), kept.ID)
				if must(t, err); revision == nil || len(revision.Spec.ComponentDefinitions) == 0 {
					t.Fatalf("revision %s is not kept with its definitions", kept.ID)
				}
				if packed := inline.Kept[i].Packed; packed != nil {
					expectSameJSON(t, unzip(t, packed), revision)
				}
			}
		})
	}
}

func TestStoredInventoriesOpenWithTheirLedgersKey(t *testing.T) {
	for file, inventory := range read[v1alpha1.ClusterInventory](t, "testdata/*/clusterinventory*.yaml") {
		t.Run(file, func(t *testing.T) {
			l, _ := openLedger(t, filepath.Dir(file))
			secrets := 0
			for _, component := range inventory.Spec.Components {
				content, err := delivery.Decode(component, l.Record.Key)
				must(t, err)
				for _, entry := range component.Objects {
					if object := content.Find(entry); object == nil || object.Sealed != nil || object.Manifest["kind"] != entry.Kind {
						t.Errorf("%s has no manifest that can be read", entry)
					}
					if entry.Kind == "Secret" {
						secrets++
					}
				}
			}
			if secrets == 0 {
				t.Error("there is no Secret to decrypt")
			}
		})
	}
}

func unzip(t *testing.T, packed []byte) []byte {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(r)
	must(t, err)
	return data
}
