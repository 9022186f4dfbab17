package workloads

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
)

func TestOnlyWhatTheHubPublishesCountsAsPublished(t *testing.T) {
	publishing := Publishing{
		VClusters: map[string]fleetinfo.VCluster{
			"open":    {Domain: "open.test", Scheme: "https", Address: "192.0.2.1"},
			"unnamed": {Domain: "unnamed.test", Scheme: "http", Address: "192.0.2.1"},
			"pending": {Pending: true},
			"closed":  {},
		},
		LookupHost: func(_ context.Context, host string) ([]string, error) {
			// The other lookups time out, which does not mean that a DNS record is missing.
			return nil, &net.DNSError{IsNotFound: strings.HasSuffix(host, ".unnamed.test"), IsTimeout: true}
		},
	}
	type verdict struct {
		URL       string
		Published bool
		Note      string
	}
	for name, c := range map[string]struct {
		cluster, url string
		want         verdict
	}{
		"Published":   {"open", "http://a-b.open.test", verdict{"https://a-b.open.test", true, ""}},
		"EarlierHost": {"open", "http://a.b.open.test", verdict{"http://a.b.open.test", false, "not published: a.b.open.test is not covered by *.open.test"}},
		"NoRecord": {
			"unnamed", "http://a-b.unnamed.test",
			verdict{"http://a-b.unnamed.test", true, "does not resolve here: add a DNS record *.unnamed.test that points to 192.0.2.1"},
		},
		"Pending":    {"pending", "http://a-b.test", verdict{"http://a-b.test", false, "not published: the hub has not accepted the vCluster's route yet"}},
		"NoPublish":  {"closed", "http://a.b.test", verdict{"http://a.b.test", false, "not published: the vCluster has no publish"}},
		"NoVCluster": {"edge", "http://a.b.test", verdict{"http://a.b.test", true, ""}},
	} {
		urls := []URL{{Cluster: c.cluster, Kind: knativeKind.String(), URL: c.url, Published: true}}
		publishing.Correct(t.Context(), urls)
		if diff := cmp.Diff(c.want, verdict{urls[0].URL, urls[0].Published, urls[0].Note}); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", name, diff)
		}
	}
}
