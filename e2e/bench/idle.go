package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	// idleWindow is long enough for two of KubeVela's drift repairs.
	idleWindow = 2 * time.Minute
	// idleTarget is in writes a minute for one environment, to the hub and its own API server together.
	idleTarget = 30
)

// writes counts requests that ask for a write, by resource.
type writes map[string]float64

func (w writes) total() (sum float64) {
	for _, n := range w {
		sum += n
	}
	return sum
}

func (w writes) String() string {
	var parts []string
	for _, resource := range slices.Sorted(maps.Keys(w)) {
		parts = append(parts, fmt.Sprintf("%s %.1f", resource, w[resource]))
	}
	return fmt.Sprintf("%5.1f  %s", w.total(), strings.Join(parts, ", "))
}

// measureIdle counts the writes while the example Application is idle, minus the writes that the hub made without it.
func measureIdle(ctx context.Context, u *user.User, out io.Writer, emptyHub writes) error {
	clusters := []string{demo.Staging, demo.Prod}
	for _, cluster := range clusters {
		if err := awaitScaledToZero(ctx, u, cluster); err != nil {
			return err
		}
	}
	rates, err := writesPerMinute(ctx, u, append(clusters, fleet.Hub)...)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\nWrites a minute, at rest\n%-24s %s\n%-24s %s\n", "the hub, before", emptyHub, "the hub", rates[fleet.Hub])
	added := rates[fleet.Hub].total() - emptyHub.total()
	for _, cluster := range clusters {
		_, _ = fmt.Fprintf(out, "%-24s %s\n", cluster, rates[cluster])
		added += rates[cluster].total()
	}
	each := added / float64(len(clusters))
	_, _ = fmt.Fprintf(out, "An idle environment makes %.1f, with a target of %d.\n", each, idleTarget)
	if each > idleTarget {
		return errors.New("an idle environment writes more than its target allows")
	}
	return nil
}

func awaitScaledToZero(ctx context.Context, u *user.User, cluster string) error {
	inside, err := u.Cluster(cluster)
	if err != nil {
		return err
	}
	return user.Await(ctx, demo.Limit, func() error {
		var pods corev1.PodList
		if err := inside.List(ctx, &pods, client.InNamespace(user.Namespace)); err != nil || len(pods.Items) == 0 {
			return err
		}
		return fmt.Errorf("%s has %d pods", cluster, len(pods.Items))
	})
}

// writesPerMinute watches the given clusters over one window.
func writesPerMinute(ctx context.Context, u *user.User, clusters ...string) (map[string]writes, error) {
	rates := map[string]writes{}
	for _, cluster := range clusters {
		var err error
		if rates[cluster], err = writesSoFar(ctx, u, cluster); err != nil {
			return nil, err
		}
	}
	select {
	case <-ctx.Done():
	case <-time.After(idleWindow):
	}
	for _, cluster := range clusters {
		now, err := writesSoFar(ctx, u, cluster)
		if err != nil {
			return nil, err
		}
		for resource := range now {
			now[resource] = (now[resource] - rates[cluster][resource]) / idleWindow.Minutes()
		}
		maps.DeleteFunc(now, func(_ string, rate float64) bool { return rate == 0 })
		rates[cluster] = now
	}
	return rates, nil
}

// writesSoFar reads an API server's own counters. They include writes that changed nothing.
func writesSoFar(ctx context.Context, u *user.User, cluster string) (writes, error) {
	metrics, err := serverMetrics(ctx, u, cluster, "apiserver_request_total")
	if err != nil {
		return nil, err
	}
	counts := writes{}
	for _, metric := range metrics {
		labels := labelsOf(metric)
		// A review is sent with POST, but writes nothing.
		if slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) && !strings.HasSuffix(labels["resource"], "reviews") {
			counts[labels["resource"]] += metric.GetCounter().GetValue()
		}
	}
	if len(counts) == 0 {
		return nil, fmt.Errorf("the metrics of %s count no write at all", cluster)
	}
	return counts, nil
}
