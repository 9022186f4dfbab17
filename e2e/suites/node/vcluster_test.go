package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// bareVCluster returns an Application with a vCluster that has no add-ons, and a ConfigMap in it.
// All three have one name.
func bareVCluster(name, properties string) string {
	return fmt.Sprintf(`apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s}
spec:
  components:
    - {name: %[1]s, type: vcluster, properties: {knativeServing: false, %[2]s}}
    - {name: settings, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}}]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [%[1]s]}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [%[1]s]}}
      - {name: ship, type: clusterset-deploy, properties: {policies: [where]}}
`, name, properties)
}

// awaitEnvironmentMessage waits until an environment's status, which is about its current spec, contains every fragment.
func (f fixture) awaitEnvironmentMessage(name string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		var env v1alpha1.VClusterEnvironment
		if err := f.User.Hub.Get(f.Context(), types.NamespacedName{Name: name}, &env); err != nil {
			return err
		}
		if env.DeletionTimestamp == nil && env.Status.ObservedGeneration != env.Generation {
			return fmt.Errorf("the status of %s is of an older spec: %+v", name, env.Status)
		}
		s := env.Status
		return suite.Contains(fmt.Sprintf("%s: %s; version %s at %s", s.Stage, s.Message, s.Version, s.Endpoint), fragments...)
	})
}

func (f fixture) awaitDeleted(namespace, object string) {
	f.Helper()
	f.Do("kubectl", "wait", "--for=delete", "--timeout="+f.Limit.String(), "--namespace="+namespace, object)
}

// A markerData is marker data that is stored only on a vCluster's volume.
func markerData() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: "keepsake"}}
}

// writeMarkerData writes the marker data, and fails if the vCluster already has it.
func (f fixture) writeMarkerData(cluster string) {
	f.Helper()
	f.Must(f.Cluster(cluster).Create(f.Context(), markerData()))
}

func (f fixture) expectMarkerData(cluster string) {
	f.Helper()
	f.Eventually(func() error {
		return f.Cluster(cluster).Get(f.Context(), client.ObjectKeyFromObject(markerData()), markerData())
	})
}

func (f fixture) secret(namespace, name string) *corev1.Secret {
	f.Helper()
	secret := &corev1.Secret{}
	f.Must(f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: namespace, Name: name}, secret))
	return secret
}
