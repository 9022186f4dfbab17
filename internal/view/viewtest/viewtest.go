// Package viewtest builds Applications and rollouts in known states, for tests. It is pure.
package viewtest

import (
	"slices"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// Application returns default/shop, running these clusterset-deploy steps at shop-v2.
func Application(steps ...string) *v1beta1.Application {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "default", UID: "first", Generation: 2}}
	app.Spec.Workflow = &v1beta1.Workflow{}
	for _, name := range steps {
		app.Spec.Workflow.Steps = append(app.Spec.Workflow.Steps,
			oamv1alpha1.WorkflowStep{WorkflowStepBase: oamv1alpha1.WorkflowStepBase{Name: name, Type: kubevela.StepClusterSetDeploy}})
	}
	app.Status = common.AppStatus{
		ObservedGeneration: 2,
		Phase:              common.ApplicationRunningWorkflow,
		LatestRevision:     &common.Revision{Name: "shop-v2"},
		Workflow:           &common.WorkflowStatus{AppRevision: "shop-v2", Phase: workflowv1alpha1.WorkflowStateExecuting},
	}
	return app
}

// Rollout returns a step's rollout, with the conditions that go with a reason.
func Rollout(step, revision, reason string, clusters ...v1alpha1.ClusterStatus) v1alpha1.ClusterSetRollout {
	r := v1alpha1.ClusterSetRollout{
		ObjectMeta: metav1.ObjectMeta{Name: "shop-" + step, Namespace: "default", Generation: 1},
		Spec:       v1alpha1.ClusterSetRolloutSpec{Application: "shop", Revision: revision, Step: step},
		Status:     v1alpha1.ClusterSetRolloutStatus{ObservedGeneration: 1, ApplicationGeneration: 2, Clusters: clusters},
	}
	ready, stalled := metav1.ConditionFalse, metav1.ConditionFalse
	switch reason {
	case v1alpha1.ReasonHealthy, v1alpha1.ReasonFailuresTolerated, v1alpha1.ReasonSkipped:
		ready = metav1.ConditionTrue
	case v1alpha1.ReasonInvalidPlan, v1alpha1.ReasonPreflightFailed, v1alpha1.ReasonClustersFailed, v1alpha1.ReasonRolledBack:
		stalled = metav1.ConditionTrue
	}
	if !slices.Contains([]string{v1alpha1.ReasonPending, v1alpha1.ReasonSkipped, v1alpha1.ReasonPreflightFailed}, reason) {
		r.Status.StartedAt = new(metav1.Unix(1, 0))
	}
	r.Status.Conditions = []metav1.Condition{
		{Type: v1alpha1.ConditionReady, Status: ready, Reason: reason},
		{Type: v1alpha1.ConditionStalled, Status: stalled, Reason: reason},
	}
	index := map[string]int{}
	for _, c := range clusters {
		if c.Wave == "" {
			r.Status.Summary.Departed++
			continue
		}
		if _, seen := index[c.Wave]; !seen {
			index[c.Wave] = len(index)
			r.Status.Waves = append(r.Status.Waves, v1alpha1.WaveStatus{Name: c.Wave, MaxConcurrency: 1})
		}
		count(&r.Status.Summary, c.State)
		count(&r.Status.Waves[index[c.Wave]].Summary, c.State)
	}
	return r
}

func count(s *v1alpha1.RolloutSummary, state v1alpha1.ClusterState) {
	s.Total++
	switch state {
	case v1alpha1.ClusterComplete:
		s.Complete++
	case v1alpha1.ClusterFailed:
		s.Failed++
	default:
		s.InProgress++
	}
}

// Cluster returns a cluster with the component web, in the state that goes with a reason.
func Cluster(name, wave, reason, message string) v1alpha1.ClusterStatus {
	c := v1alpha1.ClusterStatus{Name: name, Wave: wave, Reason: reason, Message: message, State: v1alpha1.ClusterInProgress, Revision: "shop-v2"}
	web := v1alpha1.ComponentNonCompliant
	switch reason {
	case v1alpha1.ReasonHealthy, v1alpha1.ReasonDeparted:
		c.State, web = v1alpha1.ClusterComplete, v1alpha1.ComponentCompliant
	case v1alpha1.ReasonAsleep:
		c.State, web = v1alpha1.ClusterComplete, v1alpha1.ComponentAsleep
	case v1alpha1.ReasonDeadlineExceeded, v1alpha1.ReasonUnreachable:
		c.State, web = v1alpha1.ClusterFailed, v1alpha1.ComponentTimeout
	case v1alpha1.ReasonCheckFailed:
		c.State, web = v1alpha1.ClusterFailed, v1alpha1.ComponentCompliant
	case v1alpha1.ReasonChecking, v1alpha1.ReasonShiftingTraffic, v1alpha1.ReasonTrafficReturned:
		web = v1alpha1.ComponentCompliant
	case v1alpha1.ReasonPending, v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonOutsideWindow:
		c.Revision, web = "shop-v1", v1alpha1.ComponentNotApplied
	}
	c.Components = map[string]v1alpha1.ComponentState{"web": web}
	return c
}
