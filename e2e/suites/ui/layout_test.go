package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/browser"
	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

var windows = map[string]browser.Window{
	"wide-light":   browser.Wide,
	"wide-dark":    {Width: browser.Wide.Width, Height: browser.Wide.Height, Scheme: "dark"},
	"narrow-light": {Width: 375, Height: 800, Scheme: "light"},
	"narrow-dark":  {Width: 375, Height: 800, Scheme: "dark"},
}

// scheme tells light from dark by the colour of the text. A canvas turns any notation into numbers.
const scheme = `() => {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d");
	canvas.fillStyle = getComputedStyle(document.body).color;
	canvas.fillRect(0, 0, 1, 1);
	return canvas.getImageData(0, 0, 1, 1).data[1] > 128 ? "dark" : "light";
}`

const layoutProblems = `() => {
	const root = document.documentElement, problems = [];
	if (root.scrollWidth > root.clientWidth) problems.push("it scrolls sideways by " + (root.scrollWidth - root.clientWidth) + "px");
	if (document.querySelectorAll("h1").length !== 1) problems.push("it does not have one h1");
	for (const state of document.querySelectorAll(".state")) {
		if (!state.querySelector("svg") || !state.textContent.trim()) problems.push("a state lacks its icon or word: " + state.outerHTML);
	}
	return problems;
}`

// This test is not parallel, so that its screenshots have only the sample.
func TestEveryPageFitsEveryWindow(t *testing.T) {
	for _, c := range []struct {
		name string
		view *webview.View
		path string
	}{
		{"fleet", admin, "/"},
		{"fleet-no-match", admin, "/?q=nothing"},
		{"rollout-under-way", admin, rolloutPath(sample.UnderWay)},
		{"rollout-awaiting-approval", admin, rolloutPath(sample.AwaitingApproval)},
		{"rollout-rolled-back", admin, rolloutPath(sample.RolledBack)},
		{"rollout-unreachable", admin, rolloutPath(sample.Unreachable)},
		{"rollout-as-viewer", viewer, rolloutPath(sample.AwaitingApproval)},
		{"action-approve", admin, rolloutPath(sample.AwaitingApproval) + "/approve"},
		{"action-rollback", admin, rolloutPath(sample.Healthy) + "/rollback"},
		{"clusters", admin, "/clusters"},
		{"cluster", admin, "/clusters/" + sample.DriftedCluster},
		{"previews", admin, "/previews"},
		{"previews-as-viewer", viewer, "/previews"},
		{"previews-as-previewer", previewer, "/"},
		{"preview-extend", previewer, "/previews/" + sample.ReadyPreview.String() + "/extend"},
		{"preview-delete", previewer, "/previews/" + sample.ReadyPreview.String() + "/delete"},
		{"not-found", admin, "/applications/shop/nothing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := open(t, c.view, c.path)
			p.settles()
			for name, window := range windows {
				p.must(p.tab.Resize(window))
				p.holds(fmt.Sprintf("innerWidth === %d && (%s)() === %q", window.Width, scheme, window.Scheme))
				for _, problem := range evaluate[[]string](p, layoutProblems) {
					t.Errorf("%s: %s", name, problem)
				}
				if *screenshots != "" {
					p.saveScreenshot(filepath.Join(*screenshots, c.name+"-"+name+".png"))
				}
			}
		})
	}
}

func (p *page) saveScreenshot(path string) {
	p.t.Helper()
	picture, err := p.tab.Screenshot()
	p.must(err)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, picture, 0o644))
}
