package delivery

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A Job runs once for each JobDigest. In this file, a Pod that is a chart's hook also counts as a Job.
//
// A Job gets its ttlSecondsAfterFinished only after the inventory records that it has completed. If
// Kubernetes deleted it earlier, its result would be lost. A failed Job is kept for debugging.

var (
	ttlPath         = []string{"spec", "ttlSecondsAfterFinished"}
	suspendPath     = []string{"spec", "suspend"}
	parallelismPath = []string{"spec", "parallelism"}
)

var errPreviousRunDeleting = waitFor("waiting for its last run and that run's pods to be deleted")

// jobDigest identifies a Job by its name and its effective spec. It is empty for any other object.
func jobDigest(manifest *unstructured.Unstructured, isHook bool) string {
	kind := manifest.GroupVersionKind()
	if kind != batchv1.SchemeGroupVersion.WithKind("Job") && (!isHook || kind != corev1.SchemeGroupVersion.WithKind("Pod")) {
		return ""
	}
	return digest([]any{kind.Kind, manifest.GetNamespace(), manifest.GetName(), effectiveSpec(manifest)})
}

// JobDigest returns the digest under which an inventory records that a Job has completed.
func JobDigest(job *unstructured.Unstructured) string { return jobDigest(job, false) }

// effectiveSpec returns a Job's spec without the fields that do not affect what the Job does.
func effectiveSpec(job *unstructured.Unstructured) map[string]any {
	spec, _, _ := unstructured.NestedMap(job.Object, "spec")
	for _, field := range []string{"ttlSecondsAfterFinished", "suspend", "selector"} {
		delete(spec, field)
	}
	annotations, _, _ := unstructured.NestedMap(spec, "template", "metadata", "annotations")
	if unstructured.RemoveNestedField(spec, "template", "metadata"); len(annotations) > 0 {
		_ = unstructured.SetNestedMap(spec, annotations, "template", "metadata", "annotations") // It cannot fail: they were just read from this path.
	}
	return spec
}

func hasTTL(object map[string]any) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(object, ttlPath...)
	return ttl != nil
}

func isSuspended(job *unstructured.Unstructured) bool {
	suspended, _, _ := unstructured.NestedBool(job.Object, suspendPath...)
	return suspended
}

func hasCompleted(live *unstructured.Unstructured) bool {
	return hasEnded(live, batchv1.JobComplete, corev1.PodSucceeded)
}

func hasFailed(live *unstructured.Unstructured) bool {
	return hasEnded(live, batchv1.JobFailed, corev1.PodFailed)
}

func hasEnded(live *unstructured.Unstructured, condition batchv1.JobConditionType, phase corev1.PodPhase) bool {
	if live.GetKind() == "Pod" {
		has, _, _ := unstructured.NestedString(live.Object, "status", "phase")
		return has == string(phase)
	}
	var job batchv1.Job
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &job) // The server has made it a valid Job.
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == condition && c.Status == corev1.ConditionTrue })
}

// markRun annotates a Job's manifest with the digest and the attempt that identify this run.
func markRun(manifest *unstructured.Unstructured, digest, attempt string) {
	if digest != "" {
		annotate(manifest, v1alpha1.AnnotationJobDigest, digest)
	}
	if attempt != "" {
		annotate(manifest, v1alpha1.AnnotationJobAttempt, attempt)
	}
}

// hasRun reports whether the Job or hook has already started or finished, so that creating it would repeat its work.
func (o objectClient) hasRun() bool {
	if o.entry.Finished || o.entry.JobDigest == "" {
		return o.entry.Finished
	}
	return (o.entry.Applied || o.entry.WasApplied) && !isSuspended(&unstructured.Unstructured{Object: o.planned.Manifest})
}

// isAnotherRun reports whether a live Job is annotated with a different digest from the planned Job's.
func (o objectClient) isAnotherRun(live *unstructured.Unstructured) bool {
	has := live.GetAnnotations()[v1alpha1.AnnotationJobDigest]
	return has != "" && o.entry.JobDigest != "" && has != o.entry.JobDigest
}

