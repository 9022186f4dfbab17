package previewenv

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// describe fills in the part of a status that repeats the state of the vCluster and the Application. refused is why the
// spec, or the deletion, could not take effect.
func (p parts) describe(status *v1alpha1.PreviewEnvironmentStatus, refused error) {
	if p.env != nil && p.env.DeletionTimestamp == nil {
		status.Cluster = p.env.Name
	}
	status.Phase, status.Message = p.phase(refused)
	status.LastError, status.URLs = "", nil
	if status.Phase != v1alpha1.PreviewDeleting {
		status.URLs = p.urls()
	}
	p.setCondition(status, v1alpha1.ConditionReady, status.Phase == v1alpha1.PreviewReady)
	p.setCondition(status, conditionAccepted, refused == nil)
}

// conditionAccepted is false while the spec is refused. The phase does not show that during a sleep.
const conditionAccepted = "Accepted"

func (p parts) setCondition(status *v1alpha1.PreviewEnvironmentStatus, name string, holds bool) {
	c := metav1.Condition{Type: name, Status: metav1.ConditionFalse, Reason: string(status.Phase), ObservedGeneration: p.preview.Generation}
	if holds {
		c.Status, c.Reason = metav1.ConditionTrue, name
	}
	meta.SetStatusCondition(&status.Conditions, c)
}

func (p parts) phase(refused error) (v1alpha1.PreviewPhase, string) {
	deleting := p.preview.DeletionTimestamp != nil
	switch {
	case deleting && refused != nil:
		return v1alpha1.PreviewDeleting, refused.Error()
	case deleting && p.env != nil && p.env.DeletionTimestamp != nil:
		return v1alpha1.PreviewDeleting, p.env.Status.Message
	case deleting:
		return v1alpha1.PreviewDeleting, "waiting for the workloads to be deleted"
	case p.env != nil && p.env.Status.Stage == v1alpha1.StageAsleep:
		return v1alpha1.PreviewAsleep, "it has no pods, and keeps its data"
	case refused != nil:
		return v1alpha1.PreviewRefused, refused.Error()
	}
	if message, invalid := p.env.Refusal(); invalid {
		return v1alpha1.PreviewFailed, "the vCluster is invalid, so ask a fleet administrator to correct the PreviewPolicy: " + message
	}
	switch vcluster := p.env.Status; {
	case vcluster.Failed:
		return v1alpha1.PreviewFailed, fmt.Sprintf("the vCluster failed at the stage %s: %s", vcluster.Stage, vcluster.Message)
	case !p.isVClusterReady() || p.app == nil:
		return v1alpha1.PreviewStarting, cmp.Or(vcluster.Message, "waiting for Crossplane")
	}
	return p.applicationPhase()
}

func (p parts) applicationPhase() (v1alpha1.PreviewPhase, string) {
	const waiting = "waiting for KubeVela"
	if p.app.Status.ObservedGeneration != p.app.Generation {
		return v1alpha1.PreviewDeploying, waiting
	}
	if message := kubevela.ParseFailure(p.app); message != "" {
		return v1alpha1.PreviewDeploying, waiting + ": " + message
	}
	results := kubevela.CurrentStepStatuses(p.app)
	for _, step := range kubevela.Steps(p.app) {
		rollout := p.currentRollout(step.Name)
		ready := cmp.Or(meta.FindStatusCondition(rollout.Conditions, v1alpha1.ConditionReady), &metav1.Condition{Message: waiting})
		switch result := results[step.Name]; {
		case ready.Status == metav1.ConditionTrue && slices.ContainsFunc(rollout.AllClusters(), isDormant):
			return v1alpha1.PreviewStarting, "waiting for its workloads to wake"
		case ready.Status == metav1.ConditionTrue:
		case meta.IsStatusConditionTrue(rollout.Conditions, v1alpha1.ConditionStalled):
			return v1alpha1.PreviewFailed, ready.Message
		case result.Phase == workflowv1alpha1.WorkflowStepPhaseFailed && p.app.Status.Workflow.Finished:
			return v1alpha1.PreviewFailed, cmp.Or(result.Message, ready.Message)
		default:
			return v1alpha1.PreviewDeploying, ready.Message
		}
	}
	return v1alpha1.PreviewReady, "every workload is ready"
}

// isDormant reports whether a cluster counts as complete only because it was before it slept.
func isDormant(c v1alpha1.ClusterStatus) bool {
	return c.Reason == v1alpha1.ReasonAsleep || c.Reason == v1alpha1.ReasonWaking
}

// currentRollout returns the status of a step's rollout, or an empty one if that does not describe the Application's spec yet.
func (p parts) currentRollout(step string) v1alpha1.ClusterSetRolloutStatus {
	i := slices.IndexFunc(p.rollouts, func(r v1alpha1.ClusterSetRollout) bool {
		return r.Spec.Step == step && r.Spec.Revision == kubevela.LatestRevision(p.app) && r.DeletionTimestamp == nil &&
			r.Status.ObservedGeneration == r.Generation && r.Status.ApplicationGeneration == p.app.Generation &&
			r.Status.Steering != nil && r.Status.Steering.ApplicationUID == p.app.UID
	})
	if i < 0 {
		return v1alpha1.ClusterSetRolloutStatus{}
	}
	return p.rollouts[i].Status
}

// urls returns nothing for a vCluster that is not published, whose addresses answer only inside it.
func (p parts) urls() map[string]string {
	if p.app == nil || p.env == nil || p.env.Spec.Publish == nil {
		return nil
	}
	urls := map[string]string{}
	for _, rollout := range p.rollouts {
		for _, cluster := range rollout.Status.AllClusters() {
			maps.Copy(urls, cluster.URLs)
		}
	}
	return urls
}
