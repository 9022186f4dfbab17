package ocm

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	replicaSetStart = "kind: ManifestWorkReplicaSet\nmetadata: {name: a}\nspec:\n" +
		"  manifestWorkTemplate: {workload: {manifests: [{apiVersion: v1, kind: Secret, metadata: {name: s}}]}}\n  "
	inEast = "\n---\nkind: Placement\nmetadata: {name: p}\nspec: {clusterSets: [east]"
)

var importCases = map[string]struct{ reason, text, want string }{
	"Predicates": {"Either predicate selects.", "placementRefs: [{name: p}]" + inEast + ", predicates: [{}, {}]}", `"policies":["targets","targets-2"]`},
	"Groups": {
		"Small groups must not become a whole set at once.",
		"placementRefs: [{name: p, rolloutStrategy: {type: ProgressivePerGroup}}]" + inEast + ", decisionStrategy: {}}", `"type":"ProgressivePerGroup","maxConcurrency":1`,
	},
	"Typo":      {"A typo could change the pace of the rollout.", "placementRefs: [{name: p, rolloutStrategy: {typ: Progressive}}]", `did you mean "type"?`},
	"NoTargets": {"Targets are never made up.", "placementRefs: [{name: p}]", "the targets are unknown"},
	"Text": {
		"The original has no placeholders.",
		"clusterSetOverrides: [{clusterSetName: e, manifestOverrides: [{override: {mergePatch: {type: '${cluster.name}'}}}]}]", `"type":"$${cluster.name}"`,
	},
}

// imported returns the Application and its warnings, or else the error.
func imported(t *testing.T, text string) string {
	documents, err := input.ReadYAML("f", strings.NewReader(text))
	if err != nil {
		return err.Error()
	}
	app, warnings, err := Import("f", documents)
	if err != nil {
		return err.Error()
	}
	data, err := json.Marshal(app)
	if err != nil || len(app.Spec.Workflow.Steps) == 0 {
		t.Fatalf("got %s, %v", data, err)
	}
	return string(data) + warnings.Error()
}

func TestImport(t *testing.T) {
	for name, tc := range importCases {
		if got := imported(t, replicaSetStart+tc.text); !strings.Contains(got, tc.want) {
			t.Errorf("%s: %s\nwant %s\n got %s", name, tc.reason, tc.want, got)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, tc := range importCases {
		f.Add(replicaSetStart + tc.text)
	}
	f.Fuzz(func(t *testing.T, text string) { imported(t, text) })
}
