package rollout

import (
	"slices"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func routed(traffic rollout.TrafficOrder) rollout.Order {
	return rollout.Order{Traffic: map[string]rollout.TrafficOrder{"web": traffic}}
}

func observed(traffic rollout.ObservedTraffic) rollout.Observation {
	return rollout.Observation{At: time.Now(), Components: map[string]rollout.ComponentHealth{"web": {Traffic: traffic}}}
}

func TestOnlyAChangeOfTrafficIsUrgent(t *testing.T) {
	atTen, release := routed(rollout.TrafficOrder{Pin: true, Percent: 10}), routed(rollout.TrafficOrder{Release: true})
	checking := atTen
	checking.Checks = []rollout.CheckOrder{{ID: "home/2"}}
	for name, c := range map[string]struct {
		before, after        rollout.Order
		split, syncs, urgent bool
	}{
		"NextStep":          {before: atTen, after: routed(rollout.TrafficOrder{Pin: true, Percent: 50}), split: true, syncs: true, urgent: true},
		"Returned":          {before: atTen, after: rollout.Order{}, syncs: true, urgent: true},
		"Released":          {before: rollout.Order{}, after: release, split: true, syncs: true},
		"ReturnedInPause":   {before: rollout.Order{}, after: routed(rollout.TrafficOrder{Return: true}), split: true, syncs: true, urgent: true},
		"OtherChecks":       {before: atTen, after: checking, split: true},
		"EndOfOrdinaryTurn": {before: release, after: rollout.Order{}},
	} {
		t.Run(name, func(t *testing.T) {
			connect := func() (*delivery.Syncer, error) { return &delivery.Syncer{}, nil }
			cluster, interrupted := newTarget(shop, "a"), false
			cluster.assign(job{Order: c.before, interval: time.Minute}, connect)
			cluster.observation = observed(rollout.ObservedTraffic{Split: c.split})
			cluster.nextCheck, cluster.interrupt = time.Now().Add(time.Minute), func() { interrupted = true }

			queue, urgent := cluster.assign(job{Order: c.after, interval: time.Minute}, connect)
			if queue != c.syncs || interrupted != c.syncs || urgent != c.urgent {
				t.Errorf("queued %t and interrupted %t, want %t; urgent %t, want %t", queue, interrupted, c.syncs, urgent, c.urgent)
			}
		})
	}
}

func TestAChangingRouteIsCheckedOften(t *testing.T) {
	for name, c := range map[string]struct {
		order   rollout.TrafficOrder
		percent int
		want    bool
	}{
		"Changing":    {rollout.TrafficOrder{Pin: true, Percent: 10}, -1, true},
		"NotReturned": {rollout.TrafficOrder{}, 10, true},
		"NotReleased": {rollout.TrafficOrder{Release: true}, 0, true},
		"AsOrdered":   {rollout.TrafficOrder{Pin: true, Percent: 10}, 10, false},
		"Returned":    {rollout.TrafficOrder{}, 0, false},
	} {
		j := job{Order: routed(c.order), interval: time.Hour, soakInterval: time.Hour}
		j.Soaks = true
		report := delivery.Report{Observation: observed(rollout.ObservedTraffic{Split: true, Percent: c.percent})}
		if delay := nextCheckDelay(j, report, 0, 0); (delay < time.Hour) != c.want {
			t.Errorf("%s: the next check is after %s", name, delay)
		}
	}
}

func TestAReleaseIsNotDeliveredWithinTheTurnThatHasEnded(t *testing.T) {
	running := rollout.Order{Apply: []string{"web", "db"}, Traffic: map[string]rollout.TrafficOrder{"web": {Pin: true, Percent: 50}}}
	passed := rollout.Order{Apply: []string{"db", "cache"}, Traffic: map[string]rollout.TrafficOrder{"web": {Release: true, Percent: 100}}}
	cluster := &target{job: &job{Order: running}, interrupt: func() {}}

	if moves, _ := cluster.reroute(passed, nil); !moves || !cluster.job.Traffic["web"].Release {
		t.Fatalf("the job has the traffic %+v, want a release", cluster.job.Traffic)
	}
	if want := []string{"db"}; !slices.Equal(cluster.job.Apply, want) {
		t.Errorf("the job applies %v, want %v: an ended turn must go, and a new one must wait for its own order", cluster.job.Apply, want)
	}
}

func TestAPauseDoesNotReachTheWorkersAsAReturn(t *testing.T) {
	cluster := &target{job: &job{Order: routed(rollout.TrafficOrder{Pin: true, Percent: 50})}, interrupt: func() {}}
	cluster.reroute(rollout.Order{PausedAt: time.Now(), ReadOnly: true}, nil)
	if !cluster.job.ReadOnly {
		t.Errorf("the job may write, with the traffic %+v", cluster.job.Traffic)
	}
}
