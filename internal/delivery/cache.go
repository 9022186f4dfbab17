package delivery

import (
	"sync"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// A syncCache holds what a Syncer remembers between syncs. Losing it only costs time.
type syncCache struct {
	mu sync.Mutex
	// inSync has, for each object, the last state that was found to have no drift.
	inSync map[v1alpha1.ObjectReference]string
	// ready has, for each workload, the time since which it has been ready and unchanged.
	ready map[v1alpha1.ObjectReference]readyVersion
	// checks has the last result of each health check.
	checks map[string]checkResult
}

type readyVersion struct {
	resourceVersion string
	at              time.Time
}

type checkResult struct {
	inputs string
	health render.Health
}

func newSyncCache() *syncCache {
	return &syncCache{inSync: map[v1alpha1.ObjectReference]string{}, ready: map[v1alpha1.ObjectReference]readyVersion{}, checks: map[string]checkResult{}}
}

func (m *syncCache) isInSync(object v1alpha1.ObjectReference, state string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.inSync[object] == state
}

func (m *syncCache) markInSync(object v1alpha1.ObjectReference, state string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inSync[object] = state
}

// readyFor records that this version of a workload is ready, and returns how long it has been ready.
func (m *syncCache) readyFor(object v1alpha1.ObjectReference, resourceVersion string, now time.Time) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ready[object].resourceVersion != resourceVersion {
		m.ready[object] = readyVersion{resourceVersion, now}
	}
	return now.Sub(m.ready[object].at)
}

// evaluate runs a health check, or returns its last result if the inputs have not changed.
func (m *syncCache) evaluate(check, inputs string, evaluate func() (render.Health, error)) (render.Health, error) {
	m.mu.Lock()
	last := m.checks[check]
	m.mu.Unlock()
	if last.inputs == inputs {
		return last.health, nil
	}
	result, err := evaluate()
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.checks[check] = checkResult{inputs, result}
	}
	return result, err
}
