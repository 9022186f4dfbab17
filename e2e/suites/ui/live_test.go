package ui

import (
	"os"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

func TestALiveUpdateKeepsTheFocusAndWhatWasTyped(t *testing.T) {
	a := newApplication(t, "live")
	p := open(t, operator, "/")
	p.press("/" + a.key.Name)
	p.has(".empty")
	evaluate[bool](p, `() => { document.activeElement.setSelectionRange(1, 3); return window.notReloaded = true }`)

	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	p.has(row(a.key) + "[data-state=awaitingApproval]")
	p.hasFocusOn("#search")
	p.holds(`window.notReloaded && document.activeElement.selectionStart === 1 && document.activeElement.selectionEnd === 3`)
	if typed := evaluate[string](p, `() => document.activeElement.value`); typed != a.key.Name {
		t.Errorf("the search box has %q, want %q", typed, a.key.Name)
	}

	link := row(a.key) + " th a"
	p.tabTo(link)
	a.Do("flotilla", "approve", a.key.Name, "--set=staging")
	p.has(row(a.key) + "[data-state=healthy]")
	p.hasFocusOn(link)
}

// A browser opens only six HTTP connections to a host.
func TestElevenTabsAllFollowAChange(t *testing.T) {
	a := newApplication(t, "tabs")
	a.deploy()
	var pages []*page
	for range 11 {
		pages = append(pages, open(t, operator, a.path()))
	}
	a.deploy()
	for _, p := range pages {
		p.has("#revision", a.revisionName())
		p.showsState("healthy")
	}
}

// ownView returns a view that no other test uses.
func (a *application) ownView() *webview.View {
	a.Helper()
	view, err := webview.Serve(a.Context(), a.User.Lab, webview.Options{As: webview.Operator, Stderr: os.Stderr})
	a.Must(err)
	return view
}

func TestTheHubIsLostAndComesBack(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*proxyfleet.Proxy){"closes": (*proxyfleet.Proxy).Disconnect, "hangs": (*proxyfleet.Proxy).Hang} {
		t.Run(name, func(t *testing.T) {
			a := newApplication(t, name)
			a.deploy()
			view := a.ownView()
			p := open(t, view, a.path())
			p.has(offer(v1alpha1.ActionRestart))
			p.lacks("#hub-lost")

			lose(view.Hub)
			p.has("#hub-lost")
			p.has("#revision", a.revisionName())
			p.lacks("#actions a[data-action]")
			a.deploy()

			view.Hub.Restore()
			p.lacks("#hub-lost")
			p.has("#revision", a.revisionName())
			p.has(offer(v1alpha1.ActionRestart))
		})
	}
}

func TestAPageSaysThatTheCommandHasEnded(t *testing.T) {
	a := newApplication(t, "ended")
	view := a.ownView()
	p := open(t, view, "/")
	p.expectsErrors = true // Its WebSocket cannot connect again.
	a.Must(view.Close())
	p.has("#server-lost", "flotilla ui")
}
