// Package node tests the upgrade from child Applications on a real node, where pods run and take calls.
package node

import (
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/suites/upgrade"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

func TestMain(m *testing.M) { os.Exit(upgrade.Within(lab.Options{}, m.Run)) }

const (
	// shop is the name of the Application, its vCluster, and the namespace of its workload there and on the hub.
	shop    = "shop"
	rollout = "shop-ship"

	application = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components:
    - {name: shop, type: vcluster, properties: {clusterSet: staging, addons: {knative-serving: {enabled: false}}}}
    - name: web
      type: webservice
      properties:
        image: registry.example.com/storefront:1.0
        env: [{name: GREETING, value: %s}, {name: PORT, value: "8080"}]
        readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 1}
      traits:
        - {type: expose, properties: {port: [8080]}}
        - {type: storage, properties: {configMap: [{name: settings, mountPath: /etc/settings, data: {currency: EUR}}]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [staging, prod], namespace: shop}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [shop]}}
      - name: ship
        type: clusterset-deploy
        properties: {policies: [where], rolloutStrategy: {type: ProgressivePerGroup, approveBefore: [prod]}}
`
	prod = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterSet, metadata: {name: prod}, spec: {clusters: [local]}}`
)

func TestCallersSeeNoUpgrade(t *testing.T) {
	f := suite.New(t, demo.Limit)
	f.ExplainFailure(shop)
	earlierCLI := upgrade.InstallEarlier(f)
	f.Apply(prod)
	f.Up(fmt.Sprintf(application, "old"))
	expectHalfway(f)
	f.Do(earlierCLI, "approve", shop, "--set=prod")
	f.Running(shop)
	f.Up(fmt.Sprintf(application, "new"))
	awaitOnePod(f, shop, "new")
	expectHalfway(f)
	before := pods(f)

	if !t.Run("through the upgrade", func(t *testing.T) {
		f := suite.New(t, demo.Limit)
		callers := []*suite.Caller{f.KeepCalling(address(f, shop), "", "new"), f.KeepCalling(address(f, fleet.Hub), "", "old")}
		upgrade.InstallCurrent(f)
		upgrade.AwaitTakeover(f, shop, shop, fleet.Hub)
		if children := upgrade.Children(f, shop); len(children) > 0 {
			t.Errorf("there are still children for %v", children)
		}
		// Only the new controller can have answered these requests, so it wrote the status.
		f.Do("flotilla", "pause", shop)
		f.Do("flotilla", "resume", shop)
		expectHalfway(f)
		for _, caller := range callers {
			caller.AwaitCalls(100)
		}
		if diff := cmp.Diff(before, pods(f)); diff != "" {
			t.Errorf("pods were restarted or replaced (-before +now):\n%s", diff)
		}
	}) {
		t.FailNow()
	}

	t.Run("through the rest of the rollout", func(t *testing.T) {
		f := suite.New(t, demo.Limit)
		f.KeepCalling(address(f, shop), "", "new")
		f.Do("flotilla", "approve", shop, "--set=prod")
		f.Running(shop)
		awaitOnePod(f, fleet.Hub, "new")
		if diff := cmp.Diff(before["vcluster-"+shop], pods(f)["vcluster-"+shop]); diff != "" {
			t.Errorf("pods were restarted or replaced on the cluster that was done (-before +now):\n%s", diff)
		}
	})

	t.Run("the vCluster is isolated only when asked", func(t *testing.T) {
		f := suite.New(t, demo.Limit)
		f.AwaitDoctorFinding("isolation", doctor.Warning, shop, "isolated: true")
		f.KeepCalling(address(f, shop), "", "new")
		f.Up(f.Edit(fmt.Sprintf(application, "new"), "clusterSet: staging,", "clusterSet: staging, network: {isolated: true},"))
		f.AwaitDoctorFinding("isolation", doctor.OK)
		f.Running(shop)
		f.Do("kubectl", "get", "networkpolicy", "flotilla-isolation", "--namespace=vcluster-"+shop)
	})

	t.Run("the vCluster sleeps and wakes, on its old CompositionRevision", func(t *testing.T) {
		f := suite.New(t, demo.Limit)
		f.Do("flotilla", "cluster", "sleep", shop)
		if left := f.Do("kubectl", "get", "pods", "--namespace=vcluster-"+shop, "--output=name"); left != "" {
			t.Errorf("it is asleep, but has these pods:\n%s", left)
		}
		f.ClusterStatus(rollout, shop, v1alpha1.ClusterComplete, v1alpha1.ReasonAsleep)
		f.Running(shop)
		f.Do("flotilla", "cluster", "wake", shop)
		f.ClusterStatus(rollout, shop, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		awaitOnePod(f, shop, "new")
	})
}

func expectHalfway(f suite.Test) {
	f.Helper()
	f.ClusterStatus(rollout, shop, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
	f.RolloutStatus(rollout, v1alpha1.ReasonAwaitingApproval)
}

// address returns the URL of a cluster's Service. A vCluster's has the same address on the node.
func address(f suite.Test, cluster string) string {
	f.Helper()
	var service corev1.Service
	f.Must(f.Cluster(cluster).Get(f.Context(), client.ObjectKey{Namespace: shop, Name: "web"}, &service))
	return "http://" + net.JoinHostPort(service.Spec.ClusterIP, "8080")
}

// awaitOnePod waits until a cluster has one pod of the workload, which has a greeting.
func awaitOnePod(f suite.Test, cluster, greeting string) {
	f.Helper()
	c := f.Cluster(cluster)
	f.Eventually(func() error {
		var list corev1.PodList
		if err := c.List(f.Context(), &list, client.InNamespace(shop)); err != nil {
			return err
		}
		if len(list.Items) != 1 || list.Items[0].Spec.Containers[0].Env[0].Value != greeting {
			return fmt.Errorf("%s has %d pods, want one that says %s", cluster, len(list.Items), greeting)
		}
		return nil
	})
}

// pods identifies, by namespace and name, the containers of the vCluster, of all that runs in it, and of the hub's workload.
func pods(f suite.Test) map[string]map[string]string {
	f.Helper()
	all := map[string]map[string]string{}
	for _, namespace := range []string{"vcluster-" + shop, shop} {
		var list corev1.PodList
		f.Must(f.User.Hub.List(f.Context(), &list, client.InNamespace(namespace)))
		all[namespace] = map[string]string{}
		for _, pod := range list.Items {
			identity := fmt.Sprint(pod.UID, " deleted:", pod.DeletionTimestamp != nil)
			for _, c := range pod.Status.ContainerStatuses {
				identity += fmt.Sprint(" ", c.ContainerID, " restarts:", c.RestartCount)
			}
			all[namespace][pod.Name] = identity
		}
		f.Must(suite.Contains(fmt.Sprint(all[namespace]), "web-"))
	}
	return all
}
