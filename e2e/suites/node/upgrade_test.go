package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

const (
	// steady is the name of an Application, its vCluster, and the namespace of its workload there and on the hub.
	steady        = "steady"
	steadyRollout = "steady-ship"
	laterVersion  = "99.0.0"

	steadyApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: steady}
spec:
  components:
    - {name: steady, type: vcluster, properties: {clusterSet: steady-first, deletionPolicy: Delete}}
    - {name: worker, type: worker, properties: {image: "registry.example.com/storefront:1.0", env: [{name: GREETING, value: %s}]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [steady-first, steady-last], namespace: steady}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [steady]}}
      - name: ship
        type: clusterset-deploy
        properties: {policies: [where], rolloutStrategy: {type: ProgressivePerGroup, approveBefore: [steady-last]}}
`
	steadyLast = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterSet, metadata: {name: steady-last}, spec: {clusters: [local]}}`
)

func TestTheAddonIsReplacedInMidRollout(t *testing.T) {
	var before map[string]string
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "a second revision has reached one cluster of two", func(f fixture) {
		f.Apply(steadyLast)
		f.Up(fmt.Sprintf(steadyApplication, "old"))
		f.expectHalfway("old")
		f.Do("flotilla", "approve", steady, "--set=steady-last")
		f.Running(steady)
		f.Up(fmt.Sprintf(steadyApplication, "new"))
		f.expectHalfway("new")
		f.expectWorker(fleet.Hub, "old")
		before = f.steadyState()
	})
	expectUndisturbed := func(f fixture) {
		f.Helper()
		if diff := cmp.Diff(before, f.steadyState()); diff != "" {
			f.Errorf("something was restarted, replaced or rewritten (-before +now):\n%s", diff)
		}
	}
	expectCarriesOn := func(f fixture) {
		f.Helper()
		f.AwaitDoctorHealthy("kubevela", "package", "addon")
		f.expectReconciled()
		f.expectHalfway("new")
		expectUndisturbed(f)
	}

	step(t, "vela addon upgrade disturbs nothing", func(f fixture) {
		f.Do("vela", "addon", "upgrade", f.laterAddon())
		f.expectControllers(laterVersion)
		f.AwaitDoctorFinding("addon", doctor.Warning, "Flotilla "+laterVersion+", but this CLI is")
		expectCarriesOn(f)
	})
	step(t, "disabling the addon disturbs nothing", func(f fixture) {
		f.Do("vela", "addon", "disable", "flotilla", "--force")
		f.awaitDeleted("vela-system", "application/addon-flotilla")
		f.Do("kubectl", "wait", "--for=delete", "--timeout="+f.Limit.String(), "--namespace=flotilla-system", "pods", "--all")
		f.AwaitDoctorFinding("addon", doctor.Fault, "not enabled")
		expectUndisturbed(f)
	})
	step(t, "enabling the earlier version disturbs nothing", func(f fixture) {
		f.enableAddon()
		f.expectControllers(flotilla.Version())
		expectCarriesOn(f)
	})
	step(t, "the rollout finishes, and changes only the cluster that was left", func(f fixture) {
		f.Do("flotilla", "approve", steady, "--set=steady-last")
		f.Running(steady)
		f.expectWorker(fleet.Hub, "new")
		now := f.steadyState()
		for object, was := range before {
			if isLeft := strings.Contains(object, " steady/worker") || strings.Contains(object, "steady-local"); isLeft == (now[object] == was) {
				f.Errorf("%s was %q, and is %q", object, was, now[object])
			}
		}
	})
	step(t, "delete it", func(f fixture) {
		f.Do("vela", "delete", steady, "--yes")
		f.Eventually(func() error { return f.gone(steady) })
		f.Do("kubectl", "delete", "clusterset/steady-last", "namespace/"+steady)
	})
}