// mustReplace reports whether a live Job must be deleted so that the planned one can run.
func (o objectClient) mustReplace(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
	annotations := live.GetAnnotations()
	switch {
	case o.entry.Finished:
		return false, nil
	case o.isAnotherRun(live) || hasFailed(live) && annotations[v1alpha1.AnnotationJobAttempt] != o.entry.Attempt:
		return true, nil
	case annotations[v1alpha1.AnnotationJobDigest] != "" || o.entry.WasApplied:
		return false, nil
	}
	return o.hasDifferentSpec(ctx, o.manifestFor(o.component, o.entry, o.planned, nil, owns), live)
}

// hasDifferentSpec compares a manifest with a Job that Flotilla did not start. It uses a dry
// run, because only the server knows which defaults the manifest would get.
func (o objectClient) hasDifferentSpec(ctx context.Context, manifest, live *unstructured.Unstructured) (bool, error) {
	probe := manifest.DeepCopy()
	probe.SetName("")
	probe.SetGenerateName(o.entry.Name)
	defaulted, err := o.api.Create(ctx, probe, metav1.CreateOptions{FieldManager: FieldManager, DryRun: []string{metav1.DryRunAll}})
	return err == nil && digest(effectiveSpec(defaulted)) != digest(effectiveSpec(live)), err
}

// keepLiveSpec copies the live spec into the manifest of a Job that is not replaced,
// because most of a Job's spec is immutable.
func (o objectClient) keepLiveSpec(manifest, live *unstructured.Unstructured) {
	planned := map[string]any{"spec": manifest.Object["spec"]}
	manifest.Object["spec"] = runtime.DeepCopyJSONValue(live.Object["spec"])
	if o.entry.Finished || o.entry.Applied {
		annotations := manifest.GetAnnotations()
		delete(annotations, v1alpha1.AnnotationJobDigest)
		delete(annotations, v1alpha1.AnnotationJobAttempt)
		manifest.SetAnnotations(annotations)
		markRun(manifest, live.GetAnnotations()[v1alpha1.AnnotationJobDigest], live.GetAnnotations()[v1alpha1.AnnotationJobAttempt])
	}
	for _, path := range [][]string{ttlPath, suspendPath} {
		if value, has, _ := unstructured.NestedFieldNoCopy(planned, path...); has {
			_ = unstructured.SetNestedField(manifest.Object, value, path...) // A live Job has a spec.
		} else {
			unstructured.RemoveNestedField(manifest.Object, path...)
		}
	}
}

// mayExpire reports whether it is time to set a Job's ttlSecondsAfterFinished.
func (o objectClient) mayExpire(live *unstructured.Unstructured) bool {
	return o.entry.Finished && o.entry.JobDigest != "" && hasTTL(o.planned.Manifest) && !hasTTL(live.Object) && hasCompleted(live)
}

// letExpire sets the ttlSecondsAfterFinished of a finished Job.
func (o objectClient) letExpire(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ttl, _, _ := unstructured.NestedInt64(o.planned.Manifest, ttlPath...)
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"ttlSecondsAfterFinished":%d}}`, live.GetUID(), ttl)
	return o.api.Patch(ctx, o.entry.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
}

// recordCompleted records a completed live Job in the inventory, even if the inventory
// no longer lists that version of it.
func (p *syncPass) recordCompleted(entry v1alpha1.InventoryObject, live *unstructured.Unstructured) {
	if entry.JobDigest == "" || live == nil {
		return
	}
	if digest := live.GetAnnotations()[v1alpha1.AnnotationJobDigest]; digest != "" && !slices.Contains(p.inventory.CompletedJobs, digest) && hasCompleted(live) {
		p.updateReport(func(r *Report) { r.Receipts.CompletedJobs = append(r.Receipts.CompletedJobs, digest) })
	}
}

// handleMissingJob handles a Job that was applied and no longer exists, but was never seen to complete.
func (p *syncPass) handleMissingJob(o *object, receipt v1alpha1.InventoryObject) {
	// A Job that Flotilla did not start always had its ttlSecondsAfterFinished, so assume
	// that it completed and expired.
	if receipt.Finished = receipt.Attempt == ""; !receipt.Finished {
		o.state, o.message = rollout.Broken, "it was deleted before it had completed, and only a retry or a change runs it again"
	}
	p.acknowledge(o, receipt)
}
