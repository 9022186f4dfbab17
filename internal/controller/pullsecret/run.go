package pullsecret

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// repairInterval is the longest time that a deleted or edited copy stays unrepaired. Only the source is watched.
const repairInterval = time.Minute

// Run keeps the copies up to date until the context ends. Its readiness check passes while all of them are current.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{
			o.Source.Namespace: {FieldSelector: fields.OneTermEqualSelector("metadata.name", o.Source.Name)},
		}},
		HealthProbeBindAddress: o.HealthAddress,
		Metrics:                metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return fmt.Errorf("cannot reach the hub: %w", err)
	}
	hub, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	c := &copier{Options: o, source: mgr.GetClient(), hub: hub}
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](time.Second, repairInterval)
	if err := errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("pull-secret").For(&corev1.Secret{}).WithOptions(controller.Options{RateLimiter: retries}).Complete(c),
		mgr.AddReadyzCheck("copies", c.ready),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type copier struct {
	Options
	source  client.Reader
	hub     kubernetes.Interface
	current atomic.Bool
}

func (c *copier) ready(*http.Request) error {
	if !c.current.Load() {
		return errors.New("the copies of the pull Secret are not current")
	}
	return nil
}

func (c *copier) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	err := c.applyCopies(ctx)
	c.current.Store(err == nil)
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: repairInterval}, nil
}

// applyCopies writes the copies. It deletes none, so that the old copies keep working while the source is being replaced.
func (c *copier) applyCopies(ctx context.Context) error {
	var source corev1.Secret
	if err := c.source.Get(ctx, c.Source, &source); apierrors.IsNotFound(err) {
		return fmt.Errorf("the Secret %s does not exist; %s", c.Source, c.howToCreate())
	} else if err != nil {
		return err
	}
	secrets, err := c.secretsFrom(&source)
	errs := []error{err}
	for _, secret := range secrets {
		if _, err := c.hub.CoreV1().Secrets(*secret.Namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "flotilla", Force: true}); err != nil {
			errs = append(errs, fmt.Errorf("cannot write the Secret %s/%s: %w", *secret.Namespace, *secret.Name, err))
		}
	}
	return errors.Join(errs...)
}
