package registration

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// labelCopiedBy has the name of the registration that manages a copy.
	labelCopiedBy = "flotilla.oam.dev/copied-by"
	// annotationCopiedTo has the namespace and name that a copy was created with. If a user duplicates the
	// copy, the duplicate has the label too, but does not match this annotation.
	annotationCopiedTo = "flotilla.oam.dev/copied-to"
	// annotationCopiedByUID has the UID of the registration that created the copy or last listed it.
	// The label is not enough, because copies outlive their registration and its name can be used again.
	annotationCopiedByUID = "flotilla.oam.dev/copied-by-uid"
)

// targetsOf returns the namespaces and names of a Secret's copies.
func targetsOf(s v1alpha1.CopiedSecret) []types.NamespacedName {
	namespaces := s.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{s.Namespace}
	}
	var targets []types.NamespacedName
	for _, namespace := range namespaces {
		targets = append(targets, types.NamespacedName{Namespace: namespace, Name: s.Name})
	}
	return targets
}

// A copier keeps a registration's copies of the hub's Secrets in its cluster.
type copier struct {
	hub          client.Reader
	cluster      kubernetes.Interface
	registration *v1alpha1.ClusterRegistration
}

// owns reports whether this registration, and not an earlier one of the same name, created or listed a copy.
func (c copier) owns(secret *corev1.Secret) bool {
	if uid, recorded := secret.Annotations[annotationCopiedByUID]; recorded {
		return uid == string(c.registration.UID)
	}
	// Flotilla 0.3.0 recorded no UID. A registration cannot have created a copy that is older than itself.
	return !secret.CreationTimestamp.Before(&c.registration.CreationTimestamp)
}

// adopt records the registration's UID on a copy, and updates secret to the stored version.
func (c copier) adopt(ctx context.Context, secret *corev1.Secret) error {
	if secret.Annotations[annotationCopiedByUID] == string(c.registration.UID) {
		return nil
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationCopiedByUID, string(c.registration.UID))
	stored, err := c.cluster.CoreV1().Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{})
	if err == nil {
		*secret = *stored
	}
	return err
}

// claims returns how many entries of the registration's secrets are copied to each target.
func (c copier) claims() map[types.NamespacedName]int {
	claims := map[types.NamespacedName]int{}
	for _, s := range c.registration.Spec.ForProvider.Secrets {
		for _, target := range targetsOf(s) {
			claims[target]++
		}
	}
	return claims
}

// sync makes the listed copies match their sources, removes the registration's own copies that
// it no longer lists, and returns the problems. If a source is deleted, its copies stay.
func (c copier) sync(ctx context.Context) (problems []string) {
	wanted := c.registration.Spec.ForProvider.Secrets
	copies, err := c.list(ctx)
	if apierrors.IsForbidden(err) && len(wanted) == 0 {
		return nil // A cluster may be joined with no right to its Secrets.
	} else if err != nil {
		return []string{"cannot list the copies of Secrets: " + stableMessage(err)}
	}
	claims := c.claims()
	existing := map[types.NamespacedName]*corev1.Secret{}
	for i := range copies {
		switch key := client.ObjectKeyFromObject(&copies[i]); {
		case claims[key] > 0:
			existing[key] = &copies[i]
			if err := c.adopt(ctx, &copies[i]); err != nil {
				problems = append(problems, fmt.Sprintf("cannot update the copy %s: %s", key, stableMessage(err)))
			}
		case c.owns(&copies[i]):
			if err := c.remove(ctx, &copies[i]); err != nil {
				problems = append(problems, fmt.Sprintf("cannot remove the copy %s: %s", key, stableMessage(err)))
			}
		}
	}
	for _, s := range wanted {
		source, err := c.source(ctx, s)
		if err != nil {
			problems = append(problems, stableMessage(err))
			continue
		}
		for _, target := range targetsOf(s) {
			err := errors.New("another of the secrets goes there too; give them different namespaces")
			if claims[target] == 1 {
				err = c.write(ctx, source, target, existing[target])
			}
			if err != nil {
				problems = append(problems, fmt.Sprintf("cannot copy Secret %s/%s to %s: %s", s.Namespace, s.Name, target, stableMessage(err)))
			}
		}
	}
	return problems
}

// list returns the copies in the cluster that have the registration's name, including those of earlier registrations.
func (c copier) list(ctx context.Context) ([]corev1.Secret, error) {
	list, err := c.cluster.CoreV1().Secrets("").List(ctx, metav1.ListOptions{LabelSelector: labelCopiedBy + "=" + c.registration.Name})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(s corev1.Secret) bool {
		return s.Annotations[annotationCopiedTo] != client.ObjectKeyFromObject(&s).String()
	}), nil
}

func (c copier) source(ctx context.Context, s v1alpha1.CopiedSecret) (*corev1.Secret, error) {
	key, source := types.NamespacedName{Namespace: s.Namespace, Name: s.Name}, &corev1.Secret{}
	switch err := c.hub.Get(ctx, key, source); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("waiting for Secret %s on the hub; create it, or remove it from secrets", key)
	case err != nil:
		return nil, fmt.Errorf("cannot read Secret %s on the hub: %w", key, err)
	case source.Type == corev1.SecretTypeServiceAccountToken:
		return nil, fmt.Errorf("cannot copy Secret %s, whose type ties it to a service account of the hub; put the token in an Opaque Secret", key)
	}
	return source, nil
}

// write creates or updates one copy. existing is nil if there is no copy yet.
func (c copier) write(ctx context.Context, source *corev1.Secret, target types.NamespacedName, existing *corev1.Secret) error {
	secrets := c.cluster.CoreV1().Secrets(target.Namespace)
	switch {
	case existing == nil:
		if _, err := secrets.Get(ctx, target.Name, metav1.GetOptions{}); err == nil {
			return errors.New("the cluster has a Secret of that name which this registration did not create; delete it, or remove it from secrets")
		} else if !apierrors.IsNotFound(err) {
			return err
		}
	case existing.Type == source.Type && equality.Semantic.DeepEqual(existing.Data, source.Data):
		return nil
	case existing.Type == source.Type && (existing.Immutable == nil || !*existing.Immutable):
		existing.Data = source.Data
		_, err := secrets.Update(ctx, existing, metav1.UpdateOptions{})
		return err
	default: // Kubernetes cannot change a Secret's type, or the data of an immutable one.
		if err := c.remove(ctx, existing); err != nil {
			return err
		}
	}
	return c.create(ctx, &corev1.Secret{Type: source.Type, Data: source.Data, ObjectMeta: metav1.ObjectMeta{
		Namespace: target.Namespace, Name: target.Name,
		Labels:      map[string]string{labelCopiedBy: c.registration.Name},
		Annotations: map[string]string{annotationCopiedTo: target.String(), annotationCopiedByUID: string(c.registration.UID)},
	}})
}

func (c copier) create(ctx context.Context, secret *corev1.Secret) error {
	core := c.cluster.CoreV1()
	_, err := core.Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: secret.Namespace}}
	if _, err := core.Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	_, err = core.Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	return err
}

// remove deletes a copy, unless it has changed since it was read.
func (c copier) remove(ctx context.Context, secret *corev1.Secret) error {
	unchanged := metav1.NewRVDeletionPrecondition(secret.ResourceVersion)
	return client.IgnoreNotFound(c.cluster.CoreV1().Secrets(secret.Namespace).Delete(ctx, secret.Name, *unchanged))
}
