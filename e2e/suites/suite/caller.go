package suite

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// CallTimeout bounds one call of a Service.
const CallTimeout = 30 * time.Second

const (
	callInterval     = 100 * time.Millisecond
	firstCallTimeout = 5 * time.Second
)

// A Caller is a client of a Service: it knows only an address, and never retries.
type Caller struct {
	t                   Test
	address, host, want string
	calls               atomic.Int64
}

// KeepCalling waits until a URL gives the wanted response, and then calls it until the test ends. It fails the test if
// any of those calls gets another response. An empty host means the URL's own host.
func (t Test) KeepCalling(address, host, want string) *Caller {
	t.Helper()
	c := &Caller{t: t, address: address, host: host, want: want}
	// On a reused connection, the transport would retry and so hide a failure.
	client := &http.Client{Timeout: CallTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

	// A route may still lead to a pod that has just gone, and a call to that hangs.
	t.Eventually(func() error {
		ctx, cancel := context.WithTimeout(t.Context(), firstCallTimeout)
		defer cancel()
		return c.call(ctx, client)
	})

	var failures []string
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			if err := c.call(context.WithoutCancel(ctx), client); err != nil {
				failures = append(failures, time.Now().Format(time.StampMilli)+" "+err.Error())
			}
			c.calls.Add(1)
		}, callInterval)
	}()
	t.Cleanup(func() {
		<-stopped
		t.Logf("%d of %d calls failed", len(failures), c.calls.Load())
		if len(failures) > 0 {
			const shown = 10
			t.Errorf("the first calls that failed:\n%s", strings.Join(failures[:min(shown, len(failures))], "\n"))
		}
	})
	return c
}

func (c *Caller) call(ctx context.Context, client *http.Client) error {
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

// AwaitCalls waits until the given number of further calls have ended.
func (c *Caller) AwaitCalls(more int64) {
	c.t.Helper()
	wanted := c.calls.Load() + more
	c.t.Eventually(func() error {
		if made := c.calls.Load(); made < wanted {
			return fmt.Errorf("%d calls have ended, want %d", made, wanted)
		}
		return nil
	})
}
