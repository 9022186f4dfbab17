package hub

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

func expiringJob(name string, b behaviour, ttl string) string {
	return "{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + "}, spec: {ttlSecondsAfterFinished: " + ttl +
		", template: {spec: {restartPolicy: Never, containers: [{name: main, image: " + string(b) + "}]}}}}"
}

const ttl = "spec.ttlSecondsAfterFinished"

func TestAJobCannotExpireBeforeItHasBeenSeenToComplete(t *testing.T) {
	s := newShop(t, "ttl-zero", "member2")
	s.components.put(component("setup", expiringJob("setup", waits.on("member2"), "0")))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/setup")
	s.expectField("member2", theJob, ttl, unset)
	s.endJob("member2", "setup", batchv1.JobComplete)
	s.awaitField("member2", theJob, ttl, "0")
	s.delete("member2", theJob)
	s.shipped()
	s.awaitNextCheck("member2", theSettings)
	s.Must(s.missing(only("member2"), theJob))
}

func TestAFailedJobThatWouldHaveExpiredIsReplacedByTheNext(t *testing.T) {
	s := newShop(t, "ttl-failed", "member2")
	s.components.put(component("setup", expiringJob("setup", fails, "0")))
	s.submit()
	s.Fails(s.name, jobFailure)
	s.expectField("member1", theJob, ttl, unset)
	s.components.put(component("setup", expiringJob("setup", works, "0")))
	s.ship()
}

func TestAnExpiredJobIsNotRunAgain(t *testing.T) {
	for name, edit := range map[string]func(*shop){
		"rename": func(s *shop) {
			s.components.drop("setup")
			s.components.put(component("seed", expiringJob("setup", works, "60")))
			s.ship()
		},
		"rollback": func(s *shop) {
			s.components.drop("setup")
			s.migrate(fails.on("member2"))
			s.submit()
			s.rolledBack()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "ttl-"+name, "member2")
			s.bothSteps(rollsBack)
			s.components.put(component("setup", expiringJob("setup", works, "60")))
			s.ship()
			s.awaitField("member2", theJob, ttl, "60")
			s.delete("member2", theJob)
			edit(s)
			s.Must(s.missing(only("member2"), theJob))
		})
	}
}

// jobRuns lists the Jobs that start in the shop's namespace on a cluster.
type jobRuns struct {
	shop    *shop
	cluster string
	mu      sync.Mutex
	started []string
}

// watchJobs lists each as NAME, followed by its container's arguments.
func (s *shop) watchJobs(cluster string) *jobRuns {
	s.Helper()
	kubeconfig, err := s.User.Kubeconfig(cluster)
	s.Must(err)
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	s.Must(err)
	informers, err := cache.New(config, cache.Options{Scheme: scheme.New(), DefaultNamespaces: map[string]cache.Config{s.name: {}}})
	s.Must(err)
	informer, err := informers.GetInformer(s.Context(), &batchv1.Job{})
	s.Must(err)
	runs := &jobRuns{shop: s, cluster: cluster}
	seen := map[types.UID]bool{}
	note := func(object any) {
		runs.mu.Lock()
		defer runs.mu.Unlock()
		if j := object.(*batchv1.Job); !*j.Spec.Suspend && !seen[j.UID] {
			seen[j.UID] = true
			runs.started = append(runs.started, strings.Join(append([]string{j.Name}, j.Spec.Template.Spec.Containers[0].Args...), " "))
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, object any) { note(object) }})
	s.Must(err)
	go func() { _ = informers.Start(s.Context()) }() // This fails only if the informer has already been started.
	informers.WaitForCacheSync(s.Context())
	return runs
}

// expect waits until the given Jobs have started since the last call, in that order, and no others.
func (r *jobRuns) expect(want ...string) {
	r.shop.Helper()
	r.shop.Eventually(func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		err := fmt.Errorf("the Jobs that ran on %s are %q, want %q", r.cluster, r.started, want)
		switch {
		case slices.Equal(r.started, want):
			r.started, err = nil, nil
		case len(r.started) >= len(want):
			err = user.PermanentError{Cause: err}
		}
		return err
	})
}

func jobWith(name string, b behaviour, argument string) string {
	return strings.Replace(job(name, b), "name: main,", fmt.Sprintf("name: main, args: [%q],", argument), 1)
}

