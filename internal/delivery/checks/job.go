package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// keptJobs is how many finished Jobs a run keeps. The record may lack the
// last few verdicts, and a restarted controller then reads them from the Jobs.
const keptJobs = 10

var withPods = metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}

// A jobMeasurer measures a job check. Each verdict comes from a Job of its own.
type jobMeasurer struct {
	Run
	// number counts the verdicts so far.
	number int
	// pending is true while the current Job has not finished, and started once its container was seen running.
	pending, started bool
}

func newJob(run Run) Measurer {
	return &jobMeasurer{Run: run, number: run.Result.Passes + run.Result.Failures}
}

func (m *jobMeasurer) jobs() batchclient.JobInterface {
	return m.Cluster.Typed().BatchV1().Jobs(m.Job.Namespace)
}

func (m *jobMeasurer) Pending() bool { return m.pending }

func (m *jobMeasurer) Measure(ctx context.Context) rollout.Measurement {
	job, err := m.jobs().Get(ctx, jobName(m.Run, m.number), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return m.start(ctx)
	case err != nil:
		return inconclusive("cannot read the check's Job: %v", m.Cluster.explain(err))
	}
	measurement := m.judge(ctx, job)
	if measurement.Verdict != rollout.Inconclusive {
		m.number, m.started = m.number+1, false
	}
	return measurement
}

func (m *jobMeasurer) start(ctx context.Context) rollout.Measurement {
	m.pending, m.started = false, false
	ref := v1alpha1.ObjectReference{APIVersion: "batch/v1", Kind: "Job", Namespace: m.Job.Namespace}
	if err := errors.Join(m.Limits.AdmitKind(ref), m.Limits.AdmitNamespace(ref, m.Application.Namespace)); err != nil {
		return inconclusive("cannot create the check's Job: %v", err)
	}
	url, err := m.url(ctx)
	if err != nil {
		return inconclusive("%v", err)
	}
	assigned, err := m.Cluster.assignsUsers(ctx)
	if err != nil {
		return inconclusive("cannot create the check's Job: %v", err)
	}
	job := jobFor(m.Run, m.number, url)
	if security := job.Spec.Template.Spec.SecurityContext; assigned {
		security.RunAsUser, security.RunAsGroup = nil, nil
	}
	if _, err := m.jobs().Create(ctx, job, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return inconclusive("cannot create the check's Job: %v", m.Cluster.explain(err))
	}
	if m.number >= keptJobs {
		_ = m.jobs().Delete(ctx, jobName(m.Run, m.number-keptJobs), withPods) // Cleanup deletes it if this fails.
	}
	m.pending = true
	return inconclusive("Job %s/%s: it has not completed yet", job.Namespace, job.Name)
}

// url returns the address that the container should call, or "" if the check has no target.
func (m *jobMeasurer) url(ctx context.Context) (string, error) {
	switch target := m.Job.Target; {
	case target == nil:
		return "", nil
	case target.Knative:
		revision, err := m.Cluster.newRevision(ctx, *target)
		return revision.url, err
	default:
		return fmt.Sprintf("http://%s.%s.svc:%d", target.Name, target.Namespace, target.Port), nil
	}
}

func (m *jobMeasurer) judge(ctx context.Context, job *batchv1.Job) rollout.Measurement {
	failure := trueCondition(job, batchv1.JobFailed)
	if m.pending = failure == nil && trueCondition(job, batchv1.JobComplete) == nil; failure == nil && !m.pending {
		return rollout.Measurement{Verdict: rollout.WithinLimit, Value: "exit code 0"}
	}
	state := m.health(ctx, job)
	if m.pending {
		m.started = m.started || state.Running
		return inconclusive("%s", state.Message)
	}
	timedOut := failure.Reason == batchv1.JobReasonDeadlineExceeded
	switch exit := m.exit(ctx, job); {
	case timedOut && !m.started:
		// Kubernetes has deleted the pod. The next Job shows the cause again, or runs if that has been fixed.
		if err := m.jobs().Delete(ctx, job.Name, withPods); client.IgnoreNotFound(err) != nil {
			return inconclusive("cannot delete the check's Job to try again: %v", m.Cluster.explain(err))
		}
		m.pending = true
		return inconclusive("Job %s/%s: its pod was not seen to start before its deadline", job.Namespace, job.Name)
	case timedOut:
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: fmt.Sprintf("not finished after %.0f minutes", jobDeadline.Minutes()), Message: state.Message}
	case exit == nil:
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: "the Job failed", Message: state.Message}
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		return inconclusive("the container cannot start; check the image and the command: %s", exit.Message)
	default:
		return rollout.Measurement{Verdict: rollout.OutsideLimit, Value: fmt.Sprintf("exit code %d", exit.ExitCode), Message: withoutReason(state.Message, failure)}
	}
}

// health returns why a Job has not succeeded, with the end of its log if it has failed.
func (m *jobMeasurer) health(ctx context.Context, job *batchv1.Job) health.Result {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(job) // A Job always converts.
	live := &unstructured.Unstructured{Object: fields}
	live.SetGroupVersionKind(batchv1.SchemeGroupVersion.WithKind("Job"))
	return health.Check(ctx, m.Cluster.Typed, live)
}

// withoutReason makes room for the log in a message. The Job controller's reason is always its backoff limit.
func withoutReason(message string, failure *batchv1.JobCondition) string {
	return strings.Replace(message, "it failed ("+failure.Message+"): ", "", 1)
}

// exit returns how the last pod of a failed Job ended, or nil if that cannot be read.
func (m *jobMeasurer) exit(ctx context.Context, job *batchv1.Job) (last *corev1.ContainerStateTerminated) {
	pods, err := m.Cluster.Typed().CoreV1().Pods(job.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(job.Spec.Selector)})
	if err != nil {
		return nil
	}
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			if exit := status.State.Terminated; exit != nil && exit.ExitCode != 0 && (last == nil || exit.FinishedAt.After(last.FinishedAt.Time)) {
				last = exit
			}
		}
	}
	return last
}

func trueCondition(job *batchv1.Job, kind batchv1.JobConditionType) *batchv1.JobCondition {
	i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
	if i < 0 {
		return nil
	}
	return &job.Status.Conditions[i]
}

func (m *jobMeasurer) Cleanup(ctx context.Context) error {
	list, err := m.jobs().List(ctx, metav1.ListOptions{LabelSelector: LabelRun + "=" + runDigest(m.Run)})
	if err != nil {
		return err
	}
	var errs []error
	for _, job := range list.Items {
		errs = append(errs, client.IgnoreNotFound(m.jobs().Delete(ctx, job.Name, withPods)))
	}
	return errors.Join(errs...)
}
