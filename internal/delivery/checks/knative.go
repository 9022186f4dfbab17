package checks

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A knativeMeasurer judges the requests that the new revision has served, by the counters in its pods.
// Each request is in at most one measurement.
type knativeMeasurer struct {
	run Run
	// since is the time from which requests count.
	since    time.Time
	revision string
	// idle is true if the last reading found no new request, which may mean that the revision has been replaced.
	idle bool
	// last has the last reading of each pod.
	last map[types.UID]podReading
	// unjudged are the requests since the last verdict, also those of pods that have gone.
	unjudged requestBatches
}

func newKnative(run Run) Measurer {
	m := &knativeMeasurer{run: run, since: run.Since, idle: true}
	if run.Result.JudgedAt.After(m.since) { // The controller has restarted.
		m.since = run.Result.JudgedAt
	}
	return m
}

func (*knativeMeasurer) Cleanup(context.Context) error { return nil }

func (m *knativeMeasurer) Measure(ctx context.Context) rollout.Measurement {
	check := *m.run.Knative
	if m.idle {
		revision, err := m.run.Cluster.newRevision(ctx, check.Target)
		if err != nil {
			return inconclusive("%v", err)
		}
		if revision.name != m.revision {
			m.revision, m.unjudged = revision.name, nil
		}
	}
	readings, err := readRevisionPods(ctx, m.run.Cluster, check.Target.Namespace, m.revision)
	if err != nil {
		return inconclusive("%v", err)
	}
	unread := m.count(readings)

	needed := int64(max(check.MinRequests, 1))
	total, _ := m.unjudged.counts()
	var measurement rollout.Measurement
	switch {
	case total >= needed:
		measurement = judgeRequests(check, m.unjudged)
	case len(readings) == 0:
		measurement = inconclusive("revision %s has no running pods, as happens when it gets no requests; send it requests, or use an http check", m.revision)
	default:
		measurement = inconclusive("revision %s has served %d of the %d new requests that a measurement needs, not counting those of http checks; send it more requests, or lower minRequests", m.revision, total, needed)
	}
	// The pod that cannot be read might be the one that fails.
	if unread != nil && measurement.Verdict != rollout.OutsideLimit {
		return inconclusive("%v", unread)
	}
	if measurement.Verdict != rollout.Inconclusive {
		m.unjudged = nil
	}
	return measurement
}

// count adds the pods' new requests to those that are not judged yet. It returns an error if a pod that serves requests could not be read.
func (m *knativeMeasurer) count(readings []podReading) (unread error) {
	before, last := len(m.unjudged), map[types.UID]podReading{}
	for _, now := range readings {
		earlier, known := m.last[now.uid]
		if now.err != nil {
			if known {
				last[now.uid] = earlier
			}
			if now.serving && unread == nil {
				unread = fmt.Errorf("cannot read the request metrics of pod %s: %w", now.name, now.err)
			}
			continue
		}
		last[now.uid] = now
		var added requestCounts
		switch {
		case known && now.startedAt.Equal(earlier.startedAt):
			added = now.requests.since(earlier.requests)
		case known || now.startedAt.After(m.since):
			added = now.requests
		}
		if added.total > 0 {
			m.unjudged = append(m.unjudged, added)
		}
	}
	m.last, m.idle = last, len(m.unjudged) == before
	return unread
}
