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
	cureRejoin  = "renew the kubeconfig that its ClusterRegistration names or, if it has none, run vela cluster join again"
	cureNetwork = "see that its API server runs, and that the hub can reach the endpoint that flotilla cluster list shows"
)

// reachFindings lack only the clusters.
var reachFindings = map[reach]Finding{
	outOfTime:          {State: Unchecked, Message: "not asked in time", Cure: "raise --timeout"},
	noGateway:          {State: Unchecked, Message: "not asked, for want of the gateway", Cure: "mend the gateway first"},
	notAllowed:         {State: Unchecked, Message: "you may not get clustergateways/proxy", Cure: cureRights},
	refusesCredentials: {State: Fault, Message: "credentials refused", Cure: cureRejoin},
	silent:             {State: Fault, Message: "no answer in " + gateway.Timeout.String(), Cure: cureNetwork},
	refusesConnections: {State: Fault, Message: "connection refused", Cure: cureNetwork},
	unresolved:         {State: Fault, Message: "the endpoint's name does not resolve", Cure: "publish the name in DNS, or join the cluster again at another"},
	untrusted:          {State: Fault, Message: "the server's certificate is not trusted", Cure: "with the cluster's present CA, " + cureRejoin},
	failing:            {State: Fault, Message: "requests fail", Cure: "see the error with kubectl get --raw " + gatewayPath + "/clustergateways/CLUSTER/proxy/api"},
}

// judgeClusters gives one finding to all the clusters that have the same trouble, and one to the healthy.
func judgeClusters(f fleetFacts, now time.Time) []Finding {
	if f.unlisted != nil {
		return []Finding{unread(f.unlisted, "list Secrets in "+velaNamespace+", or clustergateways")}
	}
	var (
		expired, expiring []string
		soonest           time.Time
		byReach           = map[reach][]string{}
	)
	for _, c := range f.clusters {
		if c.expires != nil && !c.expires.After(now) {
			expired = append(expired, c.name)
			if c.reach == refusesCredentials || c.reach == answers {
				continue
			}
		} else if c.expires != nil && c.expires.Sub(now) <= kubeconfig.ExpiryNotice {
			if expiring = append(expiring, c.name); soonest.IsZero() || c.expires.Time.Before(soonest) {
				soonest = c.expires.Time
			}
		}
		byReach[c.reach] = append(byReach[c.reach], c.name)
	}

	var findings []Finding
	add := func(finding Finding, clusters []string) {
		if len(clusters) > 0 {
			findings = append(findings, finding.naming(clusters))
		}
	}
	if len(f.clusters) == 0 {
		findings = append(findings, found(OK, "none is registered"))
	} else if n := len(byReach[answers]); n > 0 {
		findings = append(findings, found(OK, "%d of %d answer, and accept their credentials", n, len(f.clusters)))
	}
	delete(byReach, answers)
	for _, r := range slices.Sorted(maps.Keys(byReach)) {
		add(reachFindings[r], byReach[r])
	}
	add(found(Fault, "credentials expired").curedBy(cureRejoin), expired)
	add(found(Warning, "credentials expire soon, the first on %s", soonest.UTC().Format(time.DateOnly)).curedBy(cureRejoin), expiring)
	if f.secrets != nil {
		findings = append(findings, unread(f.secrets, "list Secrets in "+velaNamespace+", which tell when credentials expire"))
	}
	return findings
}

// judgeJoins finds the clusters that never got as far as a Secret, or whose new credentials did not.
func judgeJoins(f fact[[]v1alpha1.ClusterRegistration]) Finding {
	switch {
	case f.absent():
		return found(Unchecked, "the hub does not serve ClusterRegistrations").curedBy("mend the CRDs first")
	case f.err != nil:
		return unread(f.err, "list ClusterRegistrations")
	}
	var failed []string
	for _, r := range f.value {
		if r.Status.AtProvider.Failed {
			failed = append(failed, r.Name)
		}
	}
	if len(failed) == 0 {
		return found(OK, "none has failed")
	}
	return found(Fault, "failed: %s", input.SomeNames(failed)).curedBy("kubectl get clusterregistrations says why, and how to retry").about(failed)
}
