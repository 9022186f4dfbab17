package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/gateway"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const (
	// concurrentActions is generous because a hung cluster holds one until it times out.
	concurrentActions = 32
	cachePoll         = 5 * time.Millisecond
	cachePatience     = 2 * time.Second
)

// act carries actions out, and returns by cluster why some could not be.
func (r *Reconciler) act(ctx context.Context, w world, actions map[string]action) map[string]error {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrentActions)
	refused := map[string]error{}
	for cluster, a := range actions {
		group.Go(func() error {
			err := r.actOn(ctx, w, cluster, a)
			if errors.Is(err, context.DeadlineExceeded) {
				r.prober.Doubt(cluster)
			}
			if err != nil {
				mu.Lock()
				defer mu.Unlock()
				refused[cluster] = err
			}
			return nil
		})
	}
	_ = group.Wait() // Errors are kept by cluster.
	return refused
}

func (r *Reconciler) actOn(ctx context.Context, w world, cluster string, a action) error {
	switch a.verb {
	case write:
		return r.writeChild(ctx, w, cluster, a)
	case remove:
		return client.IgnoreNotFound(r.hub.Delete(ctx, a.child))
	case tune:
		return r.tuneChild(ctx, w.parent, a.child)
	case unstick:
		return workflow.PatchStatus(ctx, r.hub, a.child, func(stuck *v1beta1.Application) { stuck.Status.Phase = common.ApplicationRunningWorkflow })
	case watch:
		return workflow.PatchStatus(ctx, r.hub, a.child, child.Watch)
	case look:
		// KubeVela keeps the health that it last saw of a cluster that has died.
		if err := gateway.Ping(ctx, r.config, cluster); err != nil {
			r.prober.Doubt(cluster)
			return nil
		}
		return workflow.PatchStatus(ctx, r.hub, a.child, child.AskForLook)
	case retry:
		return workflow.PatchStatus(ctx, r.hub, a.child, func(failed *v1beta1.Application) {
			failed.Status.WorkflowRestartScheduledAt = new(metav1.NewTime(w.now))
		})
	case nudge:
		r.nudgeKnative(ctx, a.child, cluster)
		return workflow.Wake(ctx, r.hub, a.child, "waiting for its workloads")
	}
	return nil
}

func (r *Reconciler) writeChild(ctx context.Context, w world, cluster string, a action) error {
	config, err := r.configFor(w.parent)
	if err != nil {
		return err
	}
	if err := ensureNamespaces(ctx, config, cluster, a.namespaces); err != nil {
		return err
	}
	if err := markDropped(ctx, config, cluster, child.DroppedKeys(w.children[cluster], a.child)); err != nil {
		return err
	}
	if err := handOver(ctx, config, cluster, w.parent.Name, a.child.Name, a.handovers); err != nil {
		return err
	}
	if err := r.put(ctx, config, a.child); err != nil {
		return err
	}
	// Were the next decision made from the child as it was, a rollback could think it untouched.
	_ = wait.PollUntilContextTimeout(ctx, cachePoll, cachePatience, true, func(ctx context.Context) (bool, error) {
		var cached v1beta1.Application
		err := r.cache.Get(ctx, client.ObjectKeyFromObject(a.child), &cached)
		return err == nil && cached.Generation >= a.child.Generation, nil
	})
	return nil
}

// tuneChild keeps a child's user. One from before KubeVela's authentication has none, and gets its parent's.
func (r *Reconciler) tuneChild(ctx context.Context, parent, tuned *v1beta1.Application) error {
	owner := tuned
	if parent != nil && tuned.Annotations[oam.AnnotationApplicationUsername] == "" {
		owner = parent
	}
	config, err := r.configFor(owner)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(r.put(ctx, config, tuned))
}

// put creates or updates a child.
func (r *Reconciler) put(ctx context.Context, config *rest.Config, app *v1beta1.Application) error {
	hub, err := client.New(config, client.Options{Scheme: r.hub.Scheme(), Mapper: r.hub.RESTMapper()})
	if err != nil {
		return err
	}
	if app.ResourceVersion == "" {
		err = hub.Create(ctx, app)
	} else {
		err = hub.Update(ctx, app)
	}
	if err == nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) && r.isChild(ctx, app) {
		return nil // A child that is newer than the cache brings its own event.
	}
	return fmt.Errorf("cannot write the child Application %s: %s", app.Name, child.Conceal(app, err.Error()))
}

// isChild reports whether it is a child that holds a child's name on the hub.
func (r *Reconciler) isChild(ctx context.Context, named *v1beta1.Application) bool {
	var existing v1beta1.Application
	err := r.live.Get(ctx, client.ObjectKeyFromObject(named), &existing)
	_, _, isChild := child.Identify(&existing)
	return err == nil && isChild
}

// configFor returns the configuration to act as an Application's user with. With
// KubeVela's authentication on, whoever writes a child becomes its user.
func (r *Reconciler) configFor(app *v1beta1.Application) (*rest.Config, error) {
	user := app.Annotations[oam.AnnotationApplicationUsername]
	if user == "" {
		return r.config, nil
	}
	if !r.options.Impersonate {
		return nil, errors.New("the Application runs as a user, whom Flotilla may not act as; enable the addon with impersonateUsers=true")
	}
	config := rest.CopyConfig(r.config)
	config.Impersonate.UserName = user
	config.Impersonate.Groups = strings.FieldsFunc(app.Annotations[oam.AnnotationApplicationGroup], func(r rune) bool { return r == ',' })
	return config, nil
}

func ensureNamespaces(ctx context.Context, hub *rest.Config, cluster string, names []string) error {
	member, err := gateway.Client(hub, cluster)
	if err != nil {
		return err
	}
	namespaces := member.CoreV1().Namespaces()
	for _, name := range names {
		_, err := namespaces.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsForbidden(err) {
			continue // A tenant need not see its namespace to deploy into it.
		}
		if apierrors.IsNotFound(err) {
			_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		}
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("cannot create namespace %s: %w", name, err)
		}
	}
	return nil
}
