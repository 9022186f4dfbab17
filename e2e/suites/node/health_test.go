package node

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func TestHealthOfPlainObjects(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	for name, test := range map[string]func(healthFixture){
		"crash-loop":     healthFixture.failAtACrashLoopAndAcceptItsFix,
		"missing-image":  healthFixture.failAtAMissingImage,
		"failed-job":     healthFixture.failAtAFailedJob,
		"two-restarts":   healthFixture.tolerateTwoRestarts,
		"unbound-claim":  healthFixture.acceptAClaimWithNoConsumer,
		"ignored":        healthFixture.ignoreAnAnnotatedObject,
		"scaled-by-hand": healthFixture.leaveReplicasAlone,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := healthFixture{newFixture(t), "health-" + name}
			f.Limit = 4 * time.Minute // This is well below progressDeadline, so that no failure can be caused by the deadline.
			f.Cleanup(func() {
				_, err := f.User.Run(context.WithoutCancel(t.Context()), "kubectl", "delete", "--ignore-not-found",
					"application.core.oam.dev/"+f.name, "--timeout="+f.Limit.String())
				f.Must(err)
			})
			f.ExplainFailure(f.name)
			test(f)
		})
	}
}

// A healthFixture deploys one object to the hub. It has the same name as its Application.
type healthFixture struct {
	fixture
	name string
}

const oneObject = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: NAME, type: k8s-objects, properties: {objects: [%s]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [local]}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where]}}
`

// scriptDeployment is ready only once its script has made /state/ready. That folder outlasts a restart.
const scriptDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {selector: {matchLabels: {app: NAME}},
        template: {metadata: {labels: {app: NAME}}, spec: {terminationGracePeriodSeconds: 1, volumes: [{name: state, emptyDir: {}}],
          containers: [{name: app, image: "` + shellImage + `", command: [/bin/sh, -c, %q],
            volumeMounts: [{name: state, mountPath: /state}],
            readinessProbe: {exec: {command: [/bin/test, -f, /state/ready]}, periodSeconds: 1}}]}}}}`

const (
	// shellImage crashes only by its own entrypoint, which the tests replace.
	shellImage = "registry.example.com/storefront:crashes"

	crashScript = "echo opening the shop; echo the till is jammed >&2; exit 3"
	serveScript = "touch /state/ready; exec sleep inf"
)

func deploymentRunning(script string) string { return fmt.Sprintf(scriptDeployment, script) }

func (f healthFixture) release(object string) {
	f.Helper()
	f.Up(strings.ReplaceAll(fmt.Sprintf(oneObject, object), "NAME", f.name))
}

// expectFailure expects the cluster to fail with a message that starts with the object and a cause.
func (f healthFixture) expectFailure(kind, cause string, fragments ...string) {
	f.Helper()
	status := f.ClusterStatus(f.name+"-ship", fleet.Hub, v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, fragments...)
	if want := fmt.Sprintf("%s %s/%s: %s", kind, user.Namespace, f.name, cause); !strings.HasPrefix(status.Message, want) {
		f.Errorf("the message is %q, want it to start with %q", status.Message, want)
	}
	f.Fails(f.name, cause)
}

func (f healthFixture) expectComplete(revision int) {
	f.Helper()
	f.Succeeds(f.name)
	f.Running(f.name)
	status := f.ClusterStatus(f.name+"-ship", fleet.Hub, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
	if want := fmt.Sprintf("%s-v%d", f.name, revision); status.Revision != want {
		f.Errorf("the cluster is complete at %s, want %s", status.Revision, want)
	}
}

func (f healthFixture) get(object client.Object) {
	f.Helper()
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: user.Namespace, Name: f.name}, object))
}

func (f healthFixture) expectAvailable(want int32) {
	f.Helper()
	var d appsv1.Deployment
	if f.get(&d); d.Status.AvailableReplicas != want {
		f.Errorf("%d pods are available, want %d", d.Status.AvailableReplicas, want)
	}
}

func (f healthFixture) failAtACrashLoopAndAcceptItsFix() {
	f.release(deploymentRunning(crashScript))
	// The runtime may log the two streams in either order.
	f.expectFailure("Deployment", "container app is in a crash loop (exit code 3)", "opening the shop", "the till is jammed")

	// The crashing pod stays until the new one is ready, and this makes sure that it is seen.
	f.release(deploymentRunning("sleep 15; " + serveScript))
	f.expectComplete(2)
	f.expectAvailable(1)
}

func (f healthFixture) failAtAMissingImage() {
	f.release(f.Edit(deploymentRunning(serveScript), "storefront:crashes", "storefront:absent"))
	f.expectFailure("Deployment", "container app cannot pull image registry.example.com/storefront:absent: it does not exist")
}

func (f healthFixture) failAtAFailedJob() {
	f.release(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: NAME}, spec: {backoffLimit: 1,
        template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q, command: [/bin/sh, -c, %q]}]}}}}`, shellImage, crashScript))
	f.expectFailure("Job", "it failed", "backoff limit", "exit code 3", "the till is jammed")
}

func (f healthFixture) tolerateTwoRestarts() {
	f.release(deploymentRunning("for run in 1 2; do mkdir /state/$run && exit 1; done; " + serveScript))
	f.expectComplete(1)
	var pods corev1.PodList
	f.Must(f.User.Hub.List(f.Context(), &pods, client.InNamespace(user.Namespace), client.MatchingLabels{"app": f.name}))
	if len(pods.Items) != 1 || pods.Items[0].Status.ContainerStatuses[0].RestartCount != 2 {
		f.Errorf("want one pod that has restarted twice, got %+v", pods.Items)
	}
}

func (f healthFixture) acceptAClaimWithNoConsumer() {
	f.Apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ` + f.name + `},
  provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}`)
	f.release(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: NAME},
        spec: {storageClassName: NAME, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`)
	f.expectComplete(1)
	var claim corev1.PersistentVolumeClaim
	if f.get(&claim); claim.Status.Phase != corev1.ClaimPending {
		f.Errorf("the claim is %s, want it to be still pending", claim.Status.Phase)
	}
}

func (f healthFixture) ignoreAnAnnotatedObject() {
	annotated := fmt.Sprintf("metadata: {name: NAME, annotations: {%s: %s}}", v1alpha1.AnnotationHealth, v1alpha1.HealthIgnore)
	f.release(f.Edit(deploymentRunning(crashScript), "metadata: {name: NAME}", annotated))
	f.expectComplete(1)
	f.expectAvailable(0)
}

// leaveReplicasAlone scales as an autoscaler does, through the subresource.
func (f healthFixture) leaveReplicasAlone() {
	f.release(deploymentRunning(serveScript))
	f.expectComplete(1)
	f.Do("kubectl", "scale", "deployment", f.name, "--replicas=2")

	f.release(deploymentRunning("echo the second release; " + serveScript))
	f.expectComplete(2)
	f.expectAvailable(2)
}
