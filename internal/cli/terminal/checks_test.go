package terminal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

func atMinute(minute int) *metav1.Time {
	return new(metav1.NewTime(time.Date(2026, 3, 2, 9, minute, 0, 0, time.UTC)))
}

func homeCheck(state v1alpha1.CheckState, value string) v1alpha1.CheckStatus {
	return v1alpha1.CheckStatus{Name: "home", State: state, Value: value, Limit: "status 200"}
}

func atStep(c v1alpha1.ClusterStatus, percent int32, next *metav1.Time, checks ...v1alpha1.CheckStatus) v1alpha1.ClusterStatus {
	c.Traffic, c.Checks = &v1alpha1.TrafficStatus{Percent: percent, NextStepAt: next}, checks
	return c
}

func TestChecksTrafficAndWindows(t *testing.T) {
	flaky := homeCheck("Passed", "status 200")
	flaky.Passes, flaky.Failures = 3, 1
	idle := v1alpha1.CheckStatus{Name: "errors", State: "Waiting", Limit: "at least 99% succeed", Message: "too few requests"}
	expect(t, Status(statusWith("Progressing",
		viewtest.Cluster("a", "all", "Pending", "waiting for its turn"),
		viewtest.Cluster("b", "all", "OutsideWindow", "the next window opens at 2026-03-03T08:00:00Z"),
		atStep(viewtest.Cluster("c", "all", "Checking", "waiting for check errors"), 10, atMinute(2), flaky, idle),
		atStep(viewtest.Cluster("d", "all", "CheckFailed", "check home failed at 50% of the traffic"), 0, nil, homeCheck("Failed", "status\x1b[2J\u202e500")),
	), false), `
default/shop at shop-v2: InProgress: waiting for step "ship"

Step ship: Progressing
  all  [!!!!!---------------]  0/4 complete, 1 failed

  CLUSTER  WAVE  REVISION  REASON                TRAFFIC  NEXT STEP             web
  d        all   shop-v2   CheckFailed (failed)  0%       -                     compliant
    check home failed at 50% of the traffic
    check home  Failed  status [2J 500 (limit: status 200)
  c        all   shop-v2   Checking              10%      2026-03-02T09:02:00Z  compliant
    check home    Passed   status 200 (limit: status 200), 1 of 4 measurements failed
    check errors  Waiting  no result (limit: at least 99% succeed): too few requests
  b        all   shop-v1   OutsideWindow         -        -                     notApplied
    the next window opens at 2026-03-03T08:00:00Z
  a        all   shop-v1   Pending               -        -                     notApplied
`)
}

func TestClustersShareARowWhateverTheirChecksMeasured(t *testing.T) {
	expect(t, Status(thousandClusters(func(i int, name string) v1alpha1.ClusterStatus {
		value := fmt.Sprint("value ", i)
		switch {
		case i < 300:
			return atStep(viewtest.Cluster(name, "all", "Checking", value), 10, atMinute(30-i%20), homeCheck("Running", value))
		case i < 400:
			return atStep(viewtest.Cluster(name, "all", "Checking", value), 50, atMinute(5), homeCheck("Running", value))
		case i < 410:
			return atStep(viewtest.Cluster(name, "all", "Checking", value), 50, nil, homeCheck("Waiting", ""))
		case i < 980:
			return viewtest.Cluster(name, "all", "OutsideWindow", []string{"opens on Monday", "opens on Tuesday"}[i%2])
		}
		return atStep(viewtest.Cluster(name, "all", "CheckFailed", value), 0, nil, homeCheck("Failed", value))
	}), false), `
default/shop at shop-v2: InProgress: waiting for step "ship"

Step ship: Progressing
  all  [!-------------------]  0/1000 complete, 20 failed

  CLUSTER                WAVE  REVISION  REASON                TRAFFIC  NEXT STEP             web
  edge-980 and 19 more   all   shop-v2   CheckFailed (failed)  0%       -                     compliant
    edge-980: value 980
    check home on edge-980  Failed  value 980 (limit: status 200)
  edge-000 and 299 more  all   shop-v2   Checking              10%      2026-03-02T09:11:00Z  compliant
    check home on edge-000  Running  value 0 (limit: status 200)
  edge-300 and 99 more   all   shop-v2   Checking              50%      2026-03-02T09:05:00Z  compliant
    check home on edge-300  Running  value 300 (limit: status 200)
  edge-400 and 9 more    all   shop-v2   Checking              50%      -                     compliant
    check home on edge-400  Waiting  no result (limit: status 200)
  edge-410 and 284 more  all   shop-v1   OutsideWindow         -        -                     notApplied
    opens on Monday
  edge-411 and 284 more  all   shop-v1   OutsideWindow         -        -                     notApplied
    opens on Tuesday
`)
}

