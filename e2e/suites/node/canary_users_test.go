package node

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const (
	// Each cluster gets at most twenty calls a second.
	usersPerCluster, userInterval = 10, 500 * time.Millisecond
	// ingressLag allows for Traefik, which reports a route ready a moment before it uses it.
	ingressLag = 3 * time.Second
)

// canaryUsers are the calls to each cluster. Unlike a suite.Caller, they keep every answer, and leave the verdict to the test.
type canaryUsers map[string]*callLog

type callLog struct {
	mu    sync.Mutex
	calls []userCall
}

// A userCall has the status 0, and the error as its answer, if there was no response.
type userCall struct {
	at     time.Time
	status int
	answer string
}

func (c userCall) failed() bool { return c.status != http.StatusOK }

func (c userCall) String() string {
	return fmt.Sprintf("%s %d %q", c.at.Format(time.StampMilli), c.status, c.answer)
}

// startUsers waits until each cluster's ingress answers, and then calls it until the test ends.
func (f canaryFixture) startUsers() canaryUsers {
	f.Helper()
	// On a connection that it has used before, the transport would retry unseen.
	client := &http.Client{Timeout: suite.CallTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	users := canaryUsers{}
	var running sync.WaitGroup
	f.Cleanup(running.Wait)
	for _, cluster := range canaryClusters {
		address, host, err := f.User.Route(f.Context(), cluster, canaryService)
		f.Must(err)
		request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, address, nil)
		f.Must(err)
		request.Host = host
		f.Eventually(func() error {
			if call := callOnce(client, request); call.failed() {
				return fmt.Errorf("%s does not answer: %s", cluster, call)
			}
			return nil
		})
		log := &callLog{}
		users[cluster] = log
		for range usersPerCluster {
			running.Go(func() {
				const jitter = 0.2
				wait.JitterUntilWithContext(f.Context(), func(ctx context.Context) {
					log.add(callOnce(client, request.Clone(ctx)))
				}, userInterval, jitter, false)
			})
		}
	}
	return users
}

func callOnce(client *http.Client, request *http.Request) userCall {
	began := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return userCall{at: began, answer: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return userCall{at: began, answer: err.Error()}
	}
	return userCall{began, response.StatusCode, strings.TrimSpace(string(body))}
}

func (l *callLog) add(call userCall) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, call)
}

// all returns the calls that have ended.
func (l *callLog) all() []userCall {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.calls)
}

func (l *callLog) since(start time.Time) []userCall {
	return slices.DeleteFunc(l.all(), func(c userCall) bool { return c.at.Before(start) })
}

// awaitCalls waits until so many calls that began after some time have ended, and returns them.
func (f canaryFixture) awaitCalls(log *callLog, start time.Time, count int) (calls []userCall) {
	f.Helper()
	f.Eventually(func() error {
		if calls = log.since(start); len(calls) < count {
			return fmt.Errorf("%d calls have ended, want %d", len(calls), count)
		}
		return nil
	})
	return calls
}

// expectOnly expects every call to have succeeded, with the answer of one of some releases.
func (f canaryFixture) expectOnly(calls []userCall, releases ...canaryRelease) {
	f.Helper()
	wrong := slices.DeleteFunc(slices.Clone(calls), func(c userCall) bool {
		return !c.failed() && slices.ContainsFunc(releases, func(r canaryRelease) bool { return r.answered(c) })
	})
	if len(calls) == 0 || len(wrong) > 0 {
		const shown = 10
		f.Errorf("%d of %d calls failed or got another release's answer, such as: %v", len(wrong), len(calls), wrong[:min(shown, len(wrong))])
	}
}

// answered reports whether a call reached the release, whatever its status.
func (r canaryRelease) answered(c userCall) bool { return c.answer == r.answer() }

// shareOf returns the percentage of some calls that reached the release, rounded up so that a single call shows.
func (r canaryRelease) shareOf(calls []userCall) int {
	others := slices.DeleteFunc(slices.Clone(calls), r.answered)
	return 100 - 100*len(others)/len(calls)
}
