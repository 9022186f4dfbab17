package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/serving"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// TestCanary releases good and bad versions of a Knative Service to two vClusters, with checks and traffic steps.
//
// Each subtest creates what it needs and does not find, so it can run by itself in a lab that is up:
//
//	bin/lab exec -- go test ./e2e/suites/node -v -run TestCanary/slow
//
// To keep the vClusters after a whole run, add -skip TestCanary/delete.
func TestCanary(t *testing.T) {
	step(t, "vclusters", fixture.ensureCanaryClusters)
	for _, scenario := range []struct {
		name string
		run  func(canaryFixture)
	}{
		{"first-install", canaryFixture.firstInstall},
		{"from-zero", canaryFixture.releaseFromZero},
		{"good", canaryFixture.goodRelease},
		{"answers-500", canaryFixture.releaseThatAnswers500},
		{"fails-for-users", canaryFixture.releaseThatFailsForUsers},
		{"slow", canaryFixture.slowRelease},
		{"fails-in-prod", canaryFixture.releaseThatFailsInProd},
		{"configmap-kill-drift-promote", canaryFixture.disturbedRelease},
		{"superseded", canaryFixture.supersededRelease},
	} {
		t.Run(scenario.name, func(t *testing.T) { scenario.run(newCanaryFixture(t)) })
	}
	if t.Failed() {
		return
	}
	step(t, "delete", func(f fixture) {
		f.Do("kubectl", "delete", "application.core.oam.dev", canaryApp, "--ignore-not-found")
		f.Do("vela", "delete", canaryClustersApp, "--yes")
		f.expectGone(canaryClusters...)
	})
}

// firstInstall has no old revision to split the traffic with, so it must not wait at a step.
func (f canaryFixture) firstInstall() {
	f.Do("kubectl", "delete", "application.core.oam.dev", canaryApp, "--ignore-not-found", "--timeout="+f.Limit.String())
	for _, cluster := range canaryClusters {
		f.Eventually(func() error {
			if left := f.revisions(cluster); len(left) > 0 {
				return fmt.Errorf("%s still has the revisions %v", cluster, left)
			}
			return nil
		})
	}
	next := newCanaryRelease("red")
	next.interval, next.checks = untilPromoted, []string{rootCheck, smokeCheck}
	run := f.release(next)
	run.expectCompleted("home", "smoke")
	for _, cluster := range canaryClusters {
		run.expectShares(cluster, 100)
	}
}

func (f canaryFixture) releaseFromZero() {
	next := f.settle().next()
	for _, cluster := range canaryClusters {
		f.Eventually(func() error {
			if pods := f.servingPods(cluster, serving.ServiceLabelKey, canaryService); len(pods) > 0 {
				return fmt.Errorf("the idle Service on %s has the pod %s", cluster, pods[0].Name)
			}
			return nil
		})
	}
	// There are no users, so a knative check would have nothing to judge.
	next.steps, next.interval, next.checks = "0, 50", time.Second, []string{homeCheck}
	run := f.release(next)
	run.expectCompleted("home")
	for _, cluster := range canaryClusters {
		run.expectShares(cluster, 0, 50, 100)
	}
}

func (f canaryFixture) goodRelease() {
	f.Limit = 5 * time.Minute // There are eight stages, each with a Job, and a restart of the controller.
	old := f.settle()
	users, next := f.startUsers(), old.next()
	next.interval, next.checks = 10*time.Second, []string{homeCheck, requestsCheck, scrapesCheck, smokeCheck}
	run := f.release(next)
	run.awaitStep(canaryProd, 0)
	f.killController()

	run.expectCompleted("home", "requests", "scrapes", "smoke")
	for _, cluster := range canaryClusters {
		run.expectShares(cluster, 0, 10, 50, 100)
		run.expectUsersGot(users, cluster, 0, 0, 0)
		run.expectUsersGot(users, cluster, 10, 2, 22)
		run.expectUsersGot(users, cluster, 50, 30, 70)
		f.expectOnly(users[cluster].all(), old, next)
	}
	if staging, prod := run.stages(canaryStaging), run.stages(canaryProd); prod[0].from.Before(staging[len(staging)-1].from) {
		f.Errorf("prod began before staging had finished: %v and %v", prod, staging)
	}
}

