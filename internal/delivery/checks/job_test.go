package checks

import (
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A jobFixture is a run of a job check, on a cluster whose Jobs the test ends.
type jobFixture struct {
	t   *testing.T
	api *fake.Clientset
	run Run
}

func newJobFixture(t *testing.T) *jobFixture {
	f := &jobFixture{t: t, api: fake.NewSimpleClientset(), run: Run{
		Application: types.NamespacedName{Namespace: "team", Name: "shop"}, Cluster: newJoinedCluster(t).Cluster,
		CheckOrder: rollout.CheckOrder{ID: "smoke/1", Since: time.Unix(100, 5), Check: rollout.Check{Name: "smoke", Job: &rollout.JobCheck{
			Namespace: "shop", Image: "smoke", Env: map[string]string{"A": "$(URL)/a"}, Target: &webService,
		}}},
	}}
	f.run.Cluster.Typed = func() kubernetes.Interface { return f.api }
	f.api.PrependReactor("create", "jobs", func(action clienttesting.Action) (bool, runtime.Object, error) {
		job := action.(clienttesting.CreateAction).GetObject().(*batchv1.Job)
		job.UID, job.Spec.Selector = types.UID(job.Name), &metav1.LabelSelector{MatchLabels: map[string]string{"job": job.Name}}
		return false, nil, nil
	})
	return f
}

func (f *jobFixture) must(_ any, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *jobFixture) jobs(want int) []batchv1.Job {
	f.t.Helper()
	list, err := f.api.BatchV1().Jobs("shop").List(f.t.Context(), metav1.ListOptions{})
	if err != nil || len(list.Items) != want {
		f.t.Fatalf("want %d Jobs, got %v and error %v", want, list, err)
	}
	return list.Items
}

func (f *jobFixture) end(job batchv1.Job, how batchv1.JobConditionType, reason string) {
	job.Status = batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue, Reason: reason, Message: "the controller's words"}}}
	f.must(f.api.BatchV1().Jobs("shop").UpdateStatus(f.t.Context(), &job, metav1.UpdateOptions{}))
}

func (f *jobFixture) addPod(job batchv1.Job, state corev1.ContainerState) {
	job.Status.Active = 1
	f.must(f.api.BatchV1().Jobs("shop").UpdateStatus(f.t.Context(), &job, metav1.UpdateOptions{}))
	f.must(f.api.CoreV1().Pods("shop").Create(f.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: job.Name, Labels: job.Spec.Selector.MatchLabels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&job, batchv1.SchemeGroupVersion.WithKind("Job"))},
		},
		Spec:   job.Spec.Template.Spec,
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "check", Image: "smoke", State: state}}},
	}, metav1.CreateOptions{}))
}

func TestEachJobRunsOnceAcrossRestarts(t *testing.T) {
	f := newJobFixture(t)
	expectOutcome(t, New(f.run).Measure(t.Context()), rollout.Inconclusive, "", "has not completed")
	f.run.Since = f.run.Since.Truncate(time.Second)
	m := New(f.run)
	expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", "has not completed")
	if !m.(Poller).Pending() {
		t.Error("a running Job is not pending")
	}
	f.end(f.jobs(1)[0], batchv1.JobComplete, "")
	expectOutcome(t, m.Measure(t.Context()), rollout.WithinLimit, "exit code 0", "")
	expectOutcome(t, m.Measure(t.Context()), rollout.Inconclusive, "", "-2: it has not completed")

	expectOutcome(t, New(f.run).Measure(t.Context()), rollout.WithinLimit, "exit code 0", "")
	f.run.Result.Passes = 1
	expectOutcome(t, New(f.run).Measure(t.Context()), rollout.Inconclusive, "", "-2: it has not completed")
	f.jobs(2)

	neighbour := f.run
	neighbour.Application.Name = "other"
	New(neighbour).Measure(t.Context())
	f.must(nil, m.Cleanup(t.Context()))
	if left := f.jobs(1)[0]; left.Annotations[AnnotationCheck] != "team/other/smoke" {
		t.Errorf("the wrong Job is left: %v", left.ObjectMeta)
	}
}

