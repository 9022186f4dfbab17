package workloads

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const lookupTimeout = 2 * time.Second

// Publishing says which vClusters the hub publishes. Only the hub knows this: Knative in a vCluster reports a URL
// whether or not it can be reached from outside.
type Publishing struct {
	VClusters map[string]fleetinfo.VCluster
	// Unread is true if the vClusters could not be read from the hub.
	Unread bool
	// LookupHost resolves a name as the caller's own programs would.
	LookupHost func(ctx context.Context, host string) ([]string, error)
}

// MayBelongToVCluster reports whether a URL may belong to a vCluster, so that only the hub knows if it is published.
func (u URL) MayBelongToVCluster() bool {
	return u.Published && u.Kind == knativeKind.String() && u.Cluster != fleet.Hub
}

// CheckPublished marks the URLs that the hub does not publish, and adds the command that reaches each of them.
// If it cannot read the vClusters, it notes that URLs may not be published, and returns the error.
func CheckPublished(ctx context.Context, hub client.Reader, app client.ObjectKey, urls []URL) (err error) {
	if slices.ContainsFunc(urls, URL.MayBelongToVCluster) {
		publishing := Publishing{LookupHost: net.DefaultResolver.LookupHost}
		publishing.VClusters, err = fleetinfo.ReadVClusters(ctx, hub)
		publishing.Unread = err != nil
		publishing.Correct(ctx, urls)
	}
	for i, url := range urls {
		if url.NeedsForwarding() {
			urls[i].PortForward = fmt.Sprintf("flotilla port-forward %s --cluster %s -n %s", app.Name, url.Cluster, app.Namespace)
		}
	}
	return err
}

// Correct clears Published on each Knative URL that the hub does not publish, and adds a note with the reason.
func (p Publishing) Correct(ctx context.Context, urls []URL) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for i := range urls {
		u := &urls[i]
		if !u.MayBelongToVCluster() {
			continue
		}
		if vcluster, is := p.VClusters[u.Cluster]; is {
			p.correct(ctx, u, vcluster)
		} else if p.Unread {
			u.Note = joined("; ", "may not be published", u.Note)
		}
	}
}

func (p Publishing) correct(ctx context.Context, u *URL, v fleetinfo.VCluster) {
	host, why := hostOf(u.URL), ""
	switch _, domain, _ := strings.Cut(host, "."); {
	case v.Domain == "" && v.Pending:
		why = "the hub has not accepted the vCluster's route yet"
	case v.Domain == "":
		why = "the vCluster has no publish"
	case domain != v.Domain:
		why = fmt.Sprintf("%s is not covered by *.%s", host, v.Domain)
	}
	if why != "" {
		u.Published, u.Note = false, joined("; ", notPublished+why, u.Note)
		return
	}
	u.URL = v.Scheme + "://" + host
	_, err := p.LookupHost(ctx, host)
	if dnsErr, is := errors.AsType[*net.DNSError](err); is && dnsErr.IsNotFound {
		u.Note = joined("; ", joined(" that points to ", "does not resolve here: add a DNS record *."+v.Domain, v.Address), u.Note)
	}
}