func TestAJobRunsOnceForEachChange(t *testing.T) {
	const migrate = "Job/migrate"
	s := newShop(t, "once-each", "member2")
	runs := s.watchJobs("member2")
	release := func(schema string, b behaviour) {
		// The Job's labels change with every version, as a chart's do.
		labelled := s.Edit(jobWith("migrate", b, schema), "template: {", `template: {metadata: {labels: {version: "VERSION"}}, `)
		s.components.put(
			component("migrate", labelled), with(component("seed", job("seed-"+schema, works)), "dependsOn: [migrate]"),
			with(component("settings", configMap("settings", versionedSettings)), "dependsOn: [seed]"))
		s.submit()
	}
	s.components.drop("web", "data", "setup")
	release("7", works)
	s.shipped()
	runs.expect("migrate 7", "seed-7")

	t.Log("a changed Job waits for the pods of the old one to go, and what depends on it waits for its run")
	letGo := s.holdDeletion("member2", migrate)
	release("8", waits.on("member2"))
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migrate: waiting for its last run")
	letGo()
	runs.expect("migrate 8")
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migrate: it has not completed yet")
	s.expectVersion(1, "member2")
	s.endJob("member2", "migrate", batchv1.JobComplete)
	s.shipped()
	runs.expect("seed-8")
	s.awaitGone(firstTwo, "Job/seed-7")

	t.Log("neither a rollback runs a Job, nor the newer spec after it, nor a repair")
	s.runAction(v1alpha1.ActionRollback)
	s.rolledBack()
	release("8", waits.on("member2"))
	s.shipped()
	s.delete("member2", migrate)
	s.awaitNextCheck("member2", theSettings)
	s.complete("member2")

	t.Log("nor an edit back to an earlier spec")
	release("7", works)
	s.shipped()
	runs.expect()
}

// TestARetryRunsAFailedJobOnce is not parallel, because it stops the controller.
func TestARetryRunsAFailedJobOnce(t *testing.T) {
	const migrate = "retried-migrate"
	s := fixture{suite.New(t, limit), "retried"}.openShop("member2")
	runs := s.watchJobs("member2")
	s.components = parts{
		"{name: migrate, type: task, properties: {image: waits-on-member2}}",
		with(component("settings", configMap("settings", versionedSettings)), "dependsOn: [migrate]"),
	}
	s.submit()
	runs.expect(migrate)
	s.endJob("member2", migrate, batchv1.JobFailed)
	s.Fails(s.name, "member2", jobFailure)
	s.runAction(v1alpha1.ActionRetry)
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "it has not completed yet")
	func() {
		defer s.scaleController(2)
		s.scaleController(0)
		runs.expect(migrate)
		s.endJob("member2", migrate, batchv1.JobFailed)
	}()
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, jobFailure)
	s.Fails(s.name)
	s.delete("member2", "Job/"+migrate)
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "it was deleted before it had completed")
	runs.expect()

	s.runAction(v1alpha1.ActionRetry)
	runs.expect(migrate)
	s.endJob("member2", migrate, batchv1.JobComplete)
	s.shipped()

	t.Log("the definition's health policy does not miss a finished Job")
	s.delete("member2", "Job/"+migrate)
	s.ship()
	runs.expect()
}

func TestARunningJobStopsTheDeadline(t *testing.T) {
	s := newShop(t, "slow-job", "member2")
	s.components = parts{component("slow", job("slow", waits))}
	s.oneStep("rolloutStrategy: {progressDeadline: 30s, maxFailures: 1}")
	s.submit()
	s.entry("prod", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "it has not completed yet")
	s.startJob("member1", "slow")

	// Both turns began together, and the other Job never gets a pod.
	s.entry("prod", "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonDeadlineExceeded)
	s.entry("prod", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "it has not completed yet")
}

// startJob gives a Job a running pod.
func (s *shop) startJob(cluster, name string) {
	s.Helper()
	var j batchv1.Job
	member := s.clusters[cluster]
	s.Must(member.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, &j))
	pod := &corev1.Pod{Spec: j.Spec.Template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.name, Name: name, Labels: j.Spec.Template.Labels,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&j, batchv1.SchemeGroupVersion.WithKind("Job"))},
	}}
	// A new namespace takes a moment to get its ServiceAccount.
	s.Eventually(func() error { return member.Create(s.Context(), pod) })
	pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	s.Must(member.Status().Update(s.Context(), pod))
	j.Status = batchv1.JobStatus{StartTime: new(metav1.Now()), Active: 1}
	s.Must(member.Status().Update(s.Context(), &j))
}
