package delivery

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// A syncCache holds what a Syncer remembers between syncs. Losing it only costs time.
type syncCache struct {
	createdAt time.Time

	mu sync.Mutex
	// inSync has, for each object, the last state that was found to have no drift.
	inSync map[v1alpha1.ObjectReference]string
	// ready has, for each workload, the time since which it has been ready and unchanged.
	ready map[v1alpha1.ObjectReference]readyVersion
	// checks has the last result of each health check.
	checks map[string]checkResult
	// routes has what was last seen of each Knative Service that is or was pinned.
	routes map[v1alpha1.ObjectReference]seenRoute
}

type seenRoute struct {
	pinned bool
	// settled is empty unless the Service is pinned, and was at rest when it was last read.
	settled settledRoute
	// ready is the Service as it was before changes of its route alone, which led to this generation at this time.
	ready      *unstructured.Unstructured
	generation int64
	at         time.Time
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
	return &syncCache{
		inSync: map[v1alpha1.ObjectReference]string{}, ready: map[v1alpha1.ObjectReference]readyVersion{},
		checks: map[string]checkResult{}, routes: map[v1alpha1.ObjectReference]seenRoute{}, createdAt: time.Now(),
	}
}

func (m *syncCache) routeOf(service v1alpha1.ObjectReference) seenRoute {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.routes[service]
}

func (m *syncCache) rememberPin(service v1alpha1.ObjectReference, pinned bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := m.routes[service]
	if !pinned {
		seen.settled = settledRoute{}
	}
	if seen.pinned = pinned; pinned || time.Since(seen.at) < rerouteTime {
		m.routes[service] = seen
	} else {
		delete(m.routes, service)
	}
}

// rememberSettled keeps what was read of a pinned Service if it was at rest, and otherwise forgets the last reading.
func (m *syncCache) rememberSettled(service v1alpha1.ObjectReference, read settledRoute) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if seen := m.routes[service]; seen.pinned {
		if seen.settled = read; read.live == nil {
			seen.settled = settledRoute{}
		}
		m.routes[service] = seen
	}
}

// rememberReroute records a write that changed only a Service's route.
func (m *syncCache) rememberReroute(service v1alpha1.ObjectReference, before, after *unstructured.Unstructured, wasReady bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if seen := m.routes[service]; wasReady && before.GetGeneration() != after.GetGeneration() {
		seen.ready, seen.generation, seen.at = before, after.GetGeneration(), time.Now()
		m.routes[service] = seen
	}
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
