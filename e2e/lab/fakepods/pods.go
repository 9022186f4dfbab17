// Package fakepods stands in for the kubelet and the Deployment controller on the members of a hub-only lab.
//
// Every container is the same imaginary server. It is ready at once, unless its variable DATABASE_HOST names another
// host than postgres. Then it is in a crash loop.
package fakepods

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	hostVariable, passwordVariable = "DATABASE_HOST", "DATABASE_PASSWORD"
	databaseHost                   = "postgres"
)

// Create creates a pod, and gives it the status that it would soon have.
func Create(ctx context.Context, member client.Client, pod *corev1.Pod) error {
	if err := member.Create(ctx, pod); err != nil {
		return err
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if slices.ContainsFunc(pod.Spec.Containers, crashes) {
		ready.Status = corev1.ConditionFalse
	}
	before := pod.DeepCopy()
	pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{ready}
	for _, c := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, statusOf(c))
	}
	return member.Status().Patch(ctx, pod, client.MergeFrom(before))
}

func statusOf(c corev1.Container) corev1.ContainerStatus {
	status, now := corev1.ContainerStatus{Name: c.Name, Image: c.Image}, metav1.Now()
	if !crashes(c) {
		status.Ready, status.State.Running = true, &corev1.ContainerStateRunning{StartedAt: now}
		return status
	}
	status.RestartCount = 3
	status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, StartedAt: now, FinishedAt: now}
	return status
}

func crashes(c corev1.Container) bool {
	host := variable(c, hostVariable).Value
	return host != "" && host != databaseHost
}

// variable returns an empty one if the container does not have it.
func variable(c corev1.Container, name string) corev1.EnvVar {
	if i := slices.IndexFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return c.Env[i]
	}
	return corev1.EnvVar{}
}
