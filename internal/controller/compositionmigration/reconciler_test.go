package compositionmigration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"
)

// The function's tests show that it composes from the migrated input what 0.3.0 composed from the first.
const firstInput, migratedInput = "first-input.json", "migrated-input.json"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, kind schema.GroupVersionKind, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", kind.GroupVersion(), kind.Kind, text), object))
	return object
}

// revision returns a CompositionRevision as Crossplane creates it, with an input from the function's test data.
func revision(t *testing.T, name, inputFile string) *unstructured.Unstructured {
	t.Helper()
	input, err := os.ReadFile("../../../compositions/function/testdata/" + inputFile)
	must(t, err)
	return parse(t, revisionKind, `metadata: {name: `+name+`, labels: {crossplane.io/composition-name: c, crossplane.io/composition-hash: abc},
  ownerReferences: [{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, name: c, uid: u, controller: true, blockOwnerDeletion: true}]},
  spec: {revision: 1, mode: Pipeline, pipeline: [{step: compose, functionRef: {name: flotilla-function}, input: `+string(input)+`}]},
  status: {conditions: [{type: ValidPipeline, status: "True"}]}`)
}

func environment(t *testing.T, name, crossplane string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, environmentKind, `metadata: {name: `+name+`}, spec: {clusterSet: prod, crossplane: {`+crossplane+`}}`)
}

func pinnedTo(revision string) string {
	return "compositionUpdatePolicy: Manual, compositionRevisionRef: {name: " + revision + "}"
}

func newHub(objects ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(runtime.NewScheme()).WithObjects(objects...).Build()
}

func reconcile(t *testing.T, hub client.Client, name string) error {
	_, err := reconciler{hub}.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
	return err
}

func expectSpec(t *testing.T, hub client.Client, want *unstructured.Unstructured) {
	t.Helper()
	got := emptyObject(want.GroupVersionKind())
	must(t, hub.Get(t.Context(), client.ObjectKeyFromObject(want), got))
	if diff := cmp.Diff(want.Object["spec"], got.Object["spec"]); diff != "" {
		t.Errorf("%s %s: -want +got:\n%s", want.GetKind(), want.GetName(), diff)
	}
}

func TestTheCopyHasTheMigratedInputAndNoLabels(t *testing.T) {
	want := parse(t, revisionKind, `metadata: {name: old-migrated, ownerReferences: [{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, name: c, uid: u}]}`)
	want.Object["spec"] = revision(t, "any", migratedInput).Object["spec"]
	old := revision(t, "old", firstInput)
	if diff := cmp.Diff(want, migratedCopy(old)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if diff := cmp.Diff(revision(t, "old", firstInput), old); diff != "" {
		t.Errorf("the original was changed:\n%s", diff)
	}
}

func TestOtherRevisionsNeedNoCopy(t *testing.T) {
	for name, spec := range map[string]string{
		"NoDefaultAddOns": `{pipeline: [{input: {apiVersion: ` + inputAPIVersion + `, defaultAddOns: []}}]}`,
		"AnotherFunction": `{pipeline: [{input: {apiVersion: example.com/v1}}]}`,
		"NoInput":         `{pipeline: [{step: ready}]}`,
	} {
		if got := migratedCopy(parse(t, revisionKind, "spec: "+spec)); got != nil {
			t.Errorf("%s: got the copy %v", name, got)
		}
	}
}

func TestOnlyAnEnvironmentThatIsPinnedToAnOldRevisionMoves(t *testing.T) {
	const automatic = "compositionUpdatePolicy: Automatic, compositionRevisionRef: {name: old}"
	hub := newHub(revision(t, "old", firstInput), revision(t, "current", migratedInput))
	// The cases share a hub, so one of the first two finds the other's copy.
	for name, c := range map[string]struct{ before, after string }{
		"pinned":      {pinnedTo("old"), pinnedTo("old-migrated")},
		"also-pinned": {pinnedTo("old"), pinnedTo("old-migrated")},
		"current":     {pinnedTo("current"), pinnedTo("current")},
		"automatic":   {automatic, automatic},
		"new":         {"compositionUpdatePolicy: Manual", "compositionUpdatePolicy: Manual"},
	} {
		must(t, hub.Create(t.Context(), environment(t, name, c.before)))
		for range 2 {
			must(t, reconcile(t, hub, name))
			expectSpec(t, hub, environment(t, name, c.after))
		}
	}
	expectSpec(t, hub, revision(t, "old", firstInput))
	expectSpec(t, hub, revision(t, "old-migrated", migratedInput))
	must(t, reconcile(t, hub, "deleted"))
}

func TestAnInterruptedMigrationIsFinishedByTheNext(t *testing.T) {
	stopped := errors.New("stopped")
	for name, funcs := range map[string]interceptor.Funcs{
		"BeforeTheCopy": {Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error { return stopped }},
		"AfterTheCopy": {Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
			return stopped
		}},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(revision(t, "old", firstInput), environment(t, "shop", pinnedTo("old")))
			if err := reconcile(t, interceptor.NewClient(hub, funcs), "shop"); !errors.Is(err, stopped) {
				t.Fatalf("got %v, want the interruption", err)
			}
			expectSpec(t, hub, environment(t, "shop", pinnedTo("old")))
			must(t, reconcile(t, hub, "shop"))
			expectSpec(t, hub, environment(t, "shop", pinnedTo("old-migrated")))
			expectSpec(t, hub, revision(t, "old-migrated", migratedInput))
		})
	}
}

func TestARevisionThatIsChosenDuringTheMigrationIsKept(t *testing.T) {
	shop := environment(t, "shop", pinnedTo("old"))
	hub := newHub(revision(t, "old", firstInput), revision(t, "current", migratedInput), shop)
	racing := interceptor.NewClient(hub, interceptor.Funcs{
		Create: func(ctx context.Context, hub client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			shop.Object["spec"] = environment(t, "shop", pinnedTo("current")).Object["spec"]
			must(t, hub.Update(ctx, shop))
			return hub.Create(ctx, object)
		},
	})
	if err := reconcile(t, racing, "shop"); err == nil {
		t.Error("want a conflict")
	}
	must(t, reconcile(t, hub, "shop"))
	expectSpec(t, hub, environment(t, "shop", pinnedTo("current")))
}

func TestADifferentRevisionWithTheNameOfTheCopyIsNotUsed(t *testing.T) {
	hub := newHub(revision(t, "old", firstInput), revision(t, "old-migrated", firstInput), environment(t, "shop", pinnedTo("old")))
	if err := reconcile(t, hub, "shop"); !strings.Contains(fmt.Sprint(err), "kubectl delete compositionrevision old-migrated") {
		t.Errorf("got %v, want an error that has the fix", err)
	}
	expectSpec(t, hub, environment(t, "shop", pinnedTo("old")))
}
