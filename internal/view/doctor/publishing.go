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
	// anyHost stands for a Knative Service. Only a wildcard record has it.
	anyHost       = "flotilla-doctor"
	lookupTimeout = 5 * time.Second
)

// lookUpDomains returns how the look-up of a name under each published domain ended. It asks the caller's own DNS.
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

func judgePublishing(environments fact[[]v1alpha1.VClusterEnvironment], lookups map[string]error) (findings []Finding) {
	if environments.err != nil {
		return []Finding{unreadEnvironments(environments)}
	}
	published := 0
	for _, e := range environments.value {
		if e.Spec.Publish == nil || e.DeletionTimestamp != nil {
			continue
		}
		published++
		if f := judgePublication(e, lookups); f.State != OK {
			findings = append(findings, f.about([]string{e.Name}))
		}
	}
	switch {
	case len(findings) > 0:
		return findings
	case published == 0:
		return []Finding{found(OK, "no vCluster is published")}
	}
	return []Finding{found(OK, "the hub serves every published vCluster, and their domains resolve")}
}

func judgePublication(e v1alpha1.VClusterEnvironment, lookups map[string]error) Finding {
	p := e.Status.Published
	if p == nil {
		return found(Warning, "%s is not published yet: %s", e.Name, cmp.Or(e.Status.Message, "waiting for Crossplane")).
			curedBy("if this lasts, give the hub what it waits for, or change publish.via from %s; see docs/publishing.md", e.Spec.Publish.Via)
	}
	var dns *net.DNSError
	switch err := lookups[p.Domain]; {
	case err == nil:
		return Finding{State: OK}
	case errors.As(err, &dns) && dns.IsNotFound:
		// A private zone may have it for others.
		return found(Warning, "*.%s, the domain of %s, does not resolve from this machine", p.Domain, e.Name).
			curedBy("add a DNS record *.%s that leads to %s", p.Domain, cmp.Or(p.Address, "the hub's "+e.Spec.Publish.Via))
	default:
		return found(Unchecked, "cannot look up *.%s, the domain of %s: %v", p.Domain, e.Name, err).curedBy("see that this machine's DNS server answers")
	}
}
