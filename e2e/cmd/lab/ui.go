package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

func newUI(l lab.Lab) *cobra.Command {
	var withSample bool
	o := webview.Options{Stderr: os.Stderr}
	cmd := action("ui", "Serve the web view of the lab on this machine's loopback, until Ctrl-C", func(ctx context.Context) error {
		if err := webview.CheckUser(o.As); err != nil {
			return err
		}
		if !withSample {
			return serveView(ctx, l, o)
		}
		return lab.WithNew(ctx, sample.Lab, func(l lab.Lab) error {
			err := sample.Start(ctx, l, os.Stderr)
			if err == nil {
				fmt.Fprintf(os.Stderr, "To run commands in this lab: FLOTILLA_LAB=%s %s exec -- flotilla list -A\n", l.Dir, os.Args[0])
				err = serveView(ctx, l, o)
			}
			if ctx.Err() != nil {
				return nil // Ctrl-C is no failure, so it leaves no logs behind.
			}
			return err
		})
	})
	cmd.Flags().BoolVar(&withSample, "sample", false, "start a hub-only lab of its own, with 50 clusters and Applications in each state")
	cmd.Flags().StringVar(&o.As, "as", webview.Admin, "whose rights the view has: "+strings.Join(webview.Users, ", "))
	cmd.Flags().IntVar(&o.Port, "port", 0, "port to listen on (default: a free one)")
	return cmd
}

func serveView(ctx context.Context, l lab.Lab, o webview.Options) error {
	view, err := webview.Serve(ctx, l, o)
	if err != nil {
		return err
	}
	fmt.Println(view.Link)
	return view.Wait()
}
