package fakeknative

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// HealthPath is the only path that a revision answers.
const HealthPath = "/healthz"

// Pods answers checks in place of every revision's pod.
type Pods struct {
	mu     sync.Mutex
	counts Counts
	// served is by NAMESPACE/POD.
	served map[string]served
	// failNext, unless it is nil, gets the time at which the next call fails.
	failNext chan time.Time
}

// Counts has the number of requests to each Service or pod that got any.
type Counts struct{ Calls, Scrapes map[string]int }

func newPods() *Pods {
	p := &Pods{served: map[string]served{}}
	p.TakeCounts()
	return p
}

// TakeCounts returns the requests since it was last called.
func (p *Pods) TakeCounts() (counts Counts) {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts, p.counts = p.counts, Counts{map[string]int{}, map[string]int{}}
	return counts
}

// FailNextCall answers the next call to any revision with 500, and then sends when that was.
func (p *Pods) FailNextCall() <-chan time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failNext = make(chan time.Time, 1)
	return p.failNext
}

func (p *Pods) serveHealth(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts.Calls[r.PathValue("name")]++
	if p.failNext != nil {
		p.failNext <- time.Now()
		p.failNext = nil
		w.WriteHeader(http.StatusInternalServerError)
	}
	_, _ = fmt.Fprintln(w, "hello")
}
