package doctor

import (
	"maps"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
	"github.com/flotilla-oam/flotilla/internal/input"
)

var registrationsRef = ref{v1alpha1.GroupVersion.String(), v1alpha1.KindClusterRegistration, "", ""}

const (
	fixRejoin  = "renew the kubeconfig that its ClusterRegistration names or, if it has none, run vela cluster join again"
	fixNetwork = "check that its API server runs, and that the hub can reach the endpoint that flotilla cluster list shows"
)

// reachabilityFindings are complete except for the names of the clusters.
var reachabilityFindings = map[reachability]Finding{
	asleep:              {State: OK, Message: "asleep, and so not checked"},
	notProbed:           {State: Unchecked, Message: "not checked before the timeout", Fix: "raise --timeout"},
	gatewayDown:         {State: Unchecked, Message: "not checked, because KubeVela's cluster gateway is down", Fix: "fix the gateway first"},
	notAllowed:          {State: Unchecked, Message: "you may not get clustergateways/proxy", Fix: fixRights},
	credentialsRejected: {State: Fault, Message: "credentials refused", Fix: fixRejoin},
	noResponse:          {State: Fault, Message: "no answer in " + gateway.Timeout.String(), Fix: fixNetwork},
	connectionRefused:   {State: Fault, Message: "connection refused", Fix: fixNetwork},
	unresolved:          {State: Fault, Message: "the endpoint's name does not resolve", Fix: "publish the name in DNS, or join the cluster again at another"},
	untrusted:           {State: Fault, Message: "the server's certificate is not trusted", Fix: "with the cluster's current CA, " + fixRejoin},
	failing:             {State: Fault, Message: "requests fail", Fix: "see the error with kubectl get --raw " + gatewayPath + "/clustergateways/CLUSTER/proxy/api"},
}

// checkClusters returns one finding for the healthy clusters, and one for each problem with all the
// clusters that have it.
func checkClusters(f fleetFacts, now time.Time) []Finding {
	if f.listErr != nil {
		return []Finding{readFailure(f.listErr, "list Secrets in "+velaNamespace+", or clustergateways")}
	}
	var (
		expired, expiring []string
		soonest           time.Time
		byReachability    = map[reachability][]string{}
	)
	for _, c := range f.clusters {
		if c.expires != nil && !c.expires.After(now) {
			expired = append(expired, c.name)
			if c.reachability == credentialsRejected || c.reachability == reachable {
				continue
			}
		} else if c.expires != nil && c.expires.Sub(now) <= kubeconfig.ExpiryNotice {
			if expiring = append(expiring, c.name); soonest.IsZero() || c.expires.Time.Before(soonest) {
				soonest = c.expires.Time
			}
		}
		byReachability[c.reachability] = append(byReachability[c.reachability], c.name)
	}

	var findings []Finding
	add := func(finding Finding, clusters []string) {
		if len(clusters) > 0 {
			findings = append(findings, finding.listingClusters(clusters))
		}
	}
	if len(f.clusters) == 0 {
		findings = append(findings, newFinding(OK, "none is registered"))
	} else if n := len(byReachability[reachable]); n > 0 {
		findings = append(findings, newFinding(OK, "%d of %d are reachable, and accept their credentials", n, len(f.clusters)))
	}
	delete(byReachability, reachable)
	for _, r := range slices.Sorted(maps.Keys(byReachability)) {
		add(reachabilityFindings[r], byReachability[r])
	}
	add(newFinding(Fault, "credentials expired").withFix(fixRejoin), expired)
	add(newFinding(Warning, "credentials expire soon, the first on %s", soonest.UTC().Format(time.DateOnly)).withFix(fixRejoin), expiring)
	if f.secretsErr != nil {
		findings = append(findings, readFailure(f.secretsErr, "list Secrets in "+velaNamespace+", which show when credentials expire"))
	}
	return findings
}

// checkJoins reports the registrations that failed to write a cluster's Secret, for the first time or with
// new credentials.
func checkJoins(f fact[[]v1alpha1.ClusterRegistration]) Finding {
	switch {
	case f.notFound():
		return newFinding(Unchecked, "the hub does not serve ClusterRegistrations").withFix("fix the CRDs first")
	case f.err != nil:
		return readFailure(f.err, "list ClusterRegistrations")
	}
	var failed []string
	for _, r := range f.value {
		if r.Status.AtProvider.Failed {
			failed = append(failed, r.Name)
		}
	}
	if len(failed) == 0 {
		return newFinding(OK, "none has failed")
	}
	return newFinding(Fault, "failed: %s", input.AbbreviateList(failed)).withFix("kubectl get clusterregistrations says why, and how to retry").forClusters(failed)
}