func TestManyChecksDoNotHideAFailedOne(t *testing.T) {
	c := viewtest.Cluster("a", "all", "CheckFailed", "")
	for i := range 19 {
		c.Checks = append(c.Checks, v1alpha1.CheckStatus{Name: fmt.Sprint("page-", i), State: "Passed"})
	}
	c.Checks = append(c.Checks, homeCheck("Failed", "status 500"))
	r := statusWith("ClustersFailed", c)
	if got := text(Status(r, false)); !strings.Contains(got, "status 500") || !strings.Contains(got, "16 more of 20 checks") {
		t.Errorf("want the failed check, and a count of the hidden ones:%s", got)
	}
	if got := strings.Count(text(Status(r, true)), "\n    check "); got != 20 {
		t.Errorf("all shows %d checks", got)
	}
}

func TestALogShowsEachPassedCheckOnce(t *testing.T) {
	with := func(check v1alpha1.CheckStatus) view.Status {
		return statusWith("Progressing", atStep(viewtest.Cluster("a", "all", "Checking", "waiting for check errors"), 10, nil, check))
	}
	running, passed := with(homeCheck("Running", "status 200")), with(homeCheck("Passed", "status 200"))
	expect(t, StatusChanges(passed, running, false), `
Step ship: cluster a: check home passed: status 200 (limit: status 200)
Step ship: cluster a: Checking: waiting for check errors
`)
	expect(t, StatusChanges(with(homeCheck("Passed", "another value")), passed, false), "\n")
}

func TestHistoryOfChecksPromotionsAndBypasses(t *testing.T) {
	expect(t, History(view.History{Revisions: []v1alpha1.RevisionRecord{{
		Revision: "shop-v2", Outcome: "Failed", StartedAt: *atMinute(0), EndedAt: atMinute(9),
		Checks: []v1alpha1.CheckRecord{
			{CheckStatus: homeCheck("Passed", "status 200"), Step: "try", Cluster: "a"},
			{CheckStatus: homeCheck("Failed", "status 500"), Step: "ship", Cluster: "b", TrafficPercent: new(int32(0))},
		},
		Actions: []v1alpha1.ActionRecord{
			{Action: "promote", User: "ada", At: *atMinute(1)},
			{Action: "promote", Full: true, User: "ada", At: *atMinute(2)},
			{Action: "bypass", Reason: "100%s down\", by root\n\x1b[2J", User: "ada", At: *atMinute(3)},
		},
	}}}), `
REVISION  OUTCOME  STARTED               ENDED                 TOOK
shop-v2   Failed   2026-03-02T09:00:00Z  2026-03-02T09:09:00Z  9m0s
  check home  Passed  step try, cluster a          status 200 (limit: status 200)
  check home  Failed  step ship, cluster b, at 0%  status 500 (limit: status 200)
  2026-03-02T09:01:00Z  promote, by ada
  2026-03-02T09:02:00Z  promote --full, by ada
  2026-03-02T09:03:00Z  bypass --reason "100%s down\", by root\n\x1b[2J", by ada
`)
}
