package render_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestTemplatesSeeWhatTheyReadOfTheApplication(t *testing.T) {
	const loop = "for x in context.components "
	cases := map[string]struct {
		reason, value, more, want string
		// readsOthers is whether an edit to another component has this one rendered again.
		readsOthers bool
	}{
		"All":        {"A plain loop reads the whole list.", "[" + loop + "{x.name}]", "", "[a c z]", true},
		"Own":        {"Its own entry is enough.", "[" + loop + "if x.name == context.name {x.properties.v}]", "", "[2]", false},
		"OwnGuarded": {"Its own entry is also enough behind guards.", "[if context.components != _|_ if context.components != null " + loop + "if true && context.name == x.name {x.name}]", "", "[c]", false},
		"Others":     {"Another comparison needs them all.", "[" + loop + "if x.name != context.name {x.name}]", "", "[a z]", true},
		"Either":     {"An alternative needs them all.", "[" + loop + `if x.name == context.name || x.name == "z" {x.name}]`, "", "[c z]", true},
		"Position":   {"An index counts the others.", "[for i, x in context.components if x.name == context.name {i}]", "", "[1]", true},
		"InTheBody":  {"A second use is checked separately.", "[" + loop + "if x.name == context.name {len(context.components)}]", "", "[3]", true},
		"Aliased":    {"The whole context has the whole list.", "len(_all.components)", "_all: context", "3", true},
		"Annotation": {"A template can read every annotation.", `context.appAnnotations["` + corev1.LastAppliedConfigAnnotation + `"]`, "", "copy", true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			first := sourcetest.Revision(t, "components: [{name: a, type: custom}, {name: c, type: custom, properties: {v: 2}}, {name: z, type: custom}]", custom(tc.value, tc.more))
			first.Spec.Application.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "copy"}
			second := first.DeepCopy()
			second.Spec.Application.Spec.Components[2].Properties = &runtime.RawExtension{Raw: []byte(`{"v": 3}`)}

			earlier, before := renderReusing(t, first, 1, nil)
			_, after := renderReusing(t, second, 1, earlier)
			got, again := fmt.Sprint(after[0].Object["value"]), before[0].Unstructured != after[0].Unstructured
			if got != tc.want || again != tc.readsOthers {
				t.Errorf("%s\ngot %s, rendered again: %v; want %s, %v", tc.reason, got, again, tc.want, tc.readsOthers)
			}
		})
	}
}
