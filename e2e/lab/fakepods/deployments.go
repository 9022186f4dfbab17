package fakepods

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
)

// RunDeployments replaces a Deployment's pods whenever it changes, all at once. It returns when the context ends, or
// at the first error.
func RunDeployments(ctx context.Context, member client.WithWatch) error {
	return proxyfleet.Follow(ctx, member, &appsv1.DeploymentList{}, func(d *appsv1.Deployment) error {
		if d.Status.ObservedGeneration == d.Generation || d.DeletionTimestamp != nil {
			return nil
		}
		// After a conflict, the watch brings the newer version.
		if err := rollOut(ctx, member, d); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("cannot run the Deployment %s/%s: %w", d.Namespace, d.Name, err)
		}
		return nil
	})
}

func rollOut(ctx context.Context, member client.Client, d *appsv1.Deployment) error {
	set := replicaSetOf(d)
	err := member.Create(ctx, set)
	if apierrors.IsAlreadyExists(err) {
		err = member.Get(ctx, client.ObjectKeyFromObject(set), set)
	}
	if err != nil {
		return err
	}
	replicas := *d.Spec.Replicas
	if err := replacePods(ctx, member, set, replicas); err != nil {
		return err
	}
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	if !slices.ContainsFunc(d.Spec.Template.Spec.Containers, crashes) {
		d.Status.ReadyReplicas, d.Status.AvailableReplicas = replicas, replicas
	}
	return member.Status().Update(ctx, d)
}

func replicaSetOf(d *appsv1.Deployment) *appsv1.ReplicaSet {
	template, hash := d.Spec.Template.DeepCopy(), digest(d.UID, d.Spec.Template.String())
	template.Labels = labels.Merge(template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash})
	return &appsv1.ReplicaSet{
		ObjectMeta: childOf(d, "Deployment", hash, template.Labels),
		Spec:       appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: *template},
	}
}

// replacePods creates the ReplicaSet's pods, and deletes the others that its selector matches.
func replacePods(ctx context.Context, member client.Client, set *appsv1.ReplicaSet, replicas int32) error {
	var existing corev1.PodList
	if err := member.List(ctx, &existing, client.InNamespace(set.Namespace), client.MatchingLabels(set.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	wanted := map[string]bool{}
	for i := range replicas {
		template := set.Spec.Template.DeepCopy()
		pod := &corev1.Pod{ObjectMeta: childOf(set, "ReplicaSet", digest(set.UID, i)[:5], template.Labels), Spec: template.Spec}
		wanted[pod.Name] = true
		if err := Create(ctx, member, pod); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	for _, pod := range existing.Items {
		if !wanted[pod.Name] {
			if err := member.Delete(ctx, &pod); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

func childOf(owner metav1.Object, ownerKind, suffix string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: owner.GetName() + "-" + suffix, Labels: labels,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(ownerKind))},
	}
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, parts...)))
}
