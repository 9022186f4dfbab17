package rollout

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A valuesWatch polls for an edit to any valuesFrom that a revision uses. KubeVela watches only those in the
// components' own properties, and not those that a policy adds.
type valuesWatch struct {
	stop   context.CancelFunc
	edited atomic.Bool
	// staleRun is the ID of the workflow run that was current when the edit was found.
	staleRun string
}

// watchValues makes KubeVela run the workflow again when a valuesFrom of the latest revision has been edited.
func (r *Reconciler) watchValues(ctx context.Context, app *v1beta1.Application, state *appState) error {
	// With a publishVersion annotation, nothing may be deployed until the annotation changes.
	watching := app.DeletionTimestamp == nil && !metav1.HasAnnotation(app.ObjectMeta, oam.AnnotationPublishVersion)
	state.plans.eachCharts(func(c *revisionCharts) {
		if !watching || c != state.plans.newest.charts {
			c.stopWatch()
		}
	})
	if !watching {
		return nil
	}
	c, run := state.plans.newest.charts, kubevela.WorkflowRunID(app)
	switch {
	case c == nil || c.sources == nil || len(c.sources.Texts) == 0:
	case c.watch == nil:
		c.startWatch(ctx, r.checkInterval(app, 0))
	case c.watch.edited.Load() && run != "" && app.Status.ObservedGeneration == app.Generation:
		c.watch.staleRun = run
		return kubevela.PatchStatus(ctx, r.hub, app, kubevela.RestartWorkflow)
	}
	return nil
}

func (c *revisionCharts) startWatch(ctx context.Context, interval time.Duration) {
	w, sources := &valuesWatch{}, c.sources
	ctx, w.stop = context.WithCancel(ctx)
	c.watch = w
	isEdited := func(ctx context.Context) (bool, error) {
		as := c.state.access.Load()
		if as == nil {
			return false, nil
		}
		hub, err := c.hubReaderAs(*as)
		return err == nil && sources.Edited(ctx, hub, c.uses), nil
	}
	go func() {
		if wait.PollUntilContextCancel(ctx, interval, false, isEdited) == nil {
			w.edited.Store(true)
			c.workers.notify(c.state.key)
		}
	}()
}

func (c *revisionCharts) stopWatch() {
	if c.watch != nil {
		c.watch.stop()
		c.watch = nil
	}
}

// hasNewValues reports whether a new workflow run has begun for an edited valuesFrom. Using the new values
// earlier would bypass the workflow's suspend steps. Using them later would let the new run's steps succeed
// on the status of the old run.
func (c *revisionCharts) hasNewValues(app *v1beta1.Application) bool {
	if fingerprint := kubevela.ValuesFingerprint(app); fingerprint != "" && fingerprint != c.fingerprint {
		return true
	}
	return c.watch != nil && c.watch.staleRun != "" && kubevela.WorkflowRunID(app) != c.watch.staleRun
}
