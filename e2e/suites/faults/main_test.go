// Package faults kills Flotilla's controller in the middle of its work. It has
// a hub-only lab of its own, because that would disturb any other test.
package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	limit = 2 * time.Minute
	kills = 20
	// killsPerRun is below the ten errors that KubeVela allows a step, because each kill may fail one of the step's
	// calls.
	killsPerRun = 7
	// maxRuns allows for runs that end before a planned kill, and for kills that come too late.
	maxRuns = 10
)

var seed = flag.Uint64("seed", 1, "chooses the moments at which the controller is killed")

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{HubOnly: true, Members: 2}, m.Run))
}

// sharedFleet outlives each test, whose last Application is still being deleted when it ends.
var sharedFleet = sync.OnceValues(func() (proxyfleet.Fleet, error) {
	u, err := user.New()
	if err != nil {
		return nil, err
	}
	return proxyfleet.Register(context.Background(), u, append(slices.Repeat([]string{early}, 8), late, late))
})

func TestKillsDuringARollout(t *testing.T) { survivesKills(t, rollout) }

func TestKillsDuringARollback(t *testing.T) { survivesKills(t, rollback) }

// survivesKills runs a scenario without faults, and then with kills until enough kills have happened during it. Every
// run must end in the same state as the first.
func survivesKills(t *testing.T, s scenario) {
	clusters, err := sharedFleet()
	if err != nil {
		t.Fatal(err)
	}
	play := func(name string, test func(*run)) {
		if !t.Run(name, func(t *testing.T) { test(begin(t, s, clusters, s.name+"-"+name)) }) {
			t.FailNow()
		}
	}

	var calm updateSummary
	var end endState
	play("calm", func(r *run) {
		calm = r.update(nil)
		end = r.awaitEnd(func(got endState) endState { return s.expected(clusters, got) })
		if calm.peak != maxConcurrency {
			r.Errorf("at most %d clusters were seen in flight, want %d", calm.peak, maxConcurrency)
		}
		if calm.writes < killsPerRun {
			r.Errorf("the controller was seen to write %d times, too few to choose %d moments from", calm.writes, killsPerRun)
		}
	})

	random := rand.New(rand.NewPCG(*seed, 0))
	var inside, runs int
	for inside < kills {
		if runs++; runs > maxRuns {
			t.Fatalf("only %d kills happened during a %s in %d runs, want %d", inside, s.name, maxRuns, kills)
		}
		play(fmt.Sprint("killed-", runs), func(r *run) {
			inside += r.update(moments(random, calm.writes, min(killsPerRun, kills-inside))).kills
			r.awaitEnd(func(endState) endState { return end })
		})
	}
	t.Logf("seed %d: %d kills happened during %d runs of a %s of %d writes, and all ended alike", *seed, inside, runs, s.name, calm.writes)
}

// moments returns n increasing numbers from 1 to writes, one from each of n equal ranges.
func moments(random *rand.Rand, writes, n int) []int {
	chosen := make([]int, n)
	for i := range chosen {
		after, last := i*writes/n, (i+1)*writes/n
		chosen[i] = after + 1 + random.IntN(last-after)
	}
	return chosen
}
