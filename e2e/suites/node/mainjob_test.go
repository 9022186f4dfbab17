package node

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// TestMainJob runs every command of docs/tutorial.md, and adds faults and checks of its own between them.
func TestMainJob(t *testing.T) {
	step(t, "the tutorial's URLs answer although the controller is killed during the join", demoWithAKill)
	step(t, "each vCluster has its own overrides", overridesInside)
	step(t, "the day-to-day commands find the vClusters, URLs and logs", func(f fixture) { f.expectCommands(demo.Application, demo.Prod, "prod") })
	step(t, "a change to prod leaves staging alone", changeProd)
	step(t, "a bad patch path changes no cluster", badPatch)
	step(t, "an image that crashes fails its clusters", crash)
	step(t, "the tutorial's clean-up leaves nothing", func(f fixture) {
		f.followTutorial(f.readTutorial().CleanUp)
		f.expectShopGone()
	})
}

func demoWithAKill(f fixture) {
	velaCore := f.pods("vela-system", "app.kubernetes.io/name", "vela-core")
	var printed strings.Builder
	ended := make(chan error, 1)
	go func() { ended <- demo.Run(f.Context(), f.User, &printed) }()

	f.Eventually(func() error {
		if len(ended) > 0 {
			return user.PermanentError{Cause: errors.Join(errors.New("the demo ended before any join began"), <-ended)}
		}
		var r v1alpha1.ClusterRegistration
		err := f.User.Hub.Get(f.Context(), types.NamespacedName{Name: demo.Prod}, &r)
		if stage := r.Status.AtProvider.Stage; err == nil && (stage == "" || stage == v1alpha1.StageJoined) {
			return fmt.Errorf("the join is at stage %q", stage)
		}
		return err
	})
	killed := f.pods("flotilla-system", "app.oam.dev/component", "flotilla")
	f.killProcesses(killed)

	f.Must(<-ended)
	f.Log(printed.String())
	f.expectTranscript(printed.String(), f.readTutorial().Deploy)
	f.Must(suite.Contains(printed.String(), "\nhello\n", "\nhello from shop-prod in us\n", "bin/lab down", "Addon flotilla enabled successfully."))
	if strings.Contains(printed.String(), "goroutine") {
		f.Error("the demo printed a stack trace")
	}
	f.Must(suite.Contains(strings.Join(strings.Fields(printed.String()), " "), "vcluster shop-prod AddOns", "rollout to shop-staging complete"))
	f.Must(suite.Contains(f.Status(demo.Application), "Healthy: ✅", "Details: running"))
	f.Must(suite.Contains(f.Do("vela", "cluster", "list"), demo.Staging, demo.Prod))
	for _, pod := range f.pods("flotilla-system", "app.oam.dev/component", "flotilla") {
		if ended := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated; ended == nil || ended.ExitCode != 137 {
			f.Errorf("pod %s was not killed: %+v", pod.Name, pod.Status.ContainerStatuses)
		}
	}
	now := f.pods("vela-system", "app.kubernetes.io/name", "vela-core")[0]
	if now.UID != velaCore[0].UID || now.Status.ContainerStatuses[0].RestartCount != velaCore[0].Status.ContainerStatuses[0].RestartCount {
		f.Error("vela-core was restarted")
	}
}

func (f fixture) pods(namespace, label, value string) []corev1.Pod {
	f.Helper()
	var pods corev1.PodList
	f.Must(f.User.Hub.List(f.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{label: value}))
	if len(pods.Items) == 0 {
		f.Fatalf("no pod in %s has the label %s=%s", namespace, label, value)
	}
	return pods.Items
}

// killProcesses gives pods no chance to hand their Lease over, as deleting them would.
func (f fixture) killProcesses(pods []corev1.Pod) {
	f.Helper()
	for _, pod := range pods {
		id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
		f.Do("runc", "--root=/run/containerd/runc/k8s.io", "kill", id, "KILL")
	}
}

func (f fixture) service(cluster string) user.KnativeService {
	f.Helper()
	service, err := f.User.KnativeService(f.Context(), cluster, demo.Service)
	f.Must(err)
	return service
}

