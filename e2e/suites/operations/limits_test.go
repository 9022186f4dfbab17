package operations

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const limitedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %s}
spec:
  components: [{name: %[1]s, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: %[2]s}]}}]
  policies: [{name: where, type: clusterset-topology, properties: {clusters: [member1, local], namespace: %[3]s}}]
  workflow:
    steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]
`

func TestVelaCoresLimitsAreEnforced(t *testing.T) {
	f, clusters := newFixture(t), []string{"member1", fleet.Hub}
	f.PauseAddon() // Its own objects are in other namespaces.
	originalArgs := f.velaCoreArgs()
	f.setVelaCoreArgs(f.Edit(originalArgs, `"]`, `", "--allow-resource-types=blacklist:Secret.v1", "--allow-cross-namespace-resource=false"]`))
	apply := func(name, kind, namespace string) {
		f.ExplainFailure(name)
		f.Eventually(func() error { // vela-core is starting again.
			_, err := f.User.RunOn(t.Context(), fmt.Sprintf(limitedApplication, name, kind, namespace), "kubectl", "apply")
			return err
		})
	}

	apply("within-limits", "ConfigMap", "default")
	f.Running("within-limits")
	refused := []struct {
		name, kind, namespace, flag string
		object                      client.Object
	}{
		{"barred-kind", "Secret", "default", "--allow-resource-types", &corev1.Secret{}},
		{"barred-namespace", "ConfigMap", "kube-public", "--allow-cross-namespace-resource", &corev1.ConfigMap{}},
	}
	for _, c := range refused {
		apply(c.name, c.kind, c.namespace)
		for _, cluster := range clusters {
			f.ClusterStatus(c.name+"-ship", cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, c.kind+" "+c.namespace+"/"+c.name, c.flag)
			f.Must(f.Absent(f.Cluster(cluster), c.namespace, c.name, c.object))
		}
	}

	t.Log("Without the limits, the same revisions are deployed.")
	f.setVelaCoreArgs(originalArgs)
	for _, c := range refused {
		f.Do("flotilla", "retry", c.name)
		f.Succeeds(c.name)
		for _, cluster := range clusters {
			f.Must(f.Cluster(cluster).Get(t.Context(), client.ObjectKey{Namespace: c.namespace, Name: c.name}, c.object))
		}
	}
	f.Do("kubectl", "delete", "application", "within-limits", "barred-kind", "barred-namespace")
	f.RepairAddon()
}
