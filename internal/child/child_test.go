package child_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/source/sourcetest"
)

func TestName(t *testing.T) {
	long := strings.Repeat("a", 43)
	seen := map[string]bool{}
	for _, pair := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a", "b.c"}, {long, "one"}, {long, "two"}, {long + long, long}} {
		name := child.Name(pair[0], pair[1])
		if reasons := validation.IsDNS1123Label(name + "-v99999"); len(reasons) > 0 || seen[name] {
			t.Errorf("the name %q of %v is taken, or leaves no room for a revision: %v", name, pair, reasons)
		}
		seen[name] = true
	}
}

func TestMatches(t *testing.T) {
	revision, placement := place(t, `[{name: web, type: webservice, properties: {image: "<i>", ports: [{port: 80}], cpu: "0.5"}, traits: [{type: scaler}]}]`,
		`{override: {mergePatch: {metadata: {annotations: {text: "<é>"}}, spec: {template: {spec: {activeDeadlineSeconds: 9007199254740993}}}}}}`)
	desired := newChild(t, revision, placement)
	cases := map[string]struct {
		reason string
		change func(*v1beta1.Application)
		want   bool
	}{
		"Stored": {"The API server's encoding changes nothing.", func(*v1beta1.Application) {}, true},
		"Reordered": {"Nor does the order of keys.", func(c *v1beta1.Application) {
			c.Spec.Components[0].Properties.Raw = []byte(`{"ports": [{"port": 80}], "image": "<i>", "cpu": "0.5"}`)
		}, true},
		"Sharded": {"KubeVela may add labels.", func(c *v1beta1.Application) { c.Labels["controller.core.oam.dev/scheduled-shard-id"] = "1" }, true},
		"Edited":  {"An edit by hand is undone.", func(c *v1beta1.Application) { c.Spec.Components[0].Traits = nil }, false},
		"Version": {"So is another version.", func(c *v1beta1.Application) { c.Annotations[oam.AnnotationPublishVersion] = "x" }, false},
		"Account": {"And another identity.", func(c *v1beta1.Application) { c.Annotations[oam.AnnotationApplicationServiceAccountName] = "admin" }, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			existing := roundTrip(t, child.ToWrite(nil, desired, time.Unix(1, 0)))
			tc.change(existing)
			if got := child.Matches(existing, desired); got != tc.want {
				t.Errorf("%s\nMatches is %v", tc.reason, got)
			}
		})
	}
	t.Run("Rebuilt", func(t *testing.T) {
		existing, parent := roundTrip(t, desired), &revision.Spec.Application
		if !child.Matches(existing, child.New(parent, parent, "a", child.Parts(existing))) {
			t.Error("a child made again from its own parts must not be written again")
		}
	})
}

func TestNew(t *testing.T) {
	parent := &sourcetest.Revision(t, "components: []\npolicies: [{name: keep, type: apply-once}, {name: where, type: topology}]").Spec.Application
	parent.Labels = map[string]string{"team": "a", oam.LabelAppName: "outer"}
	live := parent.DeepCopy()
	live.Annotations = map[string]string{oam.AnnotationApplicationServiceAccountName: "deployer"}
	made := child.New(live, parent, "eu", []child.Part{
		{Component: common.ApplicationComponent{Name: "db"}, Namespace: "data"},
		{Component: common.ApplicationComponent{Name: "web", DependsOn: []string{"excluded", "db"}}},
	})
	parentName, cluster, isChild := child.Identify(made)
	for reason, diff := range map[string]string{
		"It knows its parent and cluster.":           cmp.Diff([]any{"shop", "eu", true}, []any{parentName, cluster, isChild}),
		"It acts as the live parent.":                cmp.Diff("deployer", made.Annotations[oam.AnnotationApplicationServiceAccountName]),
		"It has the user's labels, not KubeVela's.":  cmp.Diff([]string{"a", ""}, []string{made.Labels["team"], made.Labels[oam.LabelAppName]}),
		"It keeps objects as its parent would.":      cmp.Diff(parent.Spec.Policies[:1], made.Spec.Policies),
		"It waits for no component that it lacks.":   cmp.Diff([]string{"db"}, made.Spec.Components[1].DependsOn),
		"An opaque component's namespace is forced.": cmp.Diff("data", child.Parts(made)[0].Namespace),
	} {
		if diff != "" {
			t.Errorf("%s\n-want +got:\n%s", reason, diff)
		}
	}
}
