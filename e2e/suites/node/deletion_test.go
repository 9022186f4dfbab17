package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

const recreatedCluster = "phoenix"

// Each cycle writes its marker data, which would fail if the previous cycle's volume had been reused.
func TestAVClusterIsCreatedAndDeletedThreeTimesUnderOneName(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "vela delete", func(f fixture) {
		f.Up(bareVCluster(recreatedCluster, ""))
		f.Running(recreatedCluster)
		f.writeMarkerData(recreatedCluster)
		f.Do("vela", "delete", recreatedCluster, "--yes")
		f.expectGone(recreatedCluster)
	})
	step(t, "the Application's namespace is deleted", func(f fixture) {
		f.Do("kubectl", "create", "namespace", "doomed")
		f.Up(f.Edit(bareVCluster(recreatedCluster, ""), "metadata: {name: phoenix}\nspec", "metadata: {name: phoenix, namespace: doomed}\nspec"))
		f.Do("kubectl", "wait", "--for=jsonpath={.status.status}=running", "--timeout="+f.Limit.String(), "--namespace=doomed", "application/"+recreatedCluster)
		f.writeMarkerData(recreatedCluster)
		f.Do("kubectl", "delete", "namespace", "doomed", "--timeout="+f.Limit.String())
		// Kubernetes may take KubeVela's record of the environment away first.
		f.Eventually(func() error { return f.gone(recreatedCluster) })
		f.expectGone(recreatedCluster)
	})
	step(t, "the credentials have expired", func(f fixture) {
		f.Up(bareVCluster(recreatedCluster, ""))
		f.Running(recreatedCluster)
		f.writeMarkerData(recreatedCluster)
		f.expireCredentials(recreatedCluster)
		f.Do("vela", "delete", recreatedCluster, "--yes")
		f.expectGone(recreatedCluster)
	})
}

// expireCredentials replaces a vCluster's credentials with ones that expire soon, and waits until they have expired.
func (f fixture) expireCredentials(cluster string) {
	certs, folder := f.secret("vcluster-"+cluster, cluster+"-certs"), f.TempDir()
	for _, name := range []string{"client-ca.crt", "client-ca.key"} {
		f.Must(os.WriteFile(filepath.Join(folder, name), certs.Data[name], 0o600))
	}
	authority, err := pki.LoadAuthority(filepath.Join(folder, "client-ca.crt"), filepath.Join(folder, "client-ca.key"))
	f.Must(err)
	pair, err := authority.IssueUntil(time.Now().Add(30*time.Second), "brief", []string{"system:masters"}, nil)
	f.Must(err)

	source := f.secret("vcluster-"+cluster, "vc-"+cluster)
	config, err := clientcmd.Load(source.Data["config"])
	f.Must(err)
	for _, identity := range config.AuthInfos {
		identity.ClientCertificateData, identity.ClientKeyData = pair.Cert, pair.Key
	}
	source.Data["config"], err = clientcmd.Write(*config)
	source.Immutable = new(true) // vCluster would put its own back.
	f.Must(errors.Join(err, f.User.Hub.Update(f.Context(), source)))

	f.awaitEnvironmentMessage(cluster, "the credentials expired at")
	f.Eventually(func() error {
		if gateway.Ping(f.Context(), f.User.Config, cluster) == nil {
			return errors.New("the cluster still accepts the credentials")
		}
		return nil
	})
}

func TestOrphan(t *testing.T) {
	const orphan, namespace = "orphan", "vcluster-orphan"
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "the vCluster and its data outlive the Application", func(f fixture) {
		f.Up(bareVCluster(orphan, "deletionPolicy: Orphan"))
		f.Running(orphan)
		f.writeMarkerData(orphan)
		pod := f.pods(namespace, "app", "vcluster")[0]
		f.Do("vela", "delete", orphan, "--yes")
		f.Must(errors.Join(
			f.Absent(f.User.Hub, "", orphan, &v1alpha1.VClusterEnvironment{}),
			f.Absent(f.User.Hub, "", orphan, &v1alpha1.ClusterRegistration{}),
			f.Absent(f.User.Hub, fleet.SecretNamespace, orphan, &corev1.Secret{}),
		))

		f.Apply(fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterRegistration, metadata: {name: %s},
  spec: {forProvider: {kubeconfigSecretRef: {namespace: %s, name: vc-%[1]s, key: config}}}}`, orphan, namespace))
		f.expectMarkerData(orphan)
		f.Must(suite.Contains(string(f.pods(namespace, "app", "vcluster")[0].UID), string(pod.UID)))
	})
	step(t, "its name is refused until its namespace is deleted", func(f fixture) {
		f.Do("kubectl", "delete", "clusterregistration", orphan)
		f.Up(bareVCluster(orphan, ""))
		f.Fails(orphan, "Namespace "+namespace+" already exists")
		f.Do("vela", "delete", orphan, "--yes")
		f.Do("kubectl", "delete", "namespace", namespace)
		f.expectGone(orphan)
	})
}
