package checks

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// LabelRun marks the Jobs of one run of a check. They have none of the
	// Application's labels, so that nothing takes them for its objects.
	LabelRun = "flotilla.oam.dev/check-run"
	// AnnotationCheck names a Job's Application and check, as NAMESPACE/APPLICATION/CHECK.
	AnnotationCheck = "flotilla.oam.dev/check"

	jobDeadline = 10 * time.Minute
	// jobTTL removes the Jobs of a run that ended while the controller was down.
	jobTTL = time.Hour
	// jobUser lets an image run even if its own user is root, or has a name and not a number.
	jobUser = 65532
)

// runDigest identifies a run among those of all Applications. The record keeps Since only to the second.
func runDigest(run Run) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %d", run.Application, run.Cluster.Name, run.ID, run.Since.Unix()))
	return fmt.Sprintf("%x", sum[:8])
}

// jobName returns the name of the Job for a measurement of a run, counted from zero.
func jobName(run Run, number int) string {
	return fmt.Sprintf("flotilla-check-%s-%d", runDigest(run), number+1)
}

// jobFor returns the Job for a measurement. It meets the Pod Security Standard "restricted".
func jobFor(run Run, number int, url string) *batchv1.Job {
	// URL comes first, so that other variables can refer to it.
	var env []corev1.EnvVar
	if _, own := run.Job.Env["URL"]; url != "" && !own {
		env = append(env, corev1.EnvVar{Name: "URL", Value: url})
	}
	for _, name := range slices.Sorted(maps.Keys(run.Job.Env)) {
		env = append(env, corev1.EnvVar{Name: name, Value: run.Job.Env[name]})
	}
	var pullSecrets []corev1.LocalObjectReference
	for _, name := range run.Job.ImagePullSecrets {
		pullSecrets = append(pullSecrets, corev1.LocalObjectReference{Name: name})
	}
	labels := map[string]string{LabelRun: runDigest(run)}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: run.Job.Namespace, Name: jobName(run, number), Labels: labels,
			Annotations: map[string]string{AnnotationCheck: run.Application.String() + "/" + run.Name},
		},
		Spec: batchv1.JobSpec{
			BackoffLimit:            new(int32(0)),
			ActiveDeadlineSeconds:   new(int64(jobDeadline.Seconds())),
			TTLSecondsAfterFinished: new(int32(jobTTL.Seconds())),
			// An evicted pod says nothing about the release, so it is replaced.
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action:          batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
			}}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					RestartPolicy:                corev1.RestartPolicyNever,
					AutomountServiceAccountToken: new(false),
					ImagePullSecrets:             pullSecrets,
					SecurityContext: &corev1.PodSecurityContext{
						RunAsNonRoot: new(true), RunAsUser: new(int64(jobUser)), RunAsGroup: new(int64(jobUser)),
						SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
					},
					Containers: []corev1.Container{{
						Name: "check", Image: run.Job.Image, Command: run.Job.Command, Args: run.Job.Args, Env: env,
						SecurityContext: &corev1.SecurityContext{
							AllowPrivilegeEscalation: new(false),
							Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
						},
					}},
				},
			},
		},
	}
}
