package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// readFacts reads only the manager's cache, and the tombstones in memory.
func (r *reconciler) readFacts(ctx context.Context) (facts, error) {
	var (
		applications  v1beta1.ApplicationList
		rollouts      v1alpha1.ClusterSetRolloutList
		registrations v1alpha1.ClusterRegistrationList
	)
	inventory, err := fleet.ReadHub(ctx, r.cache, version.Info{})
	if err := errors.Join(err,
		r.cache.List(ctx, &rollouts, client.UnsafeDisableDeepCopy),
		r.cache.List(ctx, &applications, client.UnsafeDisableDeepCopy),
		r.cache.List(ctx, &registrations, client.UnsafeDisableDeepCopy),
	); err != nil {
		return facts{}, err
	}
	// They are read last, so that no Application is seen without the tombstone of the one that it has replaced.
	tombstones, err := r.tombstones.List(ctx)
	if err != nil {
		return facts{}, err
	}
	f := facts{applications: append(deletedApplications(tombstones), joinRollouts(applications.Items, rollouts.Items)...)}
	f.expiring = expiringApplications(tombstones, applications.Items, r.now())

	registered := map[string]*v1alpha1.ClusterRegistration{}
	for i, registration := range registrations.Items {
		registered[registration.Name] = &registrations.Items[i]
	}
	for _, member := range inventory.Clusters {
		c := cluster{name: member.Name, labels: member.Labels, reach: r.reachability(member.Name)}
		if registration := registered[c.name]; registration != nil {
			if registration.DeletionTimestamp != nil {
				continue // It is expected to go away.
			}
			if expiring := registration.GetCondition(v1alpha1.ConditionCredentialsExpiring); expiring.Status == corev1.ConditionTrue {
				c.expiry.reason, c.expiry.message = string(expiring.Reason), expiring.Message
			}
		}
		f.clusters = append(f.clusters, c)
	}
	return f, nil
}

// joinRollouts returns the Applications that have rollouts, sorted.
func joinRollouts(applications []v1beta1.Application, rollouts []v1alpha1.ClusterSetRollout) []application {
	statuses := map[types.NamespacedName][]*v1alpha1.ClusterSetRolloutStatus{}
	for i, object := range rollouts {
		key := types.NamespacedName{Namespace: object.Namespace, Name: object.Spec.Application}
		statuses[key] = append(statuses[key], &rollouts[i].Status)
	}
	var joined []application
	for _, app := range applications {
		if key := (types.NamespacedName{Namespace: app.Namespace, Name: app.Name}); len(statuses[key]) > 0 {
			joined = append(joined, application{NamespacedName: key, uid: app.UID, labels: app.Labels, statuses: statuses[key]})
		}
	}
	slices.SortFunc(joined, func(a, b application) int { return strings.Compare(a.String(), b.String()) })
	return joined
}

// readReceiver returns a sender for a target, and a digest that changes with its type and with the data of its Secret.
func (r *reconciler) readReceiver(ctx context.Context, spec v1alpha1.NotificationTargetSpec) (_ sender, digest string, _ error) {
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: spec.SecretRef.Namespace, Name: spec.SecretRef.Name}
	if err := r.live.Get(ctx, key, &secret); apierrors.IsNotFound(err) {
		return nil, "", fmt.Errorf("the Secret %s does not exist; create it, or correct spec.secretRef", key)
	} else if err != nil {
		return nil, "", fmt.Errorf("cannot read the Secret %s: %w; check spec.secretRef, and run flotilla doctor", key, err)
	}
	s, err := r.newSender(spec.Type, secret.Data)
	if err != nil {
		return nil, "", fmt.Errorf("cannot use the Secret %s: %w", key, err)
	}
	return s, notification.NewID(string(spec.Type), fmt.Sprint(secret.Data)), nil
}
