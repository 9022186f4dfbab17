package delivery

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A delegatedJob is a Job that KubeVela has rendered for a delegated component.
type delegatedJob struct {
	ref       v1alpha1.ObjectReference
	component string
	// rendered is true once KubeVela has rendered the current version of the component. The
	// manifest is nil until then, and also if that version no longer has the Job.
	rendered bool
	manifest *unstructured.Unstructured
	health   rollout.ComponentHealth
}

func (j *delegatedJob) isDone() bool { return j.rendered && j.health.State == rollout.Healthy }

func isJob(apiVersion, kind string) bool {
	return apiVersion == batchv1.SchemeGroupVersion.String() && kind == "Job"
}

// readDelegatedJobs reads the delegated Application's Jobs from its ResourceTrackers.
// Listing trackers is expensive, so it does that only when there may be Jobs.
func (p *syncPass) readDelegatedJobs(ctx context.Context, app *v1beta1.Application) ([]*delegatedJob, error) {
	hasJob := slices.ContainsFunc(app.Status.AppliedResources, func(o common.ClusterObjectReference) bool { return isJob(o.APIVersion, o.Kind) })
	if p.ApplyOnce || !hasJob && !p.order.InFlight && len(jobsLeftAlone(app)) == 0 {
		return nil, nil
	}
	trackers, err := kubevela.ReadTrackers(ctx, p.hub.hub.Trackers, app)
	if err != nil {
		return nil, err
	}
	var jobs []*delegatedJob
	var seen []v1alpha1.ObjectReference
	current := trackers.Current()
	for _, tracked := range slices.Concat(current, trackers.All()) {
		job := &delegatedJob{ref: tracked.ObjectReference, component: tracked.Component, health: rollout.ComponentHealth{State: rollout.Unknown}}
		job.ref.OnHub = tracked.Cluster != p.Cluster
		if !isJob(tracked.APIVersion, tracked.Kind) || job.ref.OnHub && tracked.Cluster != fleet.Hub || slices.Contains(seen, job.ref) {
			continue
		}
		seen = append(seen, job.ref)
		manifest := trackers.Manifest(tracked)
		if manifest == nil || isSuspended(manifest) && manifest.GetAnnotations()[v1alpha1.AnnotationJobHeld] == "" {
			continue
		}
		job.rendered = statusIsCurrent(app) && slices.ContainsFunc(app.Status.Services, func(s common.ApplicationComponentStatus) bool { return s.Name == job.component })
		switch {
		case job.rendered && (tracked.Revision == "" || slices.Contains(current, tracked)):
			job.manifest = manifest
		case job.rendered:
			job.health.State = rollout.Healthy
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// syncDelegatedJobs starts each Job that KubeVela has rendered, unless it has
// completed on the cluster before, and checks its health.
func (p *syncPass) syncDelegatedJobs(ctx context.Context) {
	if p.delegated == nil {
		return
	}
	forEachConcurrently(p.slots, p.delegated.jobs, func(job *delegatedJob) {
		if job.manifest == nil {
			return
		}
		var err error
		if job.health, err = p.syncDelegatedJob(ctx, job); isRefusal(err) {
			job.health = rollout.ComponentHealth{State: rollout.Refused, Message: statusMessage(err)}
		} else if err != nil {
			job.health = rollout.ComponentHealth{State: rollout.Progressing, Message: statusMessage(err)}
			p.updateReport(func(r *Report) { r.Inconclusive = r.Inconclusive || !p.order.InFlight })
		}
	})
}

func (p *syncPass) syncDelegatedJob(ctx context.Context, job *delegatedJob) (done rollout.ComponentHealth, err error) {
	entry := v1alpha1.InventoryObject{ObjectReference: job.ref, JobDigest: jobDigest(job.manifest, false), Attempt: p.order.CheckAfter.UTC().Format(time.RFC3339)}
	entry.Finished = slices.Contains(p.inventory.CompletedJobs, entry.JobDigest)
	o, err := p.clientFor(ctx, v1alpha1.InventoryComponent{}, entry, &Object{Manifest: job.manifest.Object, Rules: p.delegatedRules(job)})
	if err != nil {
		return done, err
	}
	live, err := o.get(ctx)
	if err != nil {
		return done, err
	}
	p.recordCompleted(entry, live)
	switch {
	case live != nil && (o.planned.Rules.ReadOnly || ownerOf(live) != p.delegate()):
	case entry.Finished:
		return done, p.keepFromRunning(ctx, o, live)
	case live != nil && hasCompleted(live) && p.order.RollingBack:
		return done, nil
	default:
		if live, err = p.runDelegatedJob(ctx, o, live, job.component); err != nil {
			return done, err
		}
	}
	result := health.CheckToCompletion(ctx, o.client.Typed, live)
	return rollout.ComponentHealth{State: healthStates[result.State], Message: result.Message, JobRunning: result.Running}, nil
}

// delegatedRules returns the rules that the Application's policies give a Job.
func (p *syncPass) delegatedRules(job *delegatedJob) Rules {
	for _, c := range p.components {
		if c.Name == job.component && c.content.Delegation != nil {
			policies, _ := NewEncoder(&v1beta1.Application{Spec: v1beta1.ApplicationSpec{Policies: c.content.Delegation.Policies}}, nil) // It cannot fail: planning has already parsed these policies.
			return policies.rules(job.manifest)
		}
	}
	return Rules{}
}

// runDelegatedJob takes the next step towards starting a Job that has never completed.
// It returns the Job once it has started.
func (p *syncPass) runDelegatedJob(ctx context.Context, o objectClient, live *unstructured.Unstructured, component string) (*unstructured.Unstructured, error) {
	manifest := &unstructured.Unstructured{Object: o.planned.Manifest}
	stale, err := p.isStaleRun(ctx, o, live)
	if err != nil {
		return nil, err
	}
	begun, app := live != nil && !stale && (!isSuspended(live) || hasCompleted(live)), p.delegated.live
	switch {
	case begun && (p.order.ReadOnly || live.GetAnnotations()[v1alpha1.AnnotationJobDigest] != ""):
		return live, nil
	case !begun && (!p.order.InFlight || p.order.ReadOnly || isSuperseded(component, app.Spec.Components, p.inventory.Components)):
		return nil, waitFor("waiting for its turn")
	case live == nil:
		if _, err := o.api.Create(ctx, manifest, metav1.CreateOptions{FieldManager: FieldManager}); err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
		return nil, waitFor("it is about to start")
	case live.GetDeletionTimestamp() != nil:
		return nil, errPreviousRunDeleting
	case stale:
		return nil, cmp.Or(o.delete(ctx, live, metav1.DeletePropagationForeground), errPreviousRunDeleting)
	case !begun && (!slices.Contains(jobsLeftAlone(app), o.entry.Name) || app.Status.ObservedGeneration != app.Generation):
		return nil, waitFor("it is about to start") // KubeVela would suspend it again.
	}
	parallelism, has, _ := unstructured.NestedInt64(manifest.Object, parallelismPath...)
	if !has {
		parallelism = 1
	}
	return o.patchJob(ctx, live, map[string]string{v1alpha1.AnnotationJobDigest: o.entry.JobDigest, v1alpha1.AnnotationJobAttempt: o.entry.Attempt},
		map[string]any{"suspend": false, "parallelism": parallelism, "ttlSecondsAfterFinished": nil})
}

// isStaleRun reports whether a live Job has a different spec from the rendered one, or failed in an earlier turn.
func (p *syncPass) isStaleRun(ctx context.Context, o objectClient, live *unstructured.Unstructured) (bool, error) {
	if live == nil || slices.Contains(o.planned.Rules.appliedOnce(false), wholeObject) && !hasFailed(live) {
		return false, nil
	}
	annotations := live.GetAnnotations()
	if annotations[v1alpha1.AnnotationJobDigest] != "" {
		return o.isAnotherRun(live) || hasFailed(live) && p.order.InFlight && annotations[v1alpha1.AnnotationJobAttempt] != o.entry.Attempt, nil
	}
	return o.hasDifferentSpec(ctx, &unstructured.Unstructured{Object: o.planned.Manifest}, live)
}

// keepFromRunning stops a Job that has completed before from running again or blocking KubeVela. KubeVela may have
// recreated the Job, or may find a later run that failed. It waits until the number of succeeded pods equals the
// parallelism, so keepFromRunning lowers the parallelism to that number, usually zero.
func (p *syncPass) keepFromRunning(ctx context.Context, o objectClient, live *unstructured.Unstructured) (err error) {
	if live == nil || p.order.ReadOnly {
		return nil
	}
	succeeded, _, _ := unstructured.NestedInt64(live.Object, "status", "succeeded")
	parallelism, _, _ := unstructured.NestedInt64(live.Object, parallelismPath...)
	switch {
	case o.mayExpire(live) && !o.isAnotherRun(live):
		_, err = o.letExpire(ctx, live)
	case !hasCompleted(live) && (isSuspended(live) || hasFailed(live)) && parallelism != succeeded:
		_, err = o.patchJob(ctx, live, nil, map[string]any{"parallelism": succeeded})
	}
	return client.IgnoreNotFound(err)
}

// patchJob patches the live Job. It sends the UID, so it never changes a newer Job with the same name.
func (o objectClient) patchJob(ctx context.Context, live *unstructured.Unstructured, annotations map[string]string, spec map[string]any) (*unstructured.Unstructured, error) {
	patch, err := json.Marshal(map[string]any{"metadata": metav1.ObjectMeta{UID: live.GetUID(), Annotations: annotations}, "spec": spec})
	if err != nil {
		return nil, err
	}
	return o.api.Patch(ctx, o.entry.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
}

// includeJobHealth adds the health of a delegated component's Jobs to the component's. At the
// same state the Job's message wins, because it has more detail than KubeVela's.
func (c *component) includeJobHealth(jobs []*delegatedJob) {
	for _, job := range jobs {
		if job.component != c.Name || job.manifest == nil || job.health.State == rollout.Healthy {
			continue
		}
		if c.health.JobRunning = c.health.JobRunning || job.health.JobRunning; job.health.State >= c.health.State {
			c.health.State, c.health.Message = job.health.State, job.ref.String()+": "+strings.TrimPrefix(job.health.Message, job.ref.String()+": ")
		}
	}
}