func (f canaryFixture) releaseThatAnswers500() {
	old := f.settle()
	users, next := f.startUsers(), old.next()
	next.faults, next.checks = `FAULT_STATUS: "500"`, []string{rootCheck, requestsCheck}
	run := f.release(next)

	run.expectStopped(canaryStaging, "home", 0, "500")
	run.expectShares(canaryStaging, 0)
	run.expectBack(users, canaryStaging, old)
	run.expectUnchanged(canaryProd)
	for _, cluster := range canaryClusters {
		f.expectOnly(users[cluster].all(), old)
	}
}

func (f canaryFixture) releaseThatFailsForUsers() {
	f.stopAtTenPercent(`FAULT_STATUS: "500"`, "5xx")
}

func (f canaryFixture) slowRelease() {
	f.stopAtTenPercent("FAULT_DELAY: 3s", "100% succeed, p95")
}

// stopAtTenPercent releases a fault that the http check does not meet, and expects the knative check to find it.
func (f canaryFixture) stopAtTenPercent(fault, saying string) {
	old := f.settle()
	users, next := f.startUsers(), old.next()
	next.faults = fault + ", " + exceptHomeCheck
	run := f.release(next)

	run.expectStopped(canaryStaging, "requests", 10, saying)
	run.expectShares(canaryStaging, 0, 10, 0)
	run.expectBack(users, canaryStaging, old)
	run.expectUnchanged(canaryProd)
	f.expectOnly(slices.DeleteFunc(users[canaryStaging].all(), next.answered), old)
	f.expectOnly(users[canaryProd].all(), old)
}

func (f canaryFixture) releaseThatFailsInProd() {
	old := f.settle()
	users, next := f.startUsers(), old.next()
	next.steps, next.prodFaults = "0, 50", `FAULT_STATUS: "500", `+exceptHomeCheck
	run := f.release(next)

	run.expectStopped(canaryProd, "requests", 50, "5xx")
	run.expectShares(canaryStaging, 0, 50, 100, 0)
	run.expectShares(canaryProd, 0, 50, 0)
	for _, cluster := range canaryClusters {
		run.expectBack(users, cluster, old)
	}
	f.expectOnly(users[canaryStaging].all(), old, next)
	f.expectOnly(slices.DeleteFunc(users[canaryProd].all(), next.answered), old)
}

// disturbedRelease changes only the ConfigMap. Each step lasts until it is promoted, so that nothing races with the clock.
func (f canaryFixture) disturbedRelease() {
	old := f.settle()
	users, next := f.startUsers(), old
	next.colour, next.interval = "after-"+newCanaryRelease("").name, untilPromoted
	run := f.release(next)
	run.awaitStep(canaryStaging, 0)
	f.awaitCalls(users[canaryStaging], time.Now(), 20)
	f.expectOnly(users[canaryStaging].all(), old)
	f.Do("flotilla", "promote", canaryApp)
	before := run.awaitStep(canaryStaging, 10)
	f.Must(suite.Contains(f.Do("flotilla", "status", canaryApp), "10%", "home", "requests"))

	// The repair also shows that the restarted controller has taken over.
	f.killController()
	f.expectDriftRepaired(canaryStaging)
	if after := run.awaitStep(canaryStaging, 10); !after.NextStepAt.Equal(before.NextStepAt) {
		f.Errorf("the step ends at %s after the restart, and at %s before it", after.NextStepAt, before.NextStepAt)
	}
	f.expectOnly(users[canaryStaging].all(), old, next)

	// A new pod reads its variables and files afresh. Knative may drop a call while it loses its only pod.
	deletedAt := time.Now()
	f.replaceStablePod(canaryStaging, run.newRevision(canaryStaging))
	calls := f.awaitCalls(users[canaryStaging], time.Now().Add(ingressLag), 60)
	f.expectOnly(slices.DeleteFunc(users[canaryStaging].since(deletedAt), userCall.failed), old, next)
	if share := next.shareOf(calls); share > 30 || !slices.ContainsFunc(calls, old.answered) {
		f.Errorf("with a new pod of the old revision, %d%% of the calls got the new ConfigMap, want about 10%%", share)
	}

	run.awaitStep(canaryStaging, 10)
	f.Do("flotilla", "promote", canaryApp)
	run.awaitStep(canaryStaging, 50)
	f.Do("flotilla", "promote", canaryApp, "--full")
	record := run.expectCompleted("home", "requests")
	run.expectShares(canaryStaging, 0, 10, 50, 100)
	f.expectOnly(users[canaryProd].all(), old, next)

	var full []bool
	for _, action := range record.Actions {
		if action.Action == v1alpha1.ActionPromote {
			full = append(full, action.Full)
		}
	}
	if !slices.Equal(full, []bool{false, false, true}) {
		f.Errorf("the history has the actions %+v, want two promotions and then a full one", record.Actions)
	}
	for _, cluster := range canaryClusters {
		f.Eventually(func() error { return f.noConfigMapCopies(cluster) })
	}
}

