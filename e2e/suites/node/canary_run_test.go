package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// A canaryRun is the rollout of one release.
type canaryRun struct {
	canaryFixture
	next canaryRelease
	// revision is the Application's.
	revision string
	routes   *routeLog
	// earlier has the Knative revisions that each cluster had before.
	earlier map[string][]string
}

// release applies a release, and returns once its rollout exists.
func (f canaryFixture) release(next canaryRelease) canaryRun {
	f.Helper()
	run := canaryRun{canaryFixture: f, next: next, routes: f.watchRoutes(), earlier: map[string][]string{}}
	for _, cluster := range canaryClusters {
		run.earlier[cluster] = f.revisions(cluster)
	}
	last, err := f.app.Rollout(f.Context())
	f.Must(client.IgnoreNotFound(err))
	f.Up(next.application())
	run.revision = f.Rollout(f.app.RolloutName(), func(r *v1alpha1.ClusterSetRollout) error {
		if r.UID == last.UID && r.Spec.Revision == last.Spec.Revision {
			return errors.New("the rollout is still that of the last revision")
		}
		return nil
	}).Spec.Revision
	return run
}

// await waits for a check of the rollout to pass. It gives up at once if the revision has an outcome other than the wanted one.
func (r canaryRun) await(want v1alpha1.Outcome, check func(*v1alpha1.ClusterSetRollout) error) *v1alpha1.ClusterSetRollout {
	r.Helper()
	return r.Rollout(r.app.RolloutName(), func(rollout *v1alpha1.ClusterSetRollout) error {
		record := recordOf(rollout, r.revision)
		wrong := fmt.Errorf("the outcome of %s is %q, want %s: %s", r.revision, record.Outcome, want, record.Message)
		switch record.Outcome {
		case want:
			return check(rollout)
		case v1alpha1.OutcomeCompleted, v1alpha1.OutcomeRolledBack:
			return user.PermanentError{Cause: wrong}
		}
		return wrong
	})
}

// awaitStep waits until a cluster is at a traffic step, and its time there has begun.
func (r canaryRun) awaitStep(cluster string, percent int32) v1alpha1.TrafficStatus {
	r.Helper()
	rollout := r.await(v1alpha1.OutcomeInProgress, func(rollout *v1alpha1.ClusterSetRollout) error {
		if traffic := suite.Entry(rollout.Status, cluster).Traffic; traffic == nil || traffic.Percent != percent || traffic.NextStepAt == nil {
			return fmt.Errorf("%s is not waiting at %d%%", cluster, percent)
		}
		return nil
	})
	return *suite.Entry(rollout.Status, cluster).Traffic
}

// expectCompleted expects both clusters to end on the release, and the history to have some checks as passed.
func (r canaryRun) expectCompleted(checks ...string) v1alpha1.RevisionRecord {
	r.Helper()
	record := recordOf(r.await(v1alpha1.OutcomeCompleted, func(*v1alpha1.ClusterSetRollout) error { return nil }), r.revision)
	var passed []string
	for _, check := range record.Checks {
		if check.State == v1alpha1.CheckPassed && check.Value != "" && check.Limit != "" {
			passed = append(passed, check.Name)
		}
	}
	if slices.Sort(passed); !slices.Equal(passed, checks) {
		r.Errorf("the history has the checks %+v, want %v to have passed, each with a value and a limit", record.Checks, checks)
	}
	r.Running(canaryApp)
	for _, cluster := range canaryClusters {
		r.awaitUnpinned(cluster)
		r.expectAnswerSoon(cluster, canaryService, r.next.answer())
	}
	return record
}

// expectStopped expects a check to fail on a cluster at a traffic step, and the release to be rolled back.
func (r canaryRun) expectStopped(cluster, check string, percent int32, saying string) {
	r.Helper()
	record := recordOf(r.await(v1alpha1.OutcomeRolledBack, func(rollout *v1alpha1.ClusterSetRollout) error {
		if !meta.IsStatusConditionTrue(rollout.Status.Conditions, v1alpha1.ConditionRolledBack) {
			return errors.New("the rollback has not ended")
		}
		return nil
	}), r.revision)
	r.Must(r.User.AwaitFailure(r.Context(), canaryApp, r.Limit))
	i := slices.IndexFunc(record.Checks, func(c v1alpha1.CheckRecord) bool { return c.Name == check && c.State == v1alpha1.CheckFailed })
	if i < 0 {
		r.Fatalf("the history has the checks %+v, want %s to have failed", record.Checks, check)
	}
	failed := record.Checks[i]
	r.Logf("check %s failed on %s with %q, and its limit is %q", check, failed.Cluster, failed.Value, failed.Limit)
	if failed.Cluster != cluster || failed.TrafficPercent == nil || *failed.TrafficPercent != percent {
		r.Errorf("the history has %+v, want a failure on %s at %d%%", failed, cluster, percent)
	}
	r.Must(suite.Contains(failed.Value+": "+failed.Message, saying))
	r.Must(suite.Contains(r.Do("flotilla", "status", canaryApp), check, failed.Value, failed.Limit))
}

