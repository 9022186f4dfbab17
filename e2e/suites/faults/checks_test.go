package faults

import (
	"context"
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/delivery/checks"
)

const checkedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: checked}
spec:
  components:
    - {name: settings, type: fleet-config, properties: {data: {version: new}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [late], namespace: checked}}
    - {name: gates, type: clusterset-checks, properties: {checks: [{name: smoke, count: 3, interval: 1s, job: {image: smoke}}]}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, gates], rolloutStrategy: {type: All}}}
`

// Only the test completes Jobs, and only three on each cluster. So the rollout cannot finish if a
// new leader runs one again, and finishes too early if it counts one twice.
func TestKillsNeitherRepeatNorSkipACheck(t *testing.T) {
	clusters, err := sharedFleet()
	if err != nil {
		t.Fatal(err)
	}
	const name = "checked"
	f := suite.New(t, limit)
	r := &run{Test: f, app: proxyfleet.Deployment{User: f.User, Application: name}}
	r.ExplainFailure(name)
	t.Cleanup(func() {
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: name}}
		if err := f.User.Hub.Delete(context.WithoutCancel(t.Context()), app); client.IgnoreNotFound(err) != nil {
			t.Error(err)
		}
	})
	// The two late clusters are on different members.
	clusters = clusters.In(late)
	r.Up(checkedApplication)

	for passes := range 3 {
		running := map[string]batchv1.Job{}
		for _, c := range clusters {
			running[c.Member] = r.awaitCheckJobs(c.Member, passes+1)[passes]
		}
		// The kill comes before the verdict, or else at about the time that the controller reads it.
		if passes != 1 {
			r.KillController()
		}
		for member, job := range running {
			job.Status = completedJob()
			r.Must(r.Cluster(member).Status().Update(t.Context(), &job)) // This conflicts if the Job was made again.
		}
		if passes == 1 {
			r.KillController()
		}
	}

	r.Succeeds(name)
	r.Rollout(r.app.RolloutName(), func(got *v1alpha1.ClusterSetRollout) error {
		history := got.Status.History
		if len(history) != 1 || len(history[0].Checks) != 1 || history[0].Checks[0].Passes != 3 || history[0].Checks[0].Failures != 0 {
			return fmt.Errorf("want one check with three passes, got %+v", history)
		}
		return nil
	})
	for _, c := range clusters {
		r.awaitCheckJobs(c.Member, 0)
	}
}

// awaitCheckJobs waits until a member has some number of the Jobs of checks, and returns them in the order of their names.
func (r *run) awaitCheckJobs(member string, want int) []batchv1.Job {
	r.Helper()
	var jobs batchv1.JobList
	r.Eventually(func() error {
		err := r.Cluster(member).List(r.Context(), &jobs, client.InNamespace(r.app.Application), client.HasLabels{checks.LabelRun})
		if err == nil && len(jobs.Items) != want {
			return fmt.Errorf("%s has %d Jobs of checks, want %d", member, len(jobs.Items), want)
		}
		return err
	})
	return jobs.Items
}

// completedJob has the conditions that an API server demands of a Job that is complete.
func completedJob() batchv1.JobStatus {
	now := metav1.Now()
	status := batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
	for _, kind := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
		status.Conditions = append(status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	return status
}