func (f canaryFixture) supersededRelease() {
	old := f.settle()
	users, abandoned := f.startUsers(), old.next()
	abandoned.steps, abandoned.interval = "0, 50", untilPromoted
	first := f.release(abandoned)
	first.awaitStep(canaryStaging, 0)
	f.Do("flotilla", "promote", canaryApp)
	first.awaitStep(canaryStaging, 50)
	abandonedRevision := first.newRevision(canaryStaging)
	first.expectUnchanged(canaryProd)

	next := old.next()
	next.steps = "0, 50"
	second := f.release(next)
	second.expectCompleted("home", "requests")
	for _, cluster := range canaryClusters {
		second.expectShares(cluster, 0, 50, 100)
	}
	// The abandoned revision must not become the stable one.
	if got := percentsOf(first.routes.stages(canaryStaging, abandonedRevision)); !slices.Equal(got, []int64{0, 50, 0}) {
		f.Errorf("the abandoned revision had the shares %v, want 0, 50 and 0", got)
	}
	f.expectOnly(users[canaryStaging].all(), old, abandoned, next)
	f.expectOnly(users[canaryProd].all(), old, next)
}

func (f canaryFixture) killController() {
	f.Helper()
	f.killProcesses(f.pods("flotilla-system", "app.oam.dev/component", "flotilla"))
}

// expectDriftRepaired changes a label of the Service, and expects it to be put back with no change to the spec.
func (f canaryFixture) expectDriftRepaired(cluster string) {
	f.Helper()
	service := f.knativeService(cluster)
	generation := service.Generation
	f.Must(f.inside[cluster].Patch(f.Context(), service, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"team": "other"}}}`))))
	f.Eventually(func() error {
		service = f.knativeService(cluster)
		return suite.Contains(service.Labels["team"], "shop")
	})
	if service.Generation != generation {
		f.Errorf("the repair changed the spec from generation %d to %d: %+v", generation, service.Generation, service.Spec.Traffic)
	}
}

// replaceStablePod deletes the pod of the revision that shares the traffic with the new one, and waits for its replacement.
func (f canaryFixture) replaceStablePod(cluster, newRevision string) {
	f.Helper()
	var stable []string
	for _, target := range f.knativeService(cluster).Status.Traffic {
		if target.RevisionName != newRevision {
			stable = append(stable, target.RevisionName)
		}
	}
	if len(stable) != 1 {
		f.Fatalf("beside %s, the route has the revisions %v, want one", newRevision, stable)
	}
	pods := f.servingPods(cluster, serving.RevisionLabelKey, stable[0])
	if len(pods) != 1 {
		f.Fatalf("%s has %d pods, want 1", stable[0], len(pods))
	}
	f.Must(f.inside[cluster].Delete(f.Context(), &pods[0]))
	ready := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	f.Eventually(func() error {
		for _, pod := range f.servingPods(cluster, serving.RevisionLabelKey, stable[0]) {
			if pod.UID != pods[0].UID && slices.ContainsFunc(pod.Status.Conditions, ready) {
				return nil
			}
		}
		return fmt.Errorf("%s has no new pod that is ready", stable[0])
	})
}

// servingPods returns the pods with a label that are not being deleted.
func (f canaryFixture) servingPods(cluster, label, value string) []corev1.Pod {
	f.Helper()
	var pods corev1.PodList
	f.Must(f.inside[cluster].List(f.Context(), &pods, client.InNamespace(user.Namespace), client.MatchingLabels{label: value}))
	return slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

// noConfigMapCopies returns an error while a cluster has a copy that kept the old revision's settings.
func (f canaryFixture) noConfigMapCopies(cluster string) error {
	var list corev1.ConfigMapList
	err := f.inside[cluster].List(f.Context(), &list, client.InNamespace(user.Namespace))
	var copies []string
	for _, object := range list.Items {
		if object.Data["COLOUR"] != "" && object.Name != canaryConfigMap {
			copies = append(copies, object.Name)
		}
	}
	if len(copies) > 0 {
		return errors.Join(err, fmt.Errorf("%s still has the copies %s", cluster, strings.Join(copies, ", ")))
	}
	return err
}
