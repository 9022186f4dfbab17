package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

type event func(*Ledger)

func begun(id string) event { return func(l *Ledger) { l.Begin(id, id, noon) } }

func completed(id string, size int) event {
	return func(l *Ledger) {
		begun(id)(l)
		l.Complete(Snapshot{ID: id, Packed: make([]byte, size)})
	}
}

func TestBaseline(t *testing.T) {
	v1, v2, v3 := completed("v1", 1), completed("v2", 1), completed("v3", 1)
	cases := map[string]struct {
		reason       string
		events       []event
		latest, want string
	}{
		"First":         {"The first revision has nothing to go back to.", []event{v1}, "v1", ""},
		"NotBegun":      {"A revision has its baseline before its run begins.", []event{v1}, "v2", "v1"},
		"SkipsFailures": {"Only a revision that completed counts.", []event{v1, begun("v2"), begun("v3")}, "v3", "v1"},
		"Completed":     {"One that has completed goes back to the one before.", []event{v1, v2, v3}, "v3", "v2"},
		"Reopened":      {"One that was rolled back is no baseline for the next.", []event{v1, v2, (*Ledger).Reopen, begun("v3")}, "v3", "v1"},
		"NameUsedAgain": {"KubeVela goes back to an old revision if the spec is the same.", []event{v1, v2, begun("v1")}, "v1", "v2"},
		"TooLarge":      {"Going back further than the last that completed would be wrong.", []event{v1, completed("v2", maxPacked+1)}, "v3", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			l, got := New("uid"), ""
			for _, happen := range tc.events {
				happen(l)
			}
			if s := l.Baseline(tc.latest); s != nil {
				got = s.ID
			}
			if got != tc.want {
				t.Errorf("%s\nwant %q, got %q", tc.reason, tc.want, got)
			}
		})
	}
}

func TestPack(t *testing.T) {
	want := &v1beta1.ApplicationRevision{}
	want.Name, want.Spec.Application.Name = "shop-v1", "shop"
	want.Spec.ComponentDefinitions = map[string]*v1beta1.ComponentDefinition{"web": {Spec: v1beta1.ComponentDefinitionSpec{RevisionLabel: "é"}}}
	packed, err := Pack(want)
	if err != nil {
		t.Fatal(err)
	}
	got, err := (&Snapshot{Packed: packed}).Unpack()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, -want, +got:\n%s", err, diff)
	}
}

func TestHistory(t *testing.T) {
	l := New("uid")
	for i := range 2 * maxRevisions {
		begun(fmt.Sprint("v", i))(l)
	}
	l.Run.Approved, l.PausedBy = []string{"prod"}, "someone"
	begun("last")(l)
	for range 2 * maxActions {
		l.Record(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRetry}, noon)
	}
	l.Conclude(v1alpha1.OutcomeCompleted, "", noon)
	l.Conclude(v1alpha1.OutcomeCompleted, "", noon.Add(time.Hour))
	for reason, diff := range map[string]string{
		"The history is bounded.":                  cmp.Diff([]int{maxRevisions, maxActions}, []int{len(l.History), len(l.current().Actions)}),
		"An unfinished revision is superseded.":    cmp.Diff(v1alpha1.OutcomeSuperseded, l.History[0].Outcome),
		"An outcome keeps its first time.":         cmp.Diff(noon, l.current().EndedAt.Time),
		"An approval does not outlast a revision.": cmp.Diff([]string(nil), l.Run.Approved),
		"A pause does.":                            cmp.Diff("someone", l.PausedBy),
	} {
		if diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
	}
}
