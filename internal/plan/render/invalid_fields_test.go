package render_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

// sample returns a value for a schema, with every optional field set. Where there are alternatives, it takes the nth.
func sample(schema cue.Value, n int) any {
	if op, branches := schema.Expr(); op == cue.OrOp {
		if branches = slices.DeleteFunc(branches, func(b cue.Value) bool { return b.IncompleteKind() == cue.NullKind }); len(branches) > 0 {
			return sample(branches[n%len(branches)], n)
		}
	}
	var value any
	switch kind := schema.IncompleteKind(); {
	case kind&cue.StructKind != 0 && kind != cue.TopKind:
		values := map[string]any{}
		for fields, err := schema.Fields(cue.Optional(true)); err == nil && fields.Next(); {
			values[fields.Selector().Unquoted()] = sample(fields.Value(), n)
		}
		return values
	case kind&cue.ListKind != 0 && kind != cue.TopKind:
		if item := schema.LookupPath(cue.MakePath(cue.AnyIndex)); item.Exists() {
			return []any{sample(item, n)}
		}
		return []any{}
	case schema.IsConcrete() && schema.Decode(&value) == nil:
		return value
	case kind&cue.IntKind != 0:
		return 1
	case kind&cue.BoolKind != 0:
		return true
	case schema.Unify(schema.Context().Encode("1")).Err() != nil:
		return "1Gi"
	}
	return "1"
}

func TestBuiltInDefinitionsRenderNoRefusedField(t *testing.T) {
	revision := sourcetest.Revision(t, "components: [{name: c, type: webservice}]")
	cluster := fleet.Cluster{Version: fleet.DefaultVersion}
	// try sets every parameter. If that fails, because some exclude each other, it sets all except one.
	try := func(name, template string, component func(*runtime.RawExtension) common.ApplicationComponent) {
		schema := cuecontext.New().CompileString(template + "\ncontext: _").LookupPath(cue.ParsePath("parameter"))
		rendered, tried := 0, map[string]bool{}
		run := func(properties map[string]any) bool {
			raw, _ := json.Marshal(properties)
			if renders, seen := tried[string(raw)]; seen {
				return renders
			}
			tried[string(raw)] = false
			prepared, err := render.Prepare(revision, component(&runtime.RawExtension{Raw: raw}))
			if err != nil {
				t.Fatal(err)
			}
			objects, err := prepared.Render(t.Context(), cluster, "")
			if err != nil {
				t.Logf("%s refuses a sample: %.150q", name, err)
				return false
			}
			tried[string(raw)] = true
			rendered++
			for _, o := range objects {
				for _, problem := range prepared.Validate(o.Unstructured, validate.Options{Partial: true}) {
					// Other problems come from the sample's values, such as "1" for a protocol.
					if isShape := problem.Unknown || strings.HasPrefix(problem.Message, "expected") || strings.Contains(problem.Message, "no kind"); isShape && !prepared.IsInvalidBuiltInField(problem) {
						t.Errorf("%s: %s %s: %s", name, o.GetKind(), problem.Path, problem.Message)
					}
				}
			}
			return true
		}
		for n := range 5 {
			full, _ := sample(schema, n).(map[string]any)
			if run(full) || len(full) > 12 {
				continue
			}
			for _, key := range slices.Sorted(maps.Keys(full)) {
				fewer := maps.Clone(full)
				if delete(fewer, key); run(fewer) {
					break
				}
			}
		}
		if rendered == 0 {
			t.Errorf("%s: no sample rendered", name)
		}
	}
	// These render what the user wrote, or nothing that can be known beforehand.
	others := []string{"k8s-objects", "raw", "ref-objects", "helmchart", "json-patch", "json-merge-patch", "flotilla-objects", "flotilla-cluster", "flotilla-jobs", "vcluster"}
	// knative-service refuses the samples, whose fields exclude one another. Its own tests check it against Knative.
	others = append(others, render.KnativeService)
	for name, definition := range revision.Spec.ComponentDefinitions {
		if !slices.Contains(others, name) {
			try(name, definition.Spec.Schematic.CUE.Template, func(p *runtime.RawExtension) common.ApplicationComponent {
				return common.ApplicationComponent{Name: "c", Type: name, Properties: p}
			})
		}
	}
	for name, definition := range revision.Spec.TraitDefinitions {
		if !slices.Contains(others, name) {
			try(name, definition.Spec.Schematic.CUE.Template, func(p *runtime.RawExtension) common.ApplicationComponent {
				return common.ApplicationComponent{
					Name: "1", Type: "webservice", Properties: &runtime.RawExtension{Raw: []byte(`{"image": "i"}`)},
					Traits: []common.ApplicationTrait{{Type: name, Properties: p}},
				}
			})
		}
	}
}

// Server-side apply refuses volumeDevices in a Knative Service, even if it is empty.
func TestTheStorageTraitLeavesNoVolumeDevicesInAKnativeService(t *testing.T) {
	for componentType, want := range map[string]bool{render.KnativeService: false, render.Webservice: true} {
		component := mustPrepare(t, "type: "+componentType+", properties: {image: web}, traits: [{type: storage, properties: {emptyDir: [{name: tmp, mountPath: /tmp}]}}]")
		objects, err := component.Render(t.Context(), fleet.Cluster{}, "")
		if err != nil {
			t.Fatal(err)
		}
		delivered, err := component.WithoutInvalidBuiltInFields(objects[0].Unstructured).MarshalJSON()
		if got := strings.Contains(string(delivered), "volumeDevices"); err != nil || got != want {
			t.Errorf("%s: want volumeDevices: %t, got %s, %v", componentType, want, delivered, err)
		}
	}
}
