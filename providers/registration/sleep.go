package registration

import (
	"context"
	"errors"
	"fmt"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/crossplane/crossplane-runtime/pkg/reconciler/managed"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// isAsleep reports whether the registration's cluster has been told to stop, so that a request to it would only fail.
func isAsleep(r *v1alpha1.ClusterRegistration) bool {
	phase := r.SleepState().Phase
	return phase == v1alpha1.PhaseFallingAsleep || phase == v1alpha1.PhaseAsleep
}

func isWaking(r *v1alpha1.ClusterRegistration) bool {
	return r.SleepState().Phase == v1alpha1.PhaseWaking
}

// observeAsleep is Observe for a cluster that sleeps. Only its labels follow the spec. New credentials,
// copies of Secrets and checks wait until it wakes.
func (e *external) observeAsleep(r *v1alpha1.ClusterRegistration, existing *corev1.Secret, labels map[string]string) managed.ExternalObservation {
	at := &r.Status.AtProvider
	if !isManaged(existing) {
		// Its Secret was deleted, and new credentials cannot be tested now. An empty Try makes waking begin a new one.
		e.secret = existing
		at.Try, at.Stage, at.Failed, at.NextAttemptAt = "", v1alpha1.StageCredentials, false, nil
		setAsleepStatus(r)
		at.Message = "the cluster has been detached, and joins again when it wakes"
		return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}
	}
	at.Stage, at.Failed, at.NextAttemptAt = v1alpha1.StageJoined, false, nil // A bad label may have been corrected.
	e.secret = withLabels(existing, labels)
	upToDate := equality.Semantic.DeepEqual(existing, e.secret)
	if upToDate {
		setAsleepStatus(r)
	}
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: upToDate}
}

func setAsleepStatus(r *v1alpha1.ClusterRegistration) {
	at := &r.Status.AtProvider
	at.Message, at.PassedChecks = r.SleepState().Describe(), nil
	r.SetConditions(notReady(v1alpha1.ReasonAsleep, at.Message))
	r.Status.ObservedGeneration = r.Generation
}

func notReady(reason xpv1.ConditionReason, message string) xpv1.Condition {
	c := xpv1.Unavailable().WithMessage(message)
	c.Reason = reason
	return c
}

// checkStatusIsFresh returns an error while a vCluster that has just started still shows its workloads as they were
// before it slept. Any check of them would pass, although their pods are gone.
func checkStatusIsFresh(ctx context.Context, hub client.Reader, inside kubernetes.Interface, cluster string) error {
	claimed, err := readyReplicas(ctx, inside)
	if err != nil {
		return fmt.Errorf("cannot read its workloads: %s", stableMessage(err))
	}
	var pods corev1.PodList
	if err := hub.List(ctx, &pods, client.InNamespace(v1alpha1.HostNamespace(cluster)), client.MatchingLabels{v1alpha1.LabelSyncedBy: cluster}); err != nil {
		return fmt.Errorf("cannot list its pods on the hub: %s", stableMessage(err))
	}
	for _, pod := range pods.Items {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil {
				claimed--
			}
		}
	}
	if claimed > 0 {
		return errors.New("waiting for its controllers to start the pods again")
	}
	return nil
}

// readyReplicas returns how many pods a cluster's workloads report as ready.
func readyReplicas(ctx context.Context, cluster kubernetes.Interface) (ready int32, _ error) {
	apps, all := cluster.AppsV1(), metav1.ListOptions{}
	deployments, err := apps.Deployments("").List(ctx, all)
	if err != nil {
		return 0, err
	}
	for _, d := range deployments.Items {
		ready += d.Status.ReadyReplicas
	}
	statefulSets, err := apps.StatefulSets("").List(ctx, all)
	if err != nil {
		return 0, err
	}
	for _, s := range statefulSets.Items {
		ready += s.Status.ReadyReplicas
	}
	daemonSets, err := apps.DaemonSets("").List(ctx, all)
	if err != nil {
		return 0, err
	}
	for _, d := range daemonSets.Items {
		ready += d.Status.NumberReady
	}
	return ready, nil
}
