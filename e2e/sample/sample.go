// Package sample gives a hub-only lab 50 clusters, and Applications in each state that the web view shows.
//
// Flotilla's controller brings each Application to its state, and nothing here writes its status. The clusters
// are proxies to one API server, on which packages fakeknative and fakepods play the workloads. Package fakepreviews
// plays the controller of the previews.
package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flotilla-oam/flotilla/e2e/lab/fakeknative"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakepods"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakepreviews"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	// limit is the timeout of each wait.
	limit = 3 * time.Minute
	// driftInterval is how often the drift is repeated. Flotilla repairs it, and that needs attention for only an hour.
	driftInterval = 5 * time.Minute
)

type sample struct {
	*user.User
	// proxies are by cluster.
	proxies map[string]*proxyfleet.Proxy
}

// Run sets the sample up, and then keeps its clusters running until the context ends.
func Run(ctx context.Context, u *user.User, out io.Writer) error {
	if !u.HubOnly || u.Members != Lab.Members {
		return errors.New("the sample needs a lab from lab up --hub-only --members 1")
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &sample{User: u, proxies: map[string]*proxyfleet.Proxy{}}
	if err := s.setUp(ctx, fail, out); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err := os.WriteFile(readyFile(u.Lab), nil, 0o600); err != nil {
		return err
	}
	defer func() { _ = os.Remove(readyFile(u.Lab)) }()
	_, _ = fmt.Fprintln(out, ready)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(driftInterval):
			// It fails if someone has deleted the Application, which must not end the clusters.
			if err := s.editByHand(ctx); err != nil {
				fmt.Fprintln(os.Stderr, err)
			}
		}
	}
}

func (s *sample) setUp(ctx context.Context, fail context.CancelCauseFunc, out io.Writer) error {
	began := time.Now()
	report := func(what, state string) {
		_, _ = fmt.Fprintf(out, "  %-24s %-22s after %3.0fs\n", what, state, time.Since(began).Seconds())
	}
	knative, err := fakeknative.Start(ctx, s.User, fail)
	if err != nil {
		return err
	}
	member := knative.Members[0]
	go func() { fail(fakepods.RunDeployments(ctx, member)) }()
	if err := s.joinClusters(ctx, member); err != nil {
		return err
	}
	report(fmt.Sprint(len(s.proxies), " clusters"), "joined")
	go fakepreviews.Run(ctx, s.Hub)
	if err := s.createPreviews(ctx); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, story := range stories {
		group.Go(func() error {
			if err := s.play(ctx, member, story); err != nil {
				return fmt.Errorf("%s is not %s: %w", story.application, story.state, err)
			}
			report(story.application.String(), story.state)
			return nil
		})
	}
	return group.Wait()
}