func overridesInside(f fixture) {
	for cluster, want := range map[string]struct {
		environment string
		concurrency int64
	}{demo.Staging: {"staging", 0}, demo.Prod: {"production", 50}} {
		service := f.service(cluster)
		if got := service.Labels["environment"]; got != want.environment {
			f.Errorf("%s has the label environment=%q, want %q", cluster, got, want.environment)
		}
		if got := service.Spec.Template.Spec.ContainerConcurrency; got != want.concurrency {
			f.Errorf("%s has containerConcurrency %d, want %d", cluster, got, want.concurrency)
		}
	}
	f.Must(errors.Join(f.volumes(demo.Staging, 1), f.volumes(demo.Prod, 1)))
}

// generations returns the generation of every Knative object that a Service's spec reaches.
func (f fixture) generations(cluster string) map[string]int64 {
	f.Helper()
	generations := map[string]int64{}
	for _, kind := range []string{"Service", "Configuration", "Route", "Revision"} {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion("serving.knative.dev/v1")
		list.SetKind(kind + "List")
		f.Must(f.Cluster(cluster).List(f.Context(), list))
		if len(list.Items) == 0 {
			f.Fatalf("%s has no %s", cluster, kind)
		}
		for _, object := range list.Items {
			generations[fmt.Sprint(kind, " ", object.GetName(), " ", object.GetUID())] = object.GetGeneration()
		}
	}
	return generations
}

func (f fixture) expectGenerations(cluster string, before map[string]int64) {
	f.Helper()
	if diff := cmp.Diff(before, f.generations(cluster)); diff != "" {
		f.Errorf("%s has changed (-before +now):\n%s", cluster, diff)
	}
}

func changeProd(f fixture) {
	staging, revision := f.generations(demo.Staging), f.service(demo.Prod).Status.LatestReadyRevisionName
	f.followTutorial(f.readTutorial().Change)
	f.Running(demo.Application)

	if now := f.service(demo.Prod).Status.LatestReadyRevisionName; now == revision {
		f.Errorf("prod is still at revision %s", now)
	}
	f.expectGenerations(demo.Staging, staging)
	f.expectAnswer(demo.Staging, "hello")
	f.Eventually(func() error { // Traefik reports a route ready a moment before it uses it.
		answer, err := f.User.Call(f.Context(), demo.Prod, demo.Service)
		return errors.Join(err, suite.Contains(answer, "welcome to shop-prod in us"))
	})
}

func badPatch(f fixture) {
	staging, prod := f.generations(demo.Staging), f.generations(demo.Prod)
	changesBoth := f.Edit(f.shop(), "LOG_LEVEL: debug", "LOG_LEVEL: info")
	const lastOfProd = "labels: {environment: production}"
	f.Up(f.Edit(changesBoth, lastOfProd, lastOfProd+"\n                  specOverride: [{op: add, path: /spec/templte/spec/containerConcurrency, value: 50}]"))
	f.Fails(demo.Application, `set "prod"`, "Service default/storefront", "/spec/templte/spec/containerConcurrency")
	f.expectGenerations(demo.Staging, staging)
	f.expectGenerations(demo.Prod, prod)
}

func crash(f fixture) {
	f.Up(f.Edit(f.shop(), "storefront:1.0", "storefront:crashes"))
	const object, logged = "Service default/storefront: ", "the shelves have collapsed"
	for _, cluster := range []string{demo.Staging, demo.Prod} {
		status := f.ClusterStatus("shop-ship", cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, logged)
		if !strings.HasPrefix(status.Message, object) {
			f.Errorf("the message of %s is %q, want it to start with %q", cluster, status.Message, object)
		}
		if state := status.Components[demo.Service]; state != v1alpha1.ComponentNonCompliant {
			f.Errorf("the component on %s is %s, want nonCompliant", cluster, state)
		}
	}
	f.Fails(demo.Application, "clusters failed", object)
	f.expectAnswer(demo.Staging, "hello") // The old revision still serves, and does not count.
}

func deleteShop(f fixture) {
	f.Do("vela", "delete", demo.Application, "--yes")
	f.expectShopGone()
}

func (f fixture) expectShopGone() {
	f.Helper()
	f.expectGone(demo.Staging, demo.Prod)
	if left := f.Do("kubectl", "get", "applications,clustersetrollouts,clusterinventories", "--output=name"); left != "" {
		f.Errorf("left behind:\n%s", left)
	}
}