// expectBack expects a cluster's users to have the old release again, from a revision that was already there.
func (r canaryRun) expectBack(users canaryUsers, cluster string, old canaryRelease) {
	r.Helper()
	r.awaitUnpinned(cluster)
	r.expectOnly(r.awaitCalls(users[cluster], time.Now().Add(ingressLag), 40), old)
	if created := r.createdRevisions(cluster); len(created) != 1 {
		r.Errorf("%s has the new revisions %v, want only the one that failed", cluster, created)
	}

	stages := r.stages(cluster)
	if len(stages) < 2 {
		return // The release never had any traffic.
	}
	failedAt := r.routes.checkFailedAt(r.revision)
	since := func(at time.Time) time.Duration { return at.Sub(failedAt).Round(time.Millisecond) }
	r.Logf("%s, from the status showing the failed check: the Service was changed after %s, and its route was ready after %s",
		cluster, since(stages[len(stages)-2].until), since(stages[len(stages)-1].from))
	for _, call := range slices.Backward(users[cluster].all()) {
		if r.next.answered(call) {
			r.Logf("%s: the last call that reached the release began after %s", cluster, since(call.at))
			break
		}
	}
}

// awaitUnpinned waits until a cluster's Service sends everything to its latest revision, as it would without traffic steps.
func (r canaryRun) awaitUnpinned(cluster string) {
	r.Helper()
	r.Eventually(func() error {
		service := r.knativeService(cluster)
		if traffic := service.Spec.Traffic; !service.IsReady() || len(traffic) != 1 || traffic[0].RevisionName != "" {
			return fmt.Errorf("the Service on %s is not ready on its latest revision: %+v", cluster, service.Status)
		}
		return nil
	})
}

// expectUnchanged expects that the spec of a cluster's Service has not been written since the release was applied.
func (r canaryRun) expectUnchanged(cluster string) {
	r.Helper()
	before, now := r.routes.of(cluster)[0].service, r.knativeService(cluster)
	if created := r.createdRevisions(cluster); now.Generation != before.Generation || len(created) > 0 {
		r.Errorf("the Service on %s went from generation %d to %d, and has the new revisions %v", cluster, before.Generation, now.Generation, created)
	}
}

func (r canaryRun) createdRevisions(cluster string) []string {
	r.Helper()
	return slices.DeleteFunc(r.revisions(cluster), func(name string) bool { return slices.Contains(r.earlier[cluster], name) })
}

// newRevision names the Knative revision that runs the release on a cluster.
func (r canaryRun) newRevision(cluster string) string {
	r.Helper()
	created := r.createdRevisions(cluster)
	if len(created) == 0 {
		r.Fatalf("%s has no new revision", cluster)
	}
	return created[len(created)-1]
}

func (r canaryRun) stages(cluster string) []routeStage {
	r.Helper()
	return r.routes.stages(cluster, r.newRevision(cluster))
}

// expectShares expects the release to have had exactly these shares of a cluster's route, in this order.
func (r canaryRun) expectShares(cluster string, want ...int64) {
	r.Helper()
	revision := r.newRevision(cluster)
	r.Eventually(func() error {
		got := percentsOf(r.routes.stages(cluster, revision))
		wrong := fmt.Errorf("%s on %s had the shares %v, want %v", revision, cluster, got, want)
		switch {
		case slices.Equal(got, want):
			return nil
		case len(got) < len(want) && slices.Equal(got, want[:len(got)]):
			return wrong
		}
		return user.PermanentError{Cause: wrong}
	})
}

// expectUsersGot expects a traffic step to have lasted its interval, and the release to have answered from least to most percent of its calls.
func (r canaryRun) expectUsersGot(users canaryUsers, cluster string, percent int64, least, most int) {
	r.Helper()
	stages := r.stages(cluster)
	stage := stages[slices.Index(percentsOf(stages), percent)]
	// The watch may report the start of the step later than the controller saw it.
	if lasted := stage.until.Sub(stage.from); lasted < r.next.interval-ingressLag {
		r.Errorf("%s was at %d%% for %s, want %s", cluster, percent, lasted, r.next.interval)
	}
	// A call that began just before the next step may be routed after it.
	calls := slices.DeleteFunc(users[cluster].since(stage.from.Add(ingressLag)), func(c userCall) bool { return c.at.After(stage.until.Add(-time.Second)) })
	if len(calls) == 0 {
		r.Fatalf("no user called %s at %d%%", cluster, percent)
	}
	share := r.next.shareOf(calls)
	r.Logf("%s at %d%%: the release answered %d%% of %d calls", cluster, percent, share, len(calls))
	if share < least || share > most {
		r.Errorf("%s at %d%%: want from %d%% to %d%%", cluster, percent, least, most)
	}
}