func (f fixture) expectHalfway(greeting string) {
	f.Helper()
	f.expectWorker(steady, greeting)
	f.ClusterStatus(steadyRollout, steady, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
	f.RolloutStatus(steadyRollout, v1alpha1.ReasonAwaitingApproval)
}

// expectReconciled makes the current controller reconcile the rollout, whose status may have been written by the
// previous controller.
func (f fixture) expectReconciled() {
	f.Helper()
	f.Do("flotilla", "pause", steady)
	f.Do("flotilla", "resume", steady)
	f.awaitEnvironmentMessage(steady, "Ready:")
}

// expectWorker waits until a cluster has one pod of the workload, which is ready and has a greeting.
func (f fixture) expectWorker(cluster, greeting string) {
	f.Helper()
	f.Eventually(func() error {
		var pods corev1.PodList
		if err := f.Cluster(cluster).List(f.Context(), &pods, client.InNamespace(steady)); err != nil || len(pods.Items) != 1 {
			return errors.Join(err, fmt.Errorf("%s has %d pods", cluster, len(pods.Items)))
		}
		pod := pods.Items[0]
		if statuses := pod.Status.ContainerStatuses; len(statuses) == 0 || !statuses[0].Ready || pod.Spec.Containers[0].Env[0].Value != greeting {
			return fmt.Errorf("the pod on %s is %s, with %v", cluster, pod.Status.Phase, pod.Spec.Containers[0].Env)
		}
		return nil
	})
}

// steadyState identifies the vCluster, all that runs in it, the workload on the hub, and the objects that they come from.
func (f fixture) steadyState() map[string]string {
	f.Helper()
	state := map[string]string{}
	for _, namespace := range []string{"vcluster-" + steady, steady} {
		var pods corev1.PodList
		f.Must(f.User.Hub.List(f.Context(), &pods, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			key := "Pod " + namespace + "/" + pod.Name
			state[key] = fmt.Sprint(pod.UID, " deleted:", pod.DeletionTimestamp != nil)
			for _, c := range pod.Status.ContainerStatuses {
				state[key] += fmt.Sprint(" ", c.ContainerID, " restarts:", c.RestartCount)
			}
		}
	}
	const identities = `--output=jsonpath={range .items[*]}{.kind} {.metadata.namespace}/{.metadata.name}={.metadata.uid} {.metadata.generation}{"\n"}{end}`
	kinds := "applications.core.oam.dev,clusterinventories,vclusterenvironments,clusterregistrations,releases.helm.crossplane.io,persistentvolumeclaims,statefulsets"
	for line := range strings.Lines(f.Do("kubectl", "get", kinds, "--all-namespaces", identities)) {
		if object, identity, _ := strings.Cut(strings.TrimSpace(line), "="); strings.Contains(object, steady) {
			state[object] = identity
		}
	}
	f.Must(suite.Contains(fmt.Sprint(state), "Pod vcluster-steady/steady-0", "Pod vcluster-steady/worker-", "Pod steady/worker-", "Release /vcluster.steady", "ClusterInventory default/steady-local"))
	return state
}

// expectControllers waits until both of the controller's pods, and no others, are of a version.
func (f fixture) expectControllers(release string) {
	f.Helper()
	f.Eventually(func() error {
		var d appsv1.Deployment
		if err := f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: "flotilla-system", Name: "flotilla"}, &d); err != nil {
			return err
		}
		images := f.Do("kubectl", "get", "pods", "--namespace="+d.Namespace, "--selector=app.oam.dev/component=flotilla", "--output=jsonpath={.items[*].spec.containers[0].image}")
		if want := lab.Registry + "/flotilla-controller:v" + release; images != want+" "+want || d.Status.ReadyReplicas != 2 {
			return fmt.Errorf("%d replicas are ready, of %s", d.Status.ReadyReplicas, images)
		}
		return nil
	})
}

// laterAddon returns the folder of an addon with a higher version, other images and other definitions.
// Its charts are not pushed, so a vCluster that moved to them would fail.
func (f fixture) laterAddon() string {
	f.Helper()
	folder := filepath.Join(f.TempDir(), "flotilla")
	f.Must(os.CopyFS(folder, os.DirFS(filepath.Join(f.User.Root, "dist", "flotilla"))))
	edit := func(file, old, replacement string) {
		text, err := os.ReadFile(file)
		f.Must(err)
		f.Must(os.WriteFile(file, []byte(f.Edit(string(text), old, replacement)), 0o600))
	}
	edit(filepath.Join(folder, "metadata.yaml"), "version: "+flotilla.Version(), "version: "+laterVersion)
	definitions, err := filepath.Glob(filepath.Join(folder, "definitions", "*.cue"))
	f.Must(err)
	for _, file := range definitions {
		edit(file, "\ntemplate: {\n", "\ntemplate: {\n\t_later: true\n")
	}

	for _, program := range []string{"flotilla-controller", "flotilla-function", "flotilla-overcommit"} {
		repository, err := name.NewRepository(lab.Registry + "/" + program)
		f.Must(err)
		image, err := remote.Image(repository.Tag("v"+flotilla.Version()), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
		f.Must(err)
		relabelled := mutate.Annotations(image, map[string]string{"org.opencontainers.image.version": laterVersion}).(v1.Image)
		f.Must(remote.Write(repository.Tag("v"+laterVersion), relabelled))
	}
	return folder
}
