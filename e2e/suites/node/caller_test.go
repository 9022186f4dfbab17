package node

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-oam/flotilla/e2e/demo"
)

const (
	callInterval = 100 * time.Millisecond
	callTimeout  = 30 * time.Second
)

// A caller is a customer of a Service: it knows only the ingress, and never retries.
type caller struct {
	f                   fixture
	address, host, want string
	calls               atomic.Int64
}

// keepCalling calls a cluster's Service until the test ends, and fails the test
// if any call did not get the answer.
func (f fixture) keepCalling(cluster, want string) *caller {
	f.Helper()
	address, host, err := f.User.Route(f.Context(), cluster, demo.Service)
	f.Must(err)
	c := &caller{f: f, address: address, host: host, want: want}
	// On a connection that it has used before, the transport would retry unseen.
	client := &http.Client{Timeout: callTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

	var failures []string
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		wait.UntilWithContext(f.Context(), func(ctx context.Context) {
			if err := c.call(context.WithoutCancel(ctx), client); err != nil {
				failures = append(failures, time.Now().Format(time.StampMilli)+" "+err.Error())
			}
			c.calls.Add(1)
		}, callInterval)
	}()
	f.Cleanup(func() {
		<-stopped
		f.Logf("%d of %d calls failed", len(failures), c.calls.Load())
		if len(failures) > 0 {
			const shown = 10
			f.Errorf("the first calls that failed:\n%s", strings.Join(failures[:min(shown, len(failures))], "\n"))
		}
	})
	return c
}

func (c *caller) call(ctx context.Context, client *http.Client) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address, nil)
	if err != nil {
		return err
	}
	request.Host = c.host
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || strings.TrimSpace(string(body)) != c.want) {
		return fmt.Errorf("%s: %q", response.Status, body)
	}
	return err
}

// awaitCalls waits until so many more calls have ended.
func (c *caller) awaitCalls(more int64) {
	c.f.Helper()
	wanted := c.calls.Load() + more
	c.f.Eventually(func() error {
		if made := c.calls.Load(); made < wanted {
			return fmt.Errorf("%d calls have ended, want %d", made, wanted)
		}
		return nil
	})
}
