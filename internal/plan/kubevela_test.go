package plan_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/appfile"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func drawBuiltInComponent(t *rapid.T, name string) string {
	some := func(label string, from ...string) string {
		return strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, 2, rapid.ID).Draw(t, label), ", ")
	}
	port, word := rapid.IntRange(1, 65535).Draw(t, "port"), rapid.StringMatching(`[a-zé日$\\{}() ]{0,6}`).Draw(t, "word")
	kind := rapid.SampledFrom([]string{
		"type: webservice, properties: {",
		fmt.Sprintf("type: webservice, properties: {ports: [{port: %d, expose: true}], ", port),
		"type: task, properties: {",
		"type: daemon, properties: {",
	}).Draw(t, "type")
	properties := some("properties", "cpu: 250m", "memory: 1Gi", "cmd: [run, '"+word+"']", "env: [{name: WORD, value: '"+word+"'}]")
	traits := some("traits", "{type: labels, properties: {team: a}}", "{type: annotations, properties: {note: '"+word+"'}}",
		"{type: sidecar, properties: {name: side, image: s}}", "{type: cpuscaler, properties: {max: 4}}")
	return fmt.Sprintf("{name: %s, %s image: i, %s}, traits: [%s]}", name, kind, properties, traits)
}

// renderedByKubeVela renders a revision with the same calls as vela-core's Application controller.
func renderedByKubeVela(ctx context.Context, t *rapid.T, revision *v1beta1.ApplicationRevision) []map[string]any {
	plain := revision.DeepCopy()
	plain.Spec.Application.Spec.Policies, plain.Spec.Application.Spec.Workflow = nil, nil
	plain.Spec.WorkflowStepDefinitions = map[string]*v1beta1.WorkflowStepDefinition{"unused": {}}
	file, err := appfile.NewApplicationParser(fake.NewClientBuilder().Build()).GenerateAppFileFromRevision(plain)
	if err != nil {
		t.Fatal(err)
	}
	file.Context = ctx
	manifests, err := file.GenerateComponentManifests()
	if err != nil {
		t.Fatal(err)
	}
	var objects []map[string]any
	for _, manifest := range manifests {
		for _, object := range append([]*unstructured.Unstructured{manifest.ComponentOutput}, manifest.ComponentOutputsAndTraits...) {
			objects = append(objects, withoutOwnershipMarks(object))
		}
	}
	return objects
}

// withoutOwnershipMarks removes KubeVela's labels, except for the component's name.
func withoutOwnershipMarks(object *unstructured.Unstructured) map[string]any {
	labels := object.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.Contains(key, ".oam.dev/") && key != "app.oam.dev/component" })
	object.SetLabels(labels)
	if len(object.GetAnnotations()) == 0 {
		object.SetAnnotations(nil)
	}
	return object.Object
}

func TestNoOverridesGivesWhatKubeVelaRenders(t *testing.T) {
	definitions, f := sourcetest.Revision(t, "components: []"), sourcetest.Fleet(t, inventory)
	checkProperty(t, func(rt *rapid.T) {
		components := drawBuiltInComponent(rt, "one")
		if rapid.IntRange(0, 3).Draw(rt, "more") == 3 {
			components += ", " + drawBuiltInComponent(rt, "another")
		}
		revision := withSpec(rt, definitions, toEveryCluster(components, ""))
		revision.Spec.Application.Labels = rapid.MapOfN(rapid.StringMatching("[a-c]"), rapid.StringMatching("[x-z]"), 0, 2).Draw(rt, "labels")
		revision.Spec.Application.Annotations = rapid.MapOfN(rapid.StringMatching("[a-c]"), rapid.StringMatching("[x-z]"), 0, 2).Draw(rt, "annotations")
		want := renderedByKubeVela(t.Context(), rt, revision)
		outcomes, problems := plan.AllSteps(t.Context(), revision, f)
		if len(problems) > 0 || len(outcomes) != 2 {
			rt.Fatalf("planned %d of 2 clusters: %v", len(outcomes), problems)
		}
		for _, outcome := range outcomes {
			var got []map[string]any
			for _, part := range outcome.Parts {
				for _, object := range part.Objects {
					got = append(got, object.Final.Object)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				rt.Fatalf("-KubeVela +Flotilla on %s:\n%s", outcome.Cluster.Name, diff)
			}
		}
	})
}
