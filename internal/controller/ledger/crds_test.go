package ledger

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

func TestCRDsSurviveARestartAndBelongToOneRevision(t *testing.T) {
	store := newStore()
	want := CRDs{
		Digests:     map[string]string{"east/Widget.a.io/v1": "1"},
		Definitions: map[string]schemas.Definition{"1": {Group: "a.io", Kind: "Widget", Versions: map[string]string{"v1": "{}"}}},
	}
	must(t, open(t, store, "uid").SaveCRDs(t.Context(), "v1", want))

	restarted := open(t, store, "uid")
	got, err := restarted.CRDs(t.Context(), "v1")
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-saved +read:\n%s", diff)
	}
	if next, err := restarted.CRDs(t.Context(), "v2"); err != nil || len(next.Digests) > 0 {
		t.Errorf("the next revision begins with %v, %v", next, err)
	}
}
