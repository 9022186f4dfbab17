package ui

import (
	"fmt"
	"net/url"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/browser"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

// A page is a tab of a test's. It ends the test at the first error, and prints what the tab shows.
type page struct {
	t    *testing.T
	tab  *browser.Tab
	view *webview.View
	// expectsErrors is for a test that causes errors in the console.
	expectsErrors bool
}

// open shows a path in a new tab. The test fails if that tab ever has an error in its console, or sends a request to
// another origin.
func open(t *testing.T, view *webview.View, path string) *page {
	t.Helper()
	p := newTab(t, view)
	p.visit(path)
	return p
}

func newTab(t *testing.T, view *webview.View) *page {
	t.Helper()
	tab, err := chromium.NewTab(limit)
	if err != nil {
		t.Fatal(err)
	}
	p := &page{t: t, tab: tab, view: view}
	t.Cleanup(func() {
		defer tab.Close()
		if errors := tab.Errors(); len(errors) > 0 && !p.expectsErrors {
			t.Errorf("the console has errors: %q", errors)
		}
		for _, request := range tab.Requests() {
			if to, err := url.Parse(request); err != nil || to.Scheme != "data" && to.Host != view.Link.Host {
				t.Errorf("the page sent a request to %s", request)
			}
		}
	})
	return p
}

func rolloutPath(app client.ObjectKey) string { return "/applications/" + app.String() }

// row selects an Application in the fleet's grid.
func row(app client.ObjectKey) string { return fmt.Sprintf("#grid tr[data-application=%q]", app) }

func (p *page) must(err error) {
	p.t.Helper()
	if err != nil {
		const shown = 3000
		text := p.tab.Text()
		p.t.Fatalf("%v\nthe page is %s", err, text[:min(shown, len(text))])
	}
}

func (p *page) visit(path string) {
	p.t.Helper()
	p.must(p.tab.Open(p.view.URL(path)))
	p.has("html[data-live=live] main:not([data-page=loading])")
}

// arrivesAt waits for a kind of page to be loaded and live.
func (p *page) arrivesAt(kind string) {
	p.t.Helper()
	p.has(fmt.Sprintf("html[data-live=live] main[data-page=%s]", kind))
}

// has waits for a visible element whose text contains every fragment.
func (p *page) has(selector string, fragments ...string) {
	p.t.Helper()
	p.must(p.tab.AwaitText(selector, fragments...))
}

// lacks waits until no element matches.
func (p *page) lacks(selector string) {
	p.t.Helper()
	p.must(p.tab.Await(`selector => document.querySelector(selector) ? "there is " + document.querySelector(selector).outerHTML.slice(0, 300) : ""`, selector))
}

// settles waits for the slow parts.
func (p *page) settles() {
	p.t.Helper()
	p.lacks("[aria-busy=true]")
}

// holds waits until a JavaScript expression is true.
func (p *page) holds(expression string) {
	p.t.Helper()
	p.must(p.tab.Await(fmt.Sprintf(`text => (%s) ? "" : "this is false: " + text`, expression), expression))
}

func (p *page) hasParameter(name, value string) {
	p.t.Helper()
	p.holds(fmt.Sprintf("new URLSearchParams(location.search).get(%q) === %q", name, value))
}

func (p *page) hasFocusOn(selector string) {
	p.t.Helper()
	p.holds(fmt.Sprintf("document.activeElement.matches(%q)", selector))
}

func (p *page) click(selector string) {
	p.t.Helper()
	p.must(p.tab.Click(selector))
}

func (p *page) press(keys string) {
	p.t.Helper()
	p.must(p.tab.Press(keys))
}

func evaluate[T any](p *page, function string, args ...any) T {
	p.t.Helper()
	result, err := browser.Evaluate[T](p.tab, function, args...)
	p.must(err)
	return result
}
