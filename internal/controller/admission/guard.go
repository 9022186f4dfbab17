package admission

import (
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A guard refuses the edits and deletions that would lose a vCluster or its data.
type guard struct {
	// hub is uncached, because a deletion often comes immediately after the change that allows it.
	hub client.Reader
	// vclusters says whether the hub serves VClusterEnvironments.
	vclusters bool
}

// environments returns the VClusterEnvironments that have the labels and are not being deleted.
func (g guard) environments(ctx context.Context, labels client.MatchingLabels) ([]v1alpha1.VClusterEnvironment, error) {
	if !g.vclusters {
		return nil, nil
	}
	var list v1alpha1.VClusterEnvironmentList
	if err := g.hub.List(ctx, &list, labels); err != nil {
		return nil, fmt.Errorf("cannot list VClusterEnvironments: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(env v1alpha1.VClusterEnvironment) bool { return env.DeletionTimestamp != nil }), nil
}

func appliedBy(app *v1beta1.Application) client.MatchingLabels {
	return client.MatchingLabels{oam.LabelAppNamespace: app.Namespace, oam.LabelAppName: app.Name}
}

// checkUnused refuses the deletion of a vCluster that Applications use, except those that are deleted with it.
// Otherwise the teardown would wait for them, and delete the vCluster unexpectedly when the last one leaves.
func (g guard) checkUnused(ctx context.Context, cluster string, deletedWithIt func(user string) bool) error {
	records, err := fleet.ReadUsage(ctx, g.hub)
	if err != nil {
		return fmt.Errorf("cannot find who uses vCluster %s: %w", cluster, err)
	}
	if users := slices.DeleteFunc(records.Users(cluster, false), deletedWithIt); len(users) > 0 {
		return refuse("vCluster %s is in use by Application %s; first delete that, or remove its workloads from the cluster", cluster, input.AbbreviateList(users))
	}
	return nil
}

// isApplication returns a function that matches one Application by its NAMESPACE/NAME.
func isApplication(app client.ObjectKey) func(string) bool {
	return func(user string) bool { return user == app.String() }
}

// terminating reports whether a namespace is being deleted.
func (g guard) terminating(ctx context.Context, name string) (bool, error) {
	var namespace corev1.Namespace
	err := g.hub.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	return namespace.DeletionTimestamp != nil, err
}
