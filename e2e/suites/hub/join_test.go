package hub

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/clusterset"
)

const joinApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME-join}
spec:
  components: []
  workflow:
    steps:
      - {name: join, type: join-cluster, properties: {name: NAME, kubeconfigSecretRef: {name: NAME}, %s}}
`

func (f fixture) kubeconfig(member string) *clientcmdapi.Config {
	f.Helper()
	config, err := f.User.Kubeconfig(member)
	f.Must(err)
	return config
}

// join starts the Application NAME-join, which joins a cluster as NAME.
func (f fixture) join(config *clientcmdapi.Config, properties string) {
	f.Helper()
	f.Must(f.User.StoreKubeconfig(f.Context(), f.name, config))
	f.Up(fmt.Sprintf(f.fill(joinApplication), properties))
}

func (f fixture) registration() (v1alpha1.ClusterRegistrationObservation, error) {
	var r v1alpha1.ClusterRegistration
	err := f.User.Hub.Get(f.Context(), types.NamespacedName{Name: f.name}, &r)
	return r.Status.AtProvider, err
}

func (f fixture) clusterSecretAbsent() error {
	return f.Absent(f.User.Hub, clusterset.SecretNamespace, f.name, &corev1.Secret{})
}

func withHost(config *clientcmdapi.Config, host string) *clientcmdapi.Config {
	cluster := config.Clusters[config.CurrentContext]
	cluster.Server = strings.Replace(cluster.Server, "127.0.0.1", host, 1)
	return config
}

func TestJoinWaitsForDNS(t *testing.T) {
	f := parallel(t, "late-name")
	f.join(withHost(f.kubeconfig("member3"), "late.lab.test"), "clusterSet: late, labels: {region: eu}")
	f.StatusSays("late-name-join", "late-name: DNS (late.lab.test does not resolve)")
	f.Must(f.clusterSecretAbsent())

	hosts, err := os.OpenFile(f.User.DNSHosts(), os.O_APPEND|os.O_WRONLY, 0)
	f.Must(err)
	_, err = hosts.WriteString("127.0.0.1 late.lab.test\n")
	f.Must(errors.Join(err, hosts.Close()))
	f.Running("late-name-join")
	f.Must(suite.Says(f.Do("vela", "cluster", "list"), "late-name", "https://late.lab.test:", "region=eu", v1alpha1.LabelClusterSet+"=late"))
}

func TestFailedJoinsSayWhyAndLeaveNoSecret(t *testing.T) {
	stranger, err := pki.NewAuthority("stranger")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		change     func(*clientcmdapi.Config)
		properties string
		want       string
	}{
		"no-name": {
			func(c *clientcmdapi.Config) { withHost(c, "never.lab.test") },
			"dnsTimeout: 3s", "never.lab.test does not resolve after 3s",
		},
		"timeout": {
			func(c *clientcmdapi.Config) { withHost(c, "never.lab.test") },
			"timeout: 3s", "not usable within the timeout of 3s: failing-timeout: DNS",
		},
		"wrong-ca": {
			func(c *clientcmdapi.Config) { c.Clusters["member3"].CertificateAuthorityData = stranger.Cert },
			"", "not from the kubeconfig's CA",
		},
		"bad-token": {
			func(c *clientcmdapi.Config) { c.AuthInfos["user"] = &clientcmdapi.AuthInfo{Token: "wrong"} },
			"", "rejects the credentials",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := parallel(t, "failing-"+name)
			config := f.kubeconfig("member3")
			c.change(config)
			f.join(config, c.properties)
			f.Fails(f.name+"-join", c.want)
			f.Must(f.clusterSecretAbsent())
		})
	}
}

// flaky puts a server in front of the hub that fails some requests first.
func (f fixture) flaky(failures int32) *clientcmdapi.Config {
	f.Helper()
	behind, err := url.Parse(f.User.Config.Host)
	f.Must(err)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.Transport, err = rest.TransportFor(f.User.Config)
	f.Must(err)
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= failures {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	f.Cleanup(server.Close)
	ca, err := cert.EncodeCertificates(server.Certificate())
	f.Must(err)
	config := f.kubeconfig("hub")
	config.Clusters["hub"] = &clientcmdapi.Cluster{Server: server.URL, CertificateAuthorityData: ca}
	return config
}

func TestAServerThatFailsTwiceIsJoinedOnTheThirdAttempt(t *testing.T) {
	f := parallel(t, "third-time")
	f.join(f.flaky(2), "")
	f.Running("third-time-join")
	at, err := f.registration()
	f.Must(err)
	if at.Stage != v1alpha1.StageJoined || at.FailedAttempts != 2 {
		t.Errorf("want joined after two failed attempts, got %+v", at)
	}
}

func TestAJoinThatGaveUpCanBeRetried(t *testing.T) {
	f := parallel(t, "gave-up")
	f.join(f.flaky(2), "attempts: 2")
	f.Fails("gave-up-join", "attempt 2 of 2")
	f.Must(f.clusterSecretAbsent())

	f.Do("kubectl", "annotate", "clusterregistration", f.name, v1alpha1.AnnotationRetry+"=1")
	f.Do("kubectl", "wait", "--for=condition=Ready", "--timeout="+limit.String(), "clusterregistration/"+f.name)
	f.Do("vela", "workflow", "restart", "gave-up-join")
	f.StatusSays("gave-up-join", "Details: running")
}

func TestATakenNameIsRefusedAndLeftAlone(t *testing.T) {
	f := parallel(t, "member2")
	key := types.NamespacedName{Namespace: clusterset.SecretNamespace, Name: f.name}
	var before, after corev1.Secret
	f.Must(f.User.Hub.Get(t.Context(), key, &before))

	f.join(f.kubeconfig("member3"), "clusterSet: usurped")
	f.Fails("member2-join", "the name is taken")
	f.Do("vela", "delete", "member2-join", "--yes")
	f.Must(f.User.Hub.Get(t.Context(), key, &after))
	if before.ResourceVersion != after.ResourceVersion {
		t.Error("the other cluster's Secret was written")
	}
}

func TestDetachingWaitsForOtherApplications(t *testing.T) {
	f := parallel(t, "in-use")
	f.join(f.kubeconfig("member3"), "clusterSet: in-use-prod")
	f.Running("in-use-join")
	f.defineSet("staging", "member1")
	f.Up(f.fill(settingsApplication))
	f.Running(f.name)

	f.Do("vela", "delete", "in-use-join", "--yes", "--wait=false")
	f.Eventually(func() error {
		at, err := f.registration()
		return errors.Join(err, suite.Says(at.Message, "in use by Application default/in-use"))
	})
	f.expectGreeting(f.name, "hello from in-use")

	f.Do("vela", "delete", f.name, "--yes")
	f.Eventually(f.clusterSecretAbsent)
	f.Must(f.settingsAbsent("member3"))
}

func TestAJoinOutlastsAnOutageOfTheController(t *testing.T) {
	f := fixture{suite.New(t, limit), "outage"}
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, 7502)
	f.Must(err)
	f.join(config, "")
	f.StatusSays("outage-join", "outage: TLS")

	f.scaleController(0)
	f.StatusSays("outage-join", "phase: running", "waiting for the Deployment flotilla-system/flotilla")
	f.Must(endpoint.Open(t.Context()))
	f.scaleController(2)
	f.Running("outage-join")
}
