package hub

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/delivery/checks"
)

// newCheckedShop returns a shop that has only its settings.
func newCheckedShop(t *testing.T, name string) *shop {
	s := newShop(t, name, "member2")
	s.components.drop("web", "data", "setup")
	return s
}

// putCheck makes a check the only one of the policy gates.
func (s *shop) putCheck(check string) {
	s.policies.put("{name: gates, type: clusterset-checks, properties: {checks: [" + check + "]}}")
}

// awaitCheckJobs waits until a cluster has some number of the Jobs of checks.
func (s *shop) awaitCheckJobs(cluster string, want int) []batchv1.Job {
	s.Helper()
	var jobs batchv1.JobList
	s.Eventually(func() error {
		err := s.Cluster(cluster).List(s.Context(), &jobs, client.InNamespace(s.name), client.HasLabels{checks.LabelRun})
		if err == nil && len(jobs.Items) != want {
			return fmt.Errorf("%s has %d Jobs of checks, want %d", cluster, len(jobs.Items), want)
		}
		return err
	})
	return jobs.Items
}

func (s *shop) expectCheckRecord(record v1alpha1.RevisionRecord, state v1alpha1.CheckState, value string) {
	s.Helper()
	if !slices.ContainsFunc(record.Checks, func(c v1alpha1.CheckRecord) bool { return c.State == state && c.Value == value && c.Limit != "" }) {
		s.Errorf("the history has no check that is %s with the value %q and a limit: %+v", state, value, record.Checks)
	}
}

func TestAFailedJobCheckRollsEveryClusterBack(t *testing.T) {
	s := newCheckedShop(t, "job-check")
	s.steps.put(step("staging", rollsBack, "gates"), step("prod", rollsBack, "gates"))
	s.putCheck("{name: smoke, job: {image: " + string(works) + "}}")
	s.ship()
	s.expectCheckRecord(s.outcome(1, v1alpha1.OutcomeCompleted), v1alpha1.CheckPassed, "exit code 0")
	s.awaitCheckJobs("member1", 0)
	s.awaitCheckJobs("member2", 0)

	s.putCheck("{name: smoke, job: {image: " + string(waits) + "}}")
	s.submit()
	staging := s.awaitCheckJobs("member1", 1)[0]
	s.entry("staging", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonChecking, "smoke", staging.Name)
	s.expectVersion(1, "member2")

	t.Log("The Job's pod meets the strictest Pod Security Standard.")
	s.Do("kubectl", "--context=member1", "label", "namespace", s.name, "pod-security.kubernetes.io/enforce=restricted")
	admit := func(spec corev1.PodSpec) error {
		return s.Cluster("member1").Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "check"}, Spec: spec}, client.DryRunAll)
	}
	s.Eventually(func() error {
		return suite.Contains(fmt.Sprint(admit(corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "plain"}}})), "violates PodSecurity")
	})
	s.Must(admit(staging.Spec.Template.Spec))

	s.endJob("member1", staging.Name, batchv1.JobComplete)
	prod := s.awaitCheckJobs("member2", 1)[0]
	s.expectVersion(2, "member1", "member2")
	s.endJob("member2", prod.Name, batchv1.JobFailed)

	s.rolledBack()
	s.expectCheckRecord(s.outcome(2, v1alpha1.OutcomeRolledBack), v1alpha1.CheckFailed, "the Job failed")
	s.Must(suite.Contains(s.Do("flotilla", "history", s.name), "smoke", "the Job failed"))
	s.awaitCheckJobs("member1", 0)
	s.awaitCheckJobs("member2", 0)
	s.Eventually(func() error {
		selector := "--field-selector=involvedObject.name=" + s.rollout + ",reason=" + v1alpha1.ReasonCheckFailed
		return suite.Contains(s.Do("kubectl", "get", "events", "--namespace="+user.Namespace, selector), "Warning", "member2", "smoke")
	})
}

// serveMetrics creates the MetricSource NAME. It has the value 42.5 for every query once hasData is set.
func (s *shop) serveMetrics() (hasData *atomic.Bool) {
	hasData = &atomic.Bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		series := ""
		// A query with "unless" asks for the series that have no recent sample.
		if hasData.Load() && !strings.Contains(r.FormValue("query"), "unless") {
			series = `{"metric": {}, "value": [1, "42.5"]}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": "vector", "result": [`+series+`]}}`)
	}))
	s.Cleanup(server.Close)
	s.deleteAtEnd(&v1alpha1.MetricSource{ObjectMeta: metav1.ObjectMeta{Name: s.name}})
	s.Apply(fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: MetricSource, metadata: {name: %s}, spec: {address: %q, namespaces: [%s]}}`,
		s.name, server.URL, user.Namespace))
	return hasData
}

func TestAClusterThatExcludesEveryComponentRunsItsChecks(t *testing.T) {
	s := newCheckedShop(t, "excluded-check")
	hasData := s.serveMetrics()
	s.policies.drop("staging")
	s.putCheck("{name: orders, interval: 1s, count: 2, prometheus: {source: NAME, query: open_orders, min: 10}}")
	s.policies.put("{name: nothing, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: NAME-prod, excludeComponents: [settings]}]}}")
	s.steps = parts{step("prod", "", "gates", "nothing")}
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonChecking, "has no data")

	hasData.Store(true)
	s.shipped()
	s.expectCheckRecord(s.outcome(1, v1alpha1.OutcomeCompleted), v1alpha1.CheckPassed, "42.5")
}

func TestAPrometheusCheckNeedsDataAndAPromotionSkipsOnlyTheSoak(t *testing.T) {
	s := newCheckedShop(t, "metric-check")
	hasData := s.serveMetrics()
	s.policies.drop("staging")
	s.putCheck("{name: orders, interval: 1s, count: 2, prometheus: {source: NAME, query: open_orders, min: 10}}")

	s.steps = parts{step("prod", "rolloutStrategy: {progressDeadline: 15s}", "gates")}
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonCheckFailed, "orders", "within 15s", "MetricSource NAME has no data")
	s.Fails(s.name)

	s.steps = parts{step("prod", "rolloutStrategy: {minSuccessTime: 1h}", "gates")}
	s.submit()
	waiting := s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonChecking, "has no data")
	if len(waiting.Checks) != 1 || waiting.Checks[0].State != v1alpha1.CheckWaiting {
		t.Errorf("want one check that is waiting, got %+v", waiting.Checks)
	}
	hasData.Store(true)
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking)
	s.Must(suite.Contains(s.Do("flotilla", "status", s.name), "orders", "42.5"))

	s.runAction(v1alpha1.ActionPromote)
	s.shipped()
	record := s.outcome(2, v1alpha1.OutcomeCompleted)
	s.expectCheckRecord(record, v1alpha1.CheckPassed, "42.5")
	if len(record.Actions) != 1 || record.Actions[0].Action != v1alpha1.ActionPromote {
		t.Errorf("want the promotion in the history, got %+v", record.Actions)
	}
}
