package render_test

import (
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestTemplatesSeeWhatTheyReadOfTheApplication(t *testing.T) {
	const loop = "for x in context.components "
	cases := map[string]struct {
		reason, value, more, want string
		// readsOthers is whether an edit to another component has this one rendered again.
		readsOthers bool
	}{
		"All":        {"The list is whole.", "[" + loop + "{x.name}]", "", "[a c z]", true},
		"Own":        {"Its own entry is enough.", "[" + loop + "if x.name == context.name {x.properties.v}]", "", "[2]", false},
		"OwnGuarded": {"So it is behind guards.", "[if context.components != _|_ if context.components != null " + loop + "if true && context.name == x.name {x.name}]", "", "[c]", false},
		"Others":     {"Another comparison needs them all.", "[" + loop + "if x.name != context.name {x.name}]", "", "[a z]", true},
		"Either":     {"So does an alternative.", "[" + loop + `if x.name == context.name || x.name == "z" {x.name}]`, "", "[c z]", true},
		"Position":   {"An index counts the others.", "[for i, x in context.components if x.name == context.name {i}]", "", "[1]", true},
		"InTheBody":  {"A second use is judged alone.", "[" + loop + "if x.name == context.name {len(context.components)}]", "", "[3]", true},
		"Aliased":    {"The whole context has the whole list.", "len(_all.components)", "_all: context", "3", true},
		"Annotation": {"Annotations are whole too.", `context.appAnnotations["` + corev1.LastAppliedConfigAnnotation + `"]`, "", "copy", true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			first := sourcetest.Revision(t, "components: [{name: a, type: custom}, {name: c, type: custom, properties: {v: 2}}, {name: z, type: custom}]", custom(tc.value, tc.more))
			first.Spec.Application.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "copy"}
			second := first.DeepCopy()
			second.Spec.Application.Spec.Components[2].Properties = &runtime.RawExtension{Raw: []byte(`{"v": 3}`)}

			var earlier *render.Component
			var rendered []render.Object
			for _, revision := range []*v1beta1.ApplicationRevision{first, second} {
				c, err := render.Prepare(revision, revision.Spec.Application.Spec.Components[1])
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
				earlier, rendered = c, append(rendered, objects[0])
			}
			got, again := fmt.Sprint(rendered[1].Object["value"]), rendered[0].Unstructured != rendered[1].Unstructured
			if got != tc.want || again != tc.readsOthers {
				t.Errorf("%s\ngot %s, rendered again: %v; want %s, %v", tc.reason, got, again, tc.want, tc.readsOthers)
			}
		})
	}
}
