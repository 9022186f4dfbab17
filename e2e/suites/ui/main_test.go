// Package ui tests the web view in headless Chromium, against a real hub that has the sample.
package ui

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/browser"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

// limit is the timeout of each wait. The tests' own Applications are on at most six clusters.
const limit = 30 * time.Second

var screenshots = flag.String("screenshots", "", "absolute path of a folder for screenshots of every page")

// The tests share one browser, and one view for each user.
var (
	chromium                           *browser.Browser
	admin, operator, viewer, previewer *webview.View
)

func TestMain(m *testing.M) {
	flag.Parse()
	options := sample.Lab
	options.Browser = true
	os.Exit(lab.Within(options, func() int {
		status, err := run(m)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return status
	}))
}

func run(m *testing.M) (status int, err error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	l, err := lab.Default()
	if err != nil {
		return 0, err
	}
	if chromium, err = browser.Start(ctx); err != nil {
		return 0, err
	}
	defer chromium.Close()
	if err := sample.Start(ctx, l, os.Stderr); err != nil {
		return 0, err
	}
	for as, view := range map[string]**webview.View{webview.Admin: &admin, webview.Operator: &operator, webview.Viewer: &viewer, webview.Previewer: &previewer} {
		if *view, err = webview.Serve(ctx, l, webview.Options{As: as, Stderr: os.Stderr}); err != nil {
			return 0, err
		}
	}
	return m.Run(), nil
}
