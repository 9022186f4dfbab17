package render_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/render/worker"
)

func TestDefinitionsThatExceedALimitAreRefused(t *testing.T) {
	const loop = `len([for a in parameter.n for b in parameter.n for c in parameter.n for d in parameter.n if a < 0 {a}])`
	numbers := "[" + strings.Repeat("1,", 500) + "]"
	cases := map[string]struct{ reason, component, definition string }{
		"Loop":   {"It would run for hours.", "type: custom, properties: {num: " + numbers + "}", custom(strings.ReplaceAll(loop, ".n", ".num"), "parameter: num: [...int]")},
		"Memory": {"It would need gigabytes at once.", "type: custom, properties: {size: 4000000000}", custom(`len("x"*parameter.size)`, "parameter: size: int")},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			// The second cluster and a new Component get the remembered refusal.
			for _, cluster := range []string{"a", "b"} {
				_, err := mustPrepare(t, tc.component, tc.definition).Render(t.Context(), fleet.Cluster{Name: cluster}, "")
				if !errors.Is(err, worker.ErrTime) && !errors.Is(err, worker.ErrMemory) {
					t.Fatalf("%s\nwant a limit, got %v", tc.reason, err)
				}
			}
			objects, err := mustPrepare(t, "type: custom", custom("9007199254740993", "")).Render(t.Context(), fleet.Cluster{}, "")
			if err != nil || objects[0].Object["value"] != int64(9007199254740993) {
				t.Errorf("the next definition must render exactly; got %v, %v", objects, err)
			}
		})
	}
}

func TestConvertDefinitionHasLimits(t *testing.T) {
	if _, err := render.ConvertDefinition(custom(`len("x"*4000000000)`, "")); !errors.Is(err, worker.ErrMemory) {
		t.Errorf("want the limit on memory, got %v", err)
	}
	if data, err := render.ConvertDefinition(custom("1", "")); err != nil || !strings.Contains(string(data), `"kind":"ComponentDefinition"`) {
		t.Errorf("want a ComponentDefinition, got %s, %v", data, err)
	}
}

func TestOpaqueComponentRefusesRounding(t *testing.T) {
	_, err := prepare(t, "type: helmchart, inputs: [{from: a, parameterKey: b}], properties: {values: {id: 9007199254740993}}")
	if want := "KubeVela would round 9007199254740993 to 9007199254740992; put it in quotes (at properties.values.id)"; err == nil || err.Error() != want {
		t.Errorf("want %s\n got %v", want, err)
	}
}
