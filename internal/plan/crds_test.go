package plan_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// unreadable is a CRD source that fails for cluster b. On cluster a, it says that a Gear's teeth merge by name.
type unreadable struct {
	err   error
	asked []string
}

func (*unreadable) Expect([]string) {}

func (*unreadable) ForChecks(context.Context, string, schema.GroupKind) *schemas.CRD { return nil }

func (u *unreadable) ForOverrides(_ context.Context, cluster string, kind schema.GroupVersionKind) (*schemas.CRD, error) {
	if u.asked = append(u.asked, kind.Kind); cluster == "b" {
		return nil, u.err
	}
	return schemas.New(schemas.Definition{Group: "a.io", Kind: "Gear", Versions: map[string]string{"v1": `{"type": "object", "properties": {"teeth": {"type": "array",
"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "items": {"type": "object", "properties": {"name": {"type": "string"}}}}}}`}}), nil
}

func TestAMergeNeverGuessesAtACRDThatCannotBeRead(t *testing.T) {
	const spec = `components: [{name: c, type: k8s-objects, properties: {objects: [
  {apiVersion: a.io/v1, kind: Gear, metadata: {name: g}, teeth: [{name: one}]}, {apiVersion: a.io/v1, kind: Other, metadata: {name: o}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: m}}]}}]
policies: [` + onAll + ` {name: p, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: prod, manifestOverrides: [
  {resourceIdentifier: {kind: Gear}, override: {mergePatch: {teeth: [{name: two}]}}}, {resourceIdentifier: {kind: ConfigMap}, override: {mergePatch: {metadata: {finalizers: [a.io/b]}}}}]}]}}]
workflow: {steps: [{name: s, type: clusterset-deploy, properties: {policies: [all, p]}}]}`
	cases := map[string]struct {
		err              error
		waiting, problem string
	}{
		"Pending":   {err: helmchart.Pending("reading"), waiting: "reading"},
		"Forbidden": {err: errors.New("it is forbidden"), problem: "needs the CRD of a.io/v1, but it is forbidden"},
		"NotServed": {err: schemas.ErrNotServed, problem: "install its CRD there first"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f, source := sourcetest.Fleet(t, inventory), &unreadable{err: tc.err}
			f.CRDs = source
			placements := plan.Planners(sourcetest.Revision(t, spec))[0].Plan(t.Context(), f).Placements
			a, b := placements[0], placements[1]
			if len(a.Parts) == 0 || fmt.Sprint(a.Parts[0].Objects[0].Final.Object["teeth"]) != "[map[name:one] map[name:two]]" {
				t.Errorf("cluster a did not merge by its CRD: %+v", a)
			}
			if len(b.Parts) > 0 || b.Waiting != tc.waiting || (len(b.Problems) > 0) != (tc.problem != "") || !strings.Contains(b.Problems.Error(), tc.problem) {
				t.Errorf("cluster b has %d parts, waits for %q and has the problems %q", len(b.Parts), b.Waiting, b.Problems.Error())
			}
			if others := strings.ReplaceAll(strings.Join(source.asked, ""), "Gear", ""); others != "" {
				t.Errorf("CRDs that no override needs were read: %v", source.asked)
			}
		})
	}
}
