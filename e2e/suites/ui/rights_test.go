package ui

import (
	"net/http"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

func TestAViewerSeesTheFleet(t *testing.T) {
	p := open(t, viewer, "/")
	p.has("#user", webview.Viewer)
	expectSampleStates(p)
	p.visit("/clusters/" + sample.DriftedCluster)
	p.has("#labels", "ap-northeast")
	p.has("#drift", "logLevel")

	p.visit(rolloutPath(sample.RolledBack))
	p.has("#cause", "no such host")
	p.has("[data-part=logs] .problem", "clustergateways")
}

func TestAViewerCannotAct(t *testing.T) {
	t.Parallel()
	p := open(t, viewer, rolloutPath(sample.AwaitingApproval))
	p.has("#actions button[data-action=approve]:disabled")
	p.has("#actions .denied", "approve", "rolloutrequests")
	p.lacks("#actions a[data-action]")

	p.visit(rolloutPath(sample.AwaitingApproval) + "/approve")
	p.has("#confirm:disabled")
	p.has(".denied", "approve", "rolloutrequests")
	expectRefusal(t, "by a viewer", p.confirmation().post(t), http.StatusForbidden)
	expectNothingAccepted(suite.New(t, limit), sample.AwaitingApproval)
}
