package rights

import (
	"fmt"
	"testing"
)

func TestOnlyTheAdministratorWritesOrBypassesAWindow(t *testing.T) {
	const (
		bypass, promote = "action: bypass, reason: outage", "action: promote, full: true"
		window          = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: DeploymentWindow, metadata: {name: freeze},
  spec: {clusterSets: [unused], deny: [{from: 2020-01-01}]}}`
	)
	f := newFixture(t)
	request := func(who, action string) error {
		return f.ApplyAs(who, fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: RolloutRequest, metadata: {name: hurry},
  spec: {application: hurried, revision: hurried-v1, user: %s, %s}}`, who, action), "--dry-run=server")
	}
	f.Must(f.ApplyAs(Administrator, window, "--dry-run=server"))
	f.Must(refusal(f.ApplyAs(Tenant, window, "--dry-run=server"), "forbidden", "deploymentwindows"))

	f.Must(request(Administrator, bypass))
	f.Must(request(Tenant, promote))
	f.Must(refusal(request(Tenant, bypass), "tenant may not bypass", "flotilla-fleet-administrator"))

	// The right to create requests gives no action.
	const requester = "requester"
	f.Do("kubectl", "create", "role", requester, "--verb=get,create", "--resource=rolloutrequests.flotilla.oam.dev")
	f.Do("kubectl", "create", "rolebinding", requester, "--role="+requester, "--user="+requester)
	f.Eventually(func() error { return refusal(request(requester, promote), "requester may not promote") })
	f.Must(refusal(request(requester, bypass), "requester may not bypass"))
}

func TestAMetricSourceNeedsTheRightToReadItsSecret(t *testing.T) {
	const ours, other = "https://prometheus.example.com", "https://other.example.com"
	source := func(address, namespaces, secretNamespace string) string {
		return fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: MetricSource, metadata: {name: central},
  spec: {address: %q, namespaces: [%s], secretRef: {namespace: %s, name: prometheus}}}`, address, namespaces, secretNamespace)
	}
	f := newFixture(t)
	try := func(manifest string) error { return f.ApplyAs(Administrator, manifest, "--dry-run=server") }
	const unreadable = "may not get the Secret vela-system/prometheus"

	f.Must(try(source(ours, "shop", "default")))
	f.Must(refusal(try(source(ours, "shop", "vela-system")), unreadable))
	f.Must(refusal(f.ApplyAs(Tenant, source(ours, "shop", "default"), "--dry-run=server"), "forbidden", "metricsources"))

	// An edit needs the right only if it sends the credentials elsewhere, or lets more namespaces use them.
	f.Apply(source(ours, "shop, blog", "vela-system"))
	f.Must(try(source(ours, "shop", "vela-system")))
	f.Must(refusal(try(source(other, "shop, blog", "vela-system")), unreadable))
	f.Must(refusal(try(source(ours, "shop, blog, wiki", "vela-system")), unreadable))
	f.Do("kubectl", "delete", "metricsource", "central", "--as="+Administrator)
}
