package doctor

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// anyHost stands in for the name of a Knative Service. Only a wildcard record matches it.
	anyHost       = "flotilla-doctor"
	lookupTimeout = 5 * time.Second
)

// lookUpDomains resolves a name under each published domain with the caller's own DNS, and returns the
// errors by domain.
func lookUpDomains(ctx context.Context, environments []v1alpha1.VClusterEnvironment) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var (
		results = map[string]error{}
		mu      sync.Mutex
		all     sync.WaitGroup
	)
	for _, e := range environments {
		if p := e.Status.Published; p != nil {
			all.Go(func() {
				_, err := net.DefaultResolver.LookupHost(ctx, anyHost+"."+p.Domain+".")
				mu.Lock()
				defer mu.Unlock()
				results[p.Domain] = err
			})
		}
	}
	all.Wait()
	return results
}

func checkPublishing(environments fact[[]v1alpha1.VClusterEnvironment], lookups map[string]error) (findings []Finding) {
	if environments.err != nil {
		return []Finding{environmentsFailure(environments)}
	}
	published := 0
	for _, e := range environments.value {
		if e.Spec.Publish == nil || e.DeletionTimestamp != nil {
			continue
		}
		published++
		if f := checkPublication(e, lookups); f.State != OK {
			findings = append(findings, f.forClusters([]string{e.Name}))
		}
	}
	switch {
	case len(findings) > 0:
		return findings
	case published == 0:
		return []Finding{newFinding(OK, "no vCluster is published")}
	}
	return []Finding{newFinding(OK, "the hub serves every published vCluster, and their domains resolve")}
}

func checkPublication(e v1alpha1.VClusterEnvironment, lookups map[string]error) Finding {
	p := e.Status.Published
	if p == nil {
		return newFinding(Warning, "%s is not published yet: %s", e.Name, cmp.Or(e.Status.Message, "waiting for Crossplane")).
			withFix("if this lasts, give the hub what it waits for, or change publish.via from %s; see docs/how-to/publish-a-service.md", e.Spec.Publish.Via)
	}
	var dns *net.DNSError
	switch err := lookups[p.Domain]; {
	case err == nil:
		return Finding{State: OK}
	case errors.As(err, &dns) && dns.IsNotFound:
		// This is only a warning, because the name may resolve for others through a private zone.
		return newFinding(Warning, "*.%s, the domain of %s, does not resolve from this machine", p.Domain, e.Name).
			withFix("add a DNS record *.%s that leads to %s", p.Domain, cmp.Or(p.Address, "the hub's "+e.Spec.Publish.Via))
	default:
		return newFinding(Unchecked, "cannot look up *.%s, the domain of %s: %v", p.Domain, e.Name, err).withFix("check that this machine's DNS server is reachable")
	}
}
