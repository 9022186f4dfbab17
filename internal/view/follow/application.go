package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// ErrNoApplication means that the hub has no Application with the given name.
var ErrNoApplication = errors.New("there is no Application")

// StatusTargets selects an Application and its rollouts.
func StatusTargets(name string) []Target {
	return []Target{
		ByName(v1beta1.ApplicationKindVersionKind, name),
		{v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterSetRollout), client.MatchingLabels{v1alpha1.LabelApplication: name}},
	}
}

// GetApplication returns an Application.
func GetApplication(ctx context.Context, hub client.Reader, key client.ObjectKey) (*v1beta1.Application, error) {
	var app v1beta1.Application
	switch err := hub.Get(ctx, key, &app); {
	case IsObjectNotFound(err):
		return nil, fmt.Errorf("%w %q in namespace %q", ErrNoApplication, key.Name, key.Namespace)
	case err != nil:
		return nil, fmt.Errorf("cannot read the Application: %w", err)
	}
	return &app, nil
}

// ReadApplication returns an Application and its rollouts. It reads the rollouts second, so that they are new
// enough to explain why the workflow failed.
func ReadApplication(ctx context.Context, hub client.Reader, key client.ObjectKey) (*v1beta1.Application, []v1alpha1.ClusterSetRollout, error) {
	app, err := GetApplication(ctx, hub, key)
	if err != nil {
		return nil, nil, err
	}
	var list v1alpha1.ClusterSetRolloutList
	if err := hub.List(ctx, &list, client.InNamespace(key.Namespace)); err != nil {
		return nil, nil, fmt.Errorf("cannot list the rollouts: %w", WithAddonHint(err))
	}
	return app, slices.DeleteFunc(list.Items, func(r v1alpha1.ClusterSetRollout) bool { return r.Spec.Application != key.Name }), nil
}

// IsObjectNotFound reports whether the API server says that an object does not exist. It is false for a plain 404
// from a proxy, or from a server that does not serve the kind yet.
func IsObjectNotFound(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// WithAddonHint adds a hint to a NotFound error from listing or creating one of Flotilla's kinds, which means that
// the CRD is missing.
func WithAddonHint(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; check that the addon flotilla is enabled on this hub", err)
	}
	return err
}
