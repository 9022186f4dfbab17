package ui

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/sample"
)

func needsAttention(app client.ObjectKey) string {
	return fmt.Sprintf("#attention li[data-application=%q]", app)
}

// expectSampleStates is not for parallel tests, whose Applications would push the sample's out of the visible items.
func expectSampleStates(p *page) {
	p.t.Helper()
	for app, state := range map[client.ObjectKey]string{
		sample.Healthy: "healthy", sample.UnderWay: "progressing", sample.AwaitingApproval: "awaitingApproval",
		sample.RolledBack: "rolledBack", sample.Unreachable: "unreachable",
	} {
		p.has(fmt.Sprintf("%s[data-state=%s]", row(app), state))
	}
	p.has(needsAttention(sample.AwaitingApproval), "prod-eu")
	p.has(needsAttention(sample.RolledBack))
	p.has(needsAttention(sample.Drifted), sample.DriftedCluster)
	p.has("#attention", sample.UnreachableCluster, sample.ExpiringCluster)
	p.lacks(needsAttention(sample.Healthy))
}

func TestTheFleetPage(t *testing.T) {
	p := open(t, admin, "/")
	expectSampleStates(p)
	p.holds(`document.querySelector("#attention").getBoundingClientRect().top < document.querySelector("#grid").getBoundingClientRect().top`)
	p.has(row(sample.AwaitingApproval)+" td[data-set=staging]", "1.20.0")
	p.has(row(sample.AwaitingApproval)+" td[data-set=prod-us]", "1.19.3")
	p.click(row(sample.Healthy) + " th a")
	p.arrivesAt("rollout")
	p.has("h1", sample.Healthy.Name)
}

func TestSearchAndFiltersAreInTheURL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		choose        func(*page)
		value         string
		shown, hidden client.ObjectKey
	}{
		"q":         {func(p *page) { p.press("/billing") }, "billing", sample.RolledBack, sample.AwaitingApproval},
		"namespace": {func(p *page) { p.tabTo("select[name=namespace]"); p.press("sh") }, "shop", sample.Healthy, sample.RolledBack},
		"set":       {func(p *page) { p.tabTo("select[name=set]"); p.press("e") }, "edge", sample.Unreachable, sample.Healthy},
		"state":     {func(p *page) { p.click("a[data-filter-state=rolledBack]") }, "rolledBack", sample.RolledBack, sample.Healthy},
	} {
		t.Run(name, func(t *testing.T) {
			p := open(t, admin, "/")
			p.has(row(c.hidden))
			c.choose(p)
			p.hasParameter(name, c.value)
			p.lacks(row(c.hidden))
			p.has(row(c.shown))

			p.must(p.tab.Open(evaluate[string](p, `() => location.href`)))
			p.has(row(c.shown))
			p.lacks(row(c.hidden))
		})
	}
}

func TestTheRolloutPageOfARolloutUnderWay(t *testing.T) {
	t.Parallel()
	p := open(t, admin, rolloutPath(sample.UnderWay))
	p.has("#revision", "storefront-v2")
	p.holds(`["staging", "prod-eu", "prod-us"].map(wave => document.querySelector("[data-wave=" + wave + "]").getBoundingClientRect().left)
		.every((left, i, all) => i === 0 || all[i - 1] < left)`)
	p.has("[data-wave=staging] [data-cluster=staging-1][data-state=healthy]")
	p.has("[data-wave=prod-us] [data-cluster=prod-us-01][data-state=waiting]")

	p.click("#waves a[data-cluster=prod-eu-02]")
	p.hasParameter("cluster", "prod-eu-02")
	p.has("#cluster", "prod-eu-02")
	p.has("#cluster .traffic", "50%")
	p.has("[data-check=health]", "status 200")
	p.has("[data-check=requests]", "250")
	p.has("[data-check=requests] svg.plot")
	p.has("[data-part=logs] pre", "starting registry.example.com/storefront:4.12.0")
	p.has("[data-part=diff]", "storefront:4.11.2", "storefront:4.12.0")
	p.has("#history [data-revision=storefront-v1]", "Completed")
	p.has("#history [data-revision=storefront-v2]", "admin")
}

func TestTheRolloutPageOfAFailure(t *testing.T) {
	t.Parallel()
	p := open(t, admin, rolloutPath(sample.RolledBack))
	p.showsState("rolledBack")
	p.has("#summary", "billing-v1")
	p.has("#cause", "crash loop", "lookup postgres-eu: no such host")
	p.holds(`/\nINFO starting .*\nINFO connecting .*\nFATAL lookup /.test(document.querySelector("#cause pre").innerText)`)
	p.has("[data-part=diff]", "postgres-eu")
}

func TestTheClusterPages(t *testing.T) {
	t.Parallel()
	p := open(t, admin, "/clusters?set=prod-ap")
	p.holds(`document.querySelectorAll("#clusters tr[data-cluster]").length === 6`)
	p.click(fmt.Sprintf("#clusters tr[data-cluster=%s] a", sample.DriftedCluster))
	p.arrivesAt("cluster")
	p.has("#sets", "prod-ap")
	p.has("#labels", "region", "ap-northeast")
	p.has("#addons", "knative-serving")
	p.has(fmt.Sprintf("#applications [data-application=%q]", sample.Drifted), "0.9.6")
	p.has("#drift", "logLevel", "kubectl")

	p.visit("/clusters/" + sample.ExpiringCluster + "?application=" + sample.Healthy.String())
	p.has("#credentials", "days")
	p.has("[data-part=workloads]", "http://catalog."+sample.ExpiringCluster+".svc:8080")
	p.has("[data-part=logs]", "listening on :8080")
	p.has("[data-part=fields]", "per-region", "us-east")

	p.visit("/clusters/" + sample.UnreachableCluster)
	p.has("main [data-state=unreachable]")
	p.has("[data-part=logs] .problem")
}

func TestEmptyAndMissingPagesSayWhatToDo(t *testing.T) {
	t.Parallel()
	p := open(t, admin, "/?q=nothing")
	p.click(".empty a")
	p.has(row(sample.Healthy))
	for _, path := range []string{"/applications/shop/nothing", "/clusters/nothing"} {
		p.visit(path)
		p.has("main[data-page=error]", "nothing")
		p.has("main a")
	}
}
