package hub

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const webApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: web, type: webservice, properties: {image: "web:1"}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [member1], namespace: NAME}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where]}}
`

// readyDeployments marks the fixture's Deployments as ready, because the lab runs no pods.
func (f fixture) readyDeployments(cluster string) error {
	member := f.Cluster(cluster)
	var deployments appsv1.DeploymentList
	errs := []error{member.List(f.Context(), &deployments, client.InNamespace(f.name))}
	for _, d := range deployments.Items {
		d.Status = readyStatus(&d)
		errs = append(errs, member.Status().Update(f.Context(), &d))
	}
	return errors.Join(errs...)
}

func TestAClusterFailsAtItsDeadline(t *testing.T) {
	f := parallel(t, "deadline")
	f.Up(f.Edit(f.fill(webApplication), "{policies:", "{rolloutStrategy: {progressDeadline: 15s}, policies:"))
	f.Fails(f.name, "1 of 1 clusters failed", "member1", "not healthy within 15s")
	status := f.ClusterStatus("deadline-ship", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonDeadlineExceeded, "Deployment deadline/web", "web: Ready:0/1")
	if state := status.Components["web"]; state != v1alpha1.ComponentTimeout {
		t.Errorf("the component is %s, want timeout", state)
	}

	f.Must(f.readyDeployments("member1"))
	f.ClusterStatus("deadline-ship", "member1", v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
}

func TestTheApplicationReportsAnUnreachableCluster(t *testing.T) {
	f := parallel(t, "cut-off")
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, ownPort())
	f.Must(err)
	open, cut := context.WithCancel(t.Context())
	defer cut()
	f.Must(endpoint.Open(open))
	f.join(config, "clusterSet: cut-off-prod")
	f.Running(f.name + "-join")
	f.defineSet("staging", "member1")
	f.Up(f.fill(settingsApplication))
	f.Running(f.name)

	cut()
	f.ClusterStatus("cut-off-ship", f.name, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable)
	f.AwaitStatusContains(f.name, "Healthy: ❌", "Details: unhealthy", "healthy on 1 of 2 clusters", "the cluster is unreachable")

	f.Must(endpoint.Open(t.Context()))
	f.AwaitStatusContains(f.name, "Healthy: ✅", "Details: running")
}
