package plan_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestReferredObjects(t *testing.T) {
	const (
		copied   = "properties: {objects: [{resource: configmaps, name: shared}]}"
		original = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "shared", "namespace": "default"}}`
		moved    = ", override: {metadataOverride: {name: renamed}}"
	)
	cases := map[string]struct {
		reason, component, identifier string
		read                          bool
		want                          string
	}{
		"Overridden":   {"A copy is an object like any other.", copied, "{component: copy}", true, "a: default/renamed, default/one"},
		"Unread":       {"A preview cannot tell that an override is wrong.", copied, "{component: copy}", false, "a: opaque copy, default/one"},
		"UnreadByName": {"The override does not have to name the component.", copied, "{name: shared}", false, "a: opaque copy, default/one"},
		"URL":          {"A preview fetches no URL.", `properties: {urls: ["https://example.com/all.yaml"]}`, "{name: shared}", true, "a: opaque copy, default/one"},
		"NoMatch":      {"Once the objects are read, a typo is found.", copied, "{name: shard}", true, "refused"},
		"Elsewhere":    {"A typo about another component is found without them.", copied, "{component: one, name: shared}", false, "refused"},
		"Delegated":    {"Inputs still keep it from being overridden.", copied + ", inputs: [{from: x, parameterKey: z}]", "{component: copy}", true, "refused"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			policies := onA + changes("p", "{clusterSetName: prod, manifestOverrides: [{resourceIdentifier: "+tc.identifier+moved+"}]}")
			revision := sourcetest.Revision(t, "components: [{name: copy, type: ref-objects, "+tc.component+"}, {name: one, type: named}]\npolicies: ["+policies+
				"]\nworkflow: {steps: [{name: s, type: clusterset-deploy, properties: {policies: [a, p]}}]}", named)
			if tc.read {
				revision.Spec.ReferredObjects = []common.ReferredObject{{RawExtension: runtime.RawExtension{Raw: []byte(original)}}}
			}
			outcomes, problems := plan.AllSteps(t.Context(), revision, sourcetest.Fleet(t, inventory))
			got := summary(outcomes)
			if len(problems) == 1 && problems[0].Policy == "p" {
				got = "refused"
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n%v\n-want +got:\n%s", tc.reason, problems, diff)
			}
			// KubeVela resolves the selectors of a delegated component itself.
			if c := plan.Planners(revision)[0].Prepared()[0]; c.Opaque != "" && !cmp.Equal(c.Spec, revision.Spec.Application.Spec.Components[0]) {
				t.Errorf("the spec of an opaque component has changed to %s", c.Spec.Properties.Raw)
			}
		})
	}
}
