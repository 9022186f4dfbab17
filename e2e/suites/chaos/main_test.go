// Package chaos breaks each part of a real hub in turn, during joins and rollouts.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// limit allows for the kubelet, which waits longer before each restart.
const limit = 8 * time.Minute

var (
	seed = flag.Uint64("seed", 1, "chooses which fault comes at which moment")
	runs = flag.Int("runs", 2, "how many Applications to take through the faults")
)

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{}, m.Run))
}

func TestFaultsDuringJoinsAndRollouts(t *testing.T) {
	suite.New(t, limit).Apply(proxyfleet.Definition)
	random, struck := rand.New(rand.NewPCG(*seed, 0)), 0
	for i := range *runs {
		if !t.Run(fmt.Sprint("run-", i+1), func(t *testing.T) {
			r := begin(t, fmt.Sprintf("s%d-run%d", *seed, i+1), random)
			r.play(1, r.joinMoments())
			before := r.identities()
			r.play(2, r.updateMoments())
			r.expectNothingLost(before)
			r.end()
			// The workflow may end before the last fault of a version, but not before the earlier ones.
			if least := 2 * (len(faults) - 1); r.injected < least {
				t.Errorf("%d faults came while the workflow was running, want %d or more", r.injected, least)
			}
			struck += r.injected
		}) {
			t.FailNow()
		}
	}
	t.Logf("seed %d: %d runs ended in the right state, after %d faults in the middle of their work", *seed, *runs, struck)
}
