package view

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A ClusterSource is a resource on the hub that has information about clusters.
type ClusterSource string

// The sources.
const (
	SourceEnvironments  ClusterSource = "vclusterenvironments"
	SourceRegistrations ClusterSource = "clusterregistrations"
	SourceSecrets       ClusterSource = "secrets"
	SourceSets          ClusterSource = "clustersets"
	SourceApplications  ClusterSource = "applications"
	SourceInventories   ClusterSource = "clusterinventories"
)

// Warning explains what the list of clusters is missing if the user may not list this source.
func (s ClusterSource) Warning() string {
	return map[ClusterSource]string{
		SourceEnvironments:  "A vCluster's stage is only that of its join: you may not list vclusterenvironments.",
		SourceRegistrations: "Add-ons and unfinished joins are not shown: you may not list clusterregistrations.",
		SourceSecrets:       "Clusters from vela cluster join are not shown: you may not list secrets in " + fleet.SecretNamespace + ".",
		SourceSets:          "Only sets that a label names are shown: you may not list clustersets.",
		SourceApplications:  "Users are not shown: you may not list applications. If you may in one namespace, name it with -n.",
		SourceInventories:   "Users that deploy with Flotilla are not shown: you may not list clusterinventories. If you may in one namespace, name it with -n.",
	}[s]
}

// ClusterRecords are the hub's objects that describe its clusters.
type ClusterRecords struct {
	Environments  v1alpha1.VClusterEnvironmentList
	Registrations v1alpha1.ClusterRegistrationList
	Secrets       corev1.SecretList
	// Published is the controller's copy of the joined clusters, for a caller that does not read their Secrets.
	Published []fleet.Cluster
	Sets      v1alpha1.ClusterSetList
	Usage     fleet.Usage
	// Unread are the sources that the caller may not list.
	Unread []ClusterSource
}

// ErrCannotListClusters means that the caller may not list any of the resources that describe clusters.
var ErrCannotListClusters = errors.New("you may not list clusters")

// ReadClusterRecords lists the environments, registrations and cluster Secrets. It skips those that the caller may
// not list, and records them in Unread.
func ReadClusterRecords(ctx context.Context, hub client.Reader) (*ClusterRecords, error) {
	r := &ClusterRecords{}
	if err := r.list(ctx, hub, SourceEnvironments, &r.Environments); err != nil {
		return nil, err
	}
	if err := r.list(ctx, hub, SourceRegistrations, &r.Registrations); err != nil {
		return nil, err
	}
	// If a cluster has no registration, only its Secret has its endpoint and the expiry of its credentials.
	if err := r.list(ctx, hub, SourceSecrets, &r.Secrets, client.InNamespace(fleet.SecretNamespace), client.HasLabels{fleet.LabelCredentialType}); err != nil {
		return nil, err
	}
	if r.isUnread(SourceRegistrations) && r.isUnread(SourceSecrets) && len(r.Environments.Items) == 0 {
		return nil, fmt.Errorf("%w; ask for the verb list on %s and %s in the API group %s",
			ErrCannotListClusters, SourceRegistrations, SourceEnvironments, v1alpha1.GroupVersion.Group)
	}
	return r, nil
}

// ReadSetsAndUsers adds the ClusterSets, and the Applications that use the clusters. It reads Applications in one
// namespace, or in all if namespace is empty.
func (r *ClusterRecords) ReadSetsAndUsers(ctx context.Context, hub client.Reader, namespace string) error {
	if err := r.list(ctx, hub, SourceSets, &r.Sets); err != nil {
		return err
	}
	if err := r.list(ctx, hub, SourceApplications, &r.Usage.Applications, client.InNamespace(namespace)); err != nil || r.isUnread(SourceApplications) {
		return err
	}
	return r.list(ctx, hub, SourceInventories, &r.Usage.Inventories, client.InNamespace(namespace))
}

func (r *ClusterRecords) list(ctx context.Context, hub client.Reader, source ClusterSource, into client.ObjectList, options ...client.ListOption) error {
	switch err := hub.List(ctx, into, options...); {
	case apierrors.IsForbidden(err):
		r.Unread = append(r.Unread, source)
	case (apierrors.IsNotFound(err) || meta.IsNoMatchError(err)) && source != SourceSecrets:
		// The kind is not installed. For example, there are no environments if the addon has vclusters=false.
	case err != nil:
		return fmt.Errorf("cannot list %s: %w", source, err)
	}
	return nil
}

func (r *ClusterRecords) isUnread(source ClusterSource) bool {
	return slices.Contains(r.Unread, source)
}
