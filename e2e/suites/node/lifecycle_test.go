package node

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const oneVCluster = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s}
spec:
  components:
    - {name: %[1]s, type: vcluster, properties: {clusterSet: solo, deletionPolicy: Delete}}
    - {name: storefront, type: knative-service, properties: {image: "registry.example.com/storefront:1.0", environment: {GREETING: hi}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [solo], allowEmpty: true}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [%[1]s]}}
      - {name: ship, type: clusterset-deploy, properties: {policies: [where]}}
`

func TestVClusterLifecycle(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "an existing namespace is refused", existingNamespace)
	step(t, "deleting halfway through creation leaves nothing", deleteHalfway)
	step(t, "disabling the addon deletes nothing", disableAddon)
	step(t, "dropping the component removes the vCluster", dropComponent)
}

func existingNamespace(f fixture) {
	taken := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "vcluster-taken"}}
	f.Must(f.User.Hub.Create(f.Context(), taken))
	f.Up(fmt.Sprintf(oneVCluster, "taken"))
	f.Fails("taken", "Namespace vcluster-taken already exists")

	f.Do("vela", "delete", "taken", "--yes")
	if owners := f.Do("kubectl", "get", "namespace", taken.Name, "--output=jsonpath={.metadata.ownerReferences}{.metadata.deletionTimestamp}"); owners != "" {
		f.Errorf("the namespace was adopted or deleted: %s", owners)
	}
}

func deleteHalfway(f fixture) {
	f.Up(fmt.Sprintf(oneVCluster, "solo"))
	f.Eventually(func() error { return f.volumes("solo", 1) })
	f.Do("vela", "delete", "solo", "--yes")
	f.expectGone("solo")
}

func disableAddon(f fixture) {
	f.Up(fmt.Sprintf(oneVCluster, "solo"))
	f.Running("solo")
	before, vcluster := f.generations("solo"), f.pods("vcluster-solo", "app", "vcluster")[0]

	f.Do("vela", "addon", "disable", "flotilla", "--force")
	f.Do("kubectl", "wait", "--for=delete", "--timeout="+f.Limit.String(), "--namespace=vela-system", "application/addon-flotilla")
	f.expectAnswer("solo", "hi")

	f.enableAddon()
	f.Running("solo")
	f.expectAnswer("solo", "hi")
	f.expectGenerations("solo", before)
	if now := f.pods("vcluster-solo", "app", "vcluster")[0]; now.UID != vcluster.UID {
		f.Error("the vCluster's pod was replaced")
	}
}

func dropComponent(f fixture) {
	var kept []string
	for line := range strings.Lines(fmt.Sprintf(oneVCluster, "solo")) {
		if !strings.Contains(line, "type: vcluster") && !strings.Contains(line, "type: join-cluster") {
			kept = append(kept, line)
		}
	}
	f.Up(strings.Join(kept, ""))
	f.Eventually(func() error { return f.Absent(f.User.Hub, "", "solo", &v1alpha1.VClusterEnvironment{}) })
	f.expectGone("solo")
	f.Must(f.User.AwaitRunning(f.Context(), "solo", f.Limit))
	if apps := f.Do("kubectl", "get", "applications", "--namespace="+user.Namespace, "--output=name"); strings.Count(apps, "\n") != 1 {
		f.Errorf("want the parent alone, got:\n%s", apps)
	}
}
