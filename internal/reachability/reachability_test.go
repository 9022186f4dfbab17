package reachability

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestResultAfter(t *testing.T) {
	lost, reset := errors.New("timeout"), errors.New("reset")
	cases := map[string]struct {
		reason string
		probes []error
		want   Result
	}{
		"Answers":      {"One answer is enough.", []error{nil}, Result{Up: true}},
		"NotYetKnown":  {"A new cluster is neither up nor down while the gateway learns of it.", []error{lost, lost}, Result{}},
		"NeverAnswers": {"A cluster can be down without having been up.", []error{lost, lost, lost}, Result{Down: "timeout"}},
		"Blip":         {"Two lost requests are tolerated.", []error{nil, lost, lost}, Result{Up: true}},
		"Blips":        {"An answer starts the count again.", []error{lost, lost, nil, lost, lost}, Result{Up: true}},
		"Dies":         {"The third in a row is not tolerated.", []error{nil, lost, lost, lost}, Result{Down: "timeout"}},
		"StaysDown":    {"A changing reason would rewrite every status.", []error{lost, lost, lost, reset}, Result{Down: "timeout"}},
		"Recovers":     {"One answer ends an outage.", []error{lost, lost, lost, nil}, Result{Up: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got Result
			for _, err := range tc.probes {
				got = got.after(err)
			}
			if diff := cmp.Diff(tc.want, got, cmpopts.IgnoreFields(Result{}, "Failures")); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
