// Package browser drives headless Chromium, for the tests and the benchmark of the web view.
package browser

import (
	"context"
	"fmt"

	"github.com/chromedp/chromedp"

	"github.com/flotilla-oam/flotilla/e2e/programs"
)

// A Browser is one Chromium with an empty profile.
type Browser struct {
	ctx context.Context
	// Close ends it and deletes its profile.
	Close func()
}

// Start starts Chromium. As root, chromedp turns its sandbox off, because it would not start otherwise.
func Start(ctx context.Context) (*Browser, error) {
	path, err := programs.Chromium()
	if err != nil {
		return nil, err
	}
	ctx, stop := chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("hide-scrollbars", true), chromedp.Flag("force-prefers-reduced-motion", true),
	))
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, fmt.Errorf("cannot start %s: %w", path, err)
	}
	return &Browser{ctx, stop}, nil
}
