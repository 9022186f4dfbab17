package rollout

import (
	"cmp"
	"context"
	"errors"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// access is the identity and the limits with which an Application's clusters are accessed.
type access struct {
	delivery.Target
	// denied is why the clusters cannot be accessed, or nil.
	denied error
	// finalizerErr is why the Application's finalizer could not be added, or nil. Nothing new is deployed without it.
	finalizerErr error
}

// deployError returns why nothing new may be deployed, or nil.
func (a access) deployError() error { return cmp.Or(a.denied, a.finalizerErr) }

func (r *Reconciler) accessFor(ctx context.Context, app *v1beta1.Application) (access, error) {
	core, err := kubevela.ReadCore(ctx, r.cache)
	if err != nil {
		return access{}, err
	}
	a := access{Target: delivery.Target{
		Application: client.ObjectKeyFromObject(app), ServiceAccount: app.Annotations[oam.AnnotationApplicationServiceAccountName],
		Limits: core.Limits, ApplyOnce: core.ApplyOnce,
	}}
	a.Identity, a.denied = core.AllowedIdentity(app, r.options.ImpersonateUsers)
	return a, nil
}

// hubReaderAs returns a reader of the hub that has an Application's rights.
func (r *Reconciler) hubReaderAs(a access) (client.Reader, error) {
	if a.denied != nil {
		return nil, a.denied
	}
	hub, err := r.hubClientAs(a.Identity)
	return limitedReader{hub, a}, err
}

func (r *Reconciler) hubClientAs(identity kubevela.Identity) (client.Client, error) {
	return client.New(r.gateway.ConfigAs(fleet.Hub, identity), client.Options{Scheme: r.hub.Scheme(), Mapper: r.hub.RESTMapper()})
}

// A limitedReader gets objects only from the namespaces that vela-core allows an Application.
type limitedReader struct {
	client.Reader
	access access
}

func (l limitedReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if err := l.access.Limits.AdmitNamespace(v1alpha1.ObjectReference{Namespace: key.Namespace}, l.access.Application.Namespace); err != nil {
		return err
	}
	return l.Reader.Get(ctx, key, into, options...)
}

var errNotAllowed = errors.New("the Application is not allowed to read it")
