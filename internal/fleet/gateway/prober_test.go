package gateway

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestReachabilityAfterProbes(t *testing.T) {
	lost, reset := errors.New("timeout"), errors.New("reset")
	cases := map[string]struct {
		reason string
		probes []error
		want   Reachability
	}{
		"Reachable":             {"One successful probe is enough.", []error{nil}, Reachability{Up: true}},
		"NotYetKnown":           {"A new cluster is neither up nor down while the gateway learns of it.", []error{lost, lost}, Reachability{}},
		"NeverReachable":        {"A cluster can be down without having been up.", []error{lost, lost, lost}, Reachability{Down: "timeout"}},
		"BriefFailure":          {"Two lost requests are tolerated.", []error{nil, lost, lost}, Reachability{Up: true}},
		"RepeatedBriefFailures": {"A successful probe starts the count again.", []error{lost, lost, nil, lost, lost}, Reachability{Up: true}},
		"GoesDown":              {"The third in a row is not tolerated.", []error{nil, lost, lost, lost}, Reachability{Down: "timeout"}},
		"StaysDown":             {"A changing reason would rewrite every status.", []error{lost, lost, lost, reset}, Reachability{Down: "timeout"}},
		"Recovers":              {"One successful probe ends an outage.", []error{lost, lost, lost, nil}, Reachability{Up: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got Reachability
			for _, err := range tc.probes {
				got = got.after(err)
			}
			if diff := cmp.Diff(tc.want, got, cmpopts.IgnoreFields(Reachability{}, "Failures")); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestNextProbe(t *testing.T) {
	up := Reachability{Up: true}
	for name, tc := range map[string]struct {
		reason          string
		result          Reachability
		clusters        int
		soonest, latest time.Duration
	}{
		"Small":   {"Up to 100 clusters are probed every 10 s.", up, 100, 10 * time.Second, 10 * time.Second},
		"Large":   {"A larger fleet gets 10 probes a second, spread out.", up, 1000, 50 * time.Second, 150 * time.Second},
		"Suspect": {"A failure is followed up at once in any fleet.", Reachability{Up: true, Failures: 1}, 1000, time.Second, time.Second},
		"Down":    {"A cluster that stays down is no load.", Reachability{Down: "timeout", Failures: 3}, 10, 10 * time.Second, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			if soonest, latest := nextProbe(tc.result, tc.clusters, 0), nextProbe(tc.result, tc.clusters, 1); soonest != tc.soonest || latest != tc.latest {
				t.Errorf("%s\ngot %s to %s, want %s to %s", tc.reason, soonest, latest, tc.soonest, tc.latest)
			}
		})
	}
}

func TestAClusterIsIdentifiedAgainAfterAnyLostRequest(t *testing.T) {
	known := Reachability{Up: true, UID: "first", IdentifiedAt: "1"}
	if got := known.after(nil); got != known {
		t.Errorf("an answer made it %+v", got)
	}
	if got := known.after(errors.New("timeout")).after(nil); got != (Reachability{Up: true}) {
		t.Errorf("an answer after a lost request made it %+v", got)
	}
}
