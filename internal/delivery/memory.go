package delivery

import (
	"sync"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// memory is what a Syncer keeps from one pass to the next. Losing it costs time, and nothing else.
type memory struct {
	mu sync.Mutex
	// settled has the state in which each object was last found not to have drifted.
	settled map[v1alpha1.ObjectReference]string
	// ready has since when each workload has been ready without a change.
	ready map[v1alpha1.ObjectReference]sighting
	// judged has the last result of each health check.
	judged map[string]judgement
}

type sighting struct {
	resourceVersion string
	at              time.Time
}

type judgement struct {
	inputs string
	health render.Health
}

func newMemory() *memory {
	return &memory{settled: map[v1alpha1.ObjectReference]string{}, ready: map[v1alpha1.ObjectReference]sighting{}, judged: map[string]judgement{}}
}

func (m *memory) isSettled(object v1alpha1.ObjectReference, state string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.settled[object] == state
}

func (m *memory) settle(object v1alpha1.ObjectReference, state string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settled[object] = state
}

// readyFor notes that a version of a workload is ready, and returns for how long it has been.
func (m *memory) readyFor(object v1alpha1.ObjectReference, resourceVersion string, now time.Time) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ready[object].resourceVersion != resourceVersion {
		m.ready[object] = sighting{resourceVersion, now}
	}
	return now.Sub(m.ready[object].at)
}

// judge runs a health check, unless it has run on the same inputs.
func (m *memory) judge(check, inputs string, evaluate func() (render.Health, error)) (render.Health, error) {
	m.mu.Lock()
	last := m.judged[check]
	m.mu.Unlock()
	if last.inputs == inputs {
		return last.health, nil
	}
	health, err := evaluate()
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.judged[check] = judgement{inputs, health}
	}
	return health, err
}