func TestAJobIsGivenTheNewRevisionsURL(t *testing.T) {
	for want, target := range map[string]rollout.CheckTarget{
		"http://web.shop.svc:80":                 webService,
		"http://web-00002.shop.svc.example.test": {Namespace: "shop", Name: "web", Knative: true},
	} {
		f := newJobFixture(t)
		f.run.Job.Target = &target
		New(f.run).Measure(t.Context())
		if env := f.jobs(1)[0].Spec.Template.Spec.Containers[0].Env; !slices.Equal(env, []corev1.EnvVar{{Name: "URL", Value: want}, {Name: "A", Value: "$(URL)/a"}}) {
			t.Errorf("want the URL %s first, got %v", want, env)
		}
	}
}

func TestOnlyAContainerThatRanFailsAJobCheck(t *testing.T) {
	cannotPull := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "registry is down"}}
	for name, c := range map[string]struct {
		container              corev1.ContainerState
		failure, value, saying string
		verdict                rollout.Verdict
	}{
		"Exit": {
			container: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3, Message: "the cart is empty"}},
			failure:   batchv1.JobReasonBackoffLimitExceeded, verdict: rollout.OutsideLimit, value: "exit code 3", saying: "-1: container check exited (exit code 3): the cart is empty",
		},
		"TooSlow": {
			container: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			failure:   batchv1.JobReasonDeadlineExceeded, verdict: rollout.OutsideLimit, value: "not finished after 10 minutes",
		},
		"NoSuchCommand": {
			container: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError", Message: "no such file"}},
			failure:   batchv1.JobReasonBackoffLimitExceeded, saying: "no such file",
		},
		"NoImage":           {container: cannotPull, saying: "cannot pull image smoke"},
		"NoImageByDeadline": {container: cannotPull, failure: batchv1.JobReasonDeadlineExceeded, saying: "not seen to start"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newJobFixture(t)
			m := New(f.run)
			m.Measure(t.Context())
			f.addPod(f.jobs(1)[0], c.container)
			if m.Measure(t.Context()); c.failure != "" {
				f.end(f.jobs(1)[0], batchv1.JobFailed, c.failure)
			}
			expectOutcome(t, m.Measure(t.Context()), c.verdict, c.value, c.saying)
		})
	}
}

func TestAJobHasAFixedUserExceptOnOpenShift(t *testing.T) {
	for _, openShift := range []bool{false, true} {
		f, cluster := newJobFixture(t), newJoinedCluster(t)
		cluster.Typed, f.run.Cluster = f.run.Cluster.Typed, cluster.Cluster
		if openShift {
			cluster.serveJSON("/apis/security.openshift.io", `{"kind": "APIGroup"}`)
		}
		New(f.run).Measure(t.Context())
		if got := f.jobs(1)[0].Spec.Template.Spec.SecurityContext; (got.RunAsUser == nil) != openShift || (got.RunAsGroup == nil) != openShift || !*got.RunAsNonRoot {
			t.Errorf("with OpenShift %t, got %v", openShift, got)
		}
	}
}

func TestAJobPullsItsImageWithTheChecksSecrets(t *testing.T) {
	f := newJobFixture(t)
	f.run.Job.ImagePullSecrets = []string{"login"}
	New(f.run).Measure(t.Context())
	if got := f.jobs(1)[0].Spec.Template.Spec.ImagePullSecrets; !slices.Equal(got, []corev1.LocalObjectReference{{Name: "login"}}) {
		t.Errorf("got %v", got)
	}
}

func TestAJobObeysVelaCoresLimits(t *testing.T) {
	f := newJobFixture(t)
	f.run.Limits = kubevela.Limits{ResourceTypes: "blacklist:Job.v1.batch"}
	expectOutcome(t, New(f.run).Measure(t.Context()), rollout.Inconclusive, "", "--allow-resource-types")
	f.jobs(0)
}
