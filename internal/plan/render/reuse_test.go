package render_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// renderReusing prepares and renders the component at an index of a revision. It reuses earlier, unless that is nil.
func renderReusing(t *testing.T, revision *v1beta1.ApplicationRevision, index int, earlier *render.Component) (*render.Component, []render.Object) {
	t.Helper()
	component, err := render.Prepare(revision, revision.Spec.Application.Spec.Components[index])
	if err != nil {
		t.Fatal(err)
	}
	if earlier != nil {
		component.Reuse(earlier)
	}
	objects, err := component.Render(t.Context(), fleet.Cluster{}, "")
	if err != nil {
		t.Fatal(err)
	}
	return component, objects
}

func TestReuse(t *testing.T) {
	type revision = *v1beta1.ApplicationRevision
	const spec = "components: [{name: c, type: custom, properties: {v: 1}, traits: [{type: extra}]}, {name: other, type: custom}]"
	properties := func(i int) func(revision) {
		return func(r revision) {
			r.Spec.Application.Spec.Components[i].Properties = &runtime.RawExtension{Raw: []byte(`{"v": 2}`)}
		}
	}
	annotate := func(key string) func(revision) {
		return func(r revision) { r.Spec.Application.Annotations = map[string]string{key: "x"} }
	}
	nothing := func(revision) {}
	cases := map[string]struct {
		reason, value string
		edit          func(revision)
		reused        bool
	}{
		"OtherComponent":   {"An edit costs only what it changes.", "context.name", properties(1), true},
		"OwnAnnotation":    {"KubeVela's annotations reach no object.", "1", annotate("app.oam.dev/publishVersion"), true},
		"LastApplied":      {"kubectl's annotation, which every edit changes, reaches no object.", "1", annotate("kubectl.kubernetes.io/last-applied-configuration"), true},
		"Properties":       {"Its own properties count.", "parameter.v", properties(0), false},
		"Labels":           {"Objects inherit the Application's labels.", "1", func(r revision) { r.Spec.Application.Labels = map[string]string{"team": "a"} }, false},
		"Annotations":      {"Objects inherit the Application's annotations.", "1", annotate("note"), false},
		"ReadsRevision":    {"Every revision has another name.", "context.appRevision", nothing, false},
		"ReadsAnnotations": {"A template sees all of them.", "len(*context.appAnnotations | {})", annotate("app.oam.dev/publishVersion"), false},
		"ReadsComponents":  {"The template may read the other component.", "context.components", properties(1), false},
		"ReadsAnything":    {"A computed index could be the revision.", `context["app"+"Revision"]`, nothing, false},
		"Template": {"Its definition counts.", `"old"`, func(r revision) {
			template := &r.Spec.ComponentDefinitions["custom"].Spec.Schematic.CUE.Template
			*template = strings.Replace(*template, "old", "new", 1)
		}, false},
		"TraitStage": {"A trait's whole definition counts.", "1", func(r revision) { r.Spec.TraitDefinitions["extra"].Spec.Stage = v1beta1.PreDispatch }, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			first := sourcetest.Revision(t, spec, custom(tc.value, ""), trait(`outputs: note: {apiVersion: "v1", kind: "Secret"}`))
			first.Spec.Application.Annotations = map[string]string{"app.oam.dev/publishVersion": "first"}
			second := first.DeepCopy()
			second.Name = "shop-v2"
			tc.edit(second)
			earlier, before := renderReusing(t, first, 0, nil)
			_, got := renderReusing(t, second, 0, earlier)
			_, afresh := renderReusing(t, second, 0, nil)
			if reused := got[0].Unstructured == before[0].Unstructured; reused != tc.reused {
				t.Errorf("%s\nreused is %v", tc.reason, reused)
			}
			if diff := cmp.Diff(afresh, got); diff != "" {
				t.Errorf("%s\n-rendered afresh +got:\n%s", tc.reason, diff)
			}
		})
	}
}
