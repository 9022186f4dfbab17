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
		"KubectlsCopy":     {"Nor does kubectl's, which every edit changes.", "1", annotate("kubectl.kubernetes.io/last-applied-configuration"), true},
		"Properties":       {"Its own properties count.", "parameter.v", properties(0), false},
		"Labels":           {"Objects inherit them.", "1", func(r revision) { r.Spec.Application.Labels = map[string]string{"team": "a"} }, false},
		"Annotations":      {"They inherit these too.", "1", annotate("note"), false},
		"ReadsRevision":    {"Every revision has another name.", "context.appRevision", nothing, false},
		"ReadsAnnotations": {"A template sees all of them.", "len(*context.appAnnotations | {})", annotate("app.oam.dev/publishVersion"), false},
		"ReadsComponents":  {"It may be the other that it reads.", "context.components", properties(1), false},
		"ReadsAnything":    {"A computed index could be the revision.", `context["app"+"Revision"]`, nothing, false},
		"Template": {"Its definition counts.", `"old"`, func(r revision) {
			template := &r.Spec.ComponentDefinitions["custom"].Spec.Schematic.CUE.Template
			*template = strings.Replace(*template, "old", "new", 1)
		}, false},
		"TraitStage": {"So does all of a trait's.", "1", func(r revision) { r.Spec.TraitDefinitions["extra"].Spec.Stage = v1beta1.PreDispatch }, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			first := sourcetest.Revision(t, spec, custom(tc.value, ""), trait(`outputs: note: {apiVersion: "v1", kind: "Secret"}`))
			first.Spec.Application.Annotations = map[string]string{"app.oam.dev/publishVersion": "first"}
			second := first.DeepCopy()
			second.Name = "shop-v2"
			tc.edit(second)
			rendered := func(r revision, earlier *render.Component) (*render.Component, []render.Object) {
				c, err := render.Prepare(r, r.Spec.Application.Spec.Components[0])
				if err != nil {
					t.Fatal(err)
				}
				if earlier != nil {
					c.Reuse(earlier)
				}
				objects, err := c.Render(t.Context(), fleet.Cluster{}, "")
				if err != nil {
					t.Fatal(err)
				}
				return c, objects
			}
			earlier, before := rendered(first, nil)
			_, got := rendered(second, earlier)
			_, afresh := rendered(second, nil)
			if reused := got[0].Unstructured == before[0].Unstructured; reused != tc.reused {
				t.Errorf("%s\nreused is %v", tc.reason, reused)
			}
			if diff := cmp.Diff(afresh, got); diff != "" {
				t.Errorf("%s\n-rendered afresh +got:\n%s", tc.reason, diff)
			}
		})
	}
}
