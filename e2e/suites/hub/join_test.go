package hub

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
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
	return f.Absent(f.User.Hub, fleet.SecretNamespace, f.name, &corev1.Secret{})
}

func withHost(config *clientcmdapi.Config, host string) *clientcmdapi.Config {
	cluster := config.Clusters[config.CurrentContext]
	cluster.Server = strings.Replace(cluster.Server, "127.0.0.1", host, 1)
	return config
}

func TestJoinWaitsForDNS(t *testing.T) {
	f := parallel(t, "late-name")
	config := f.kubeconfig("member3")
	name, err := user.NewLateName(config, "late.lab.test")
	f.Must(err)
	f.join(config, "clusterSet: late, labels: {region: eu}")
	f.AwaitStatusContains("late-name-join", "late-name: DNS (late.lab.test does not resolve)")
	var denial *net.DNSError
	if _, err := net.DefaultResolver.LookupHost(t.Context(), "late.lab.test."); !errors.As(err, &denial) || !denial.IsNotFound {
		t.Fatalf("want the answer that resolvers cache, no such host; got %v", err)
	}
	f.Eventually(func() error {
		at, err := f.registration()
		if err == nil && time.Since(at.StartedAt.Time) < 30*time.Second {
			return fmt.Errorf("waiting only since %s", at.StartedAt)
		}
		return err
	})
	f.Must(f.clusterSecretAbsent())

	f.Must(f.User.Publish(name))
	f.Running("late-name-join")
	f.Must(suite.Contains(f.Do("vela", "cluster", "list"), "late-name", "https://late.lab.test:", "region=eu", v1alpha1.LabelClusterSet+"=late"))
}

func TestFailedJoinsReportTheCauseAndLeaveNoSecret(t *testing.T) {
	t.Parallel()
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
		"wrong-name": {
			func(c *clientcmdapi.Config) { withHost(c, "flotilla.flotilla-system") }, // The name resolves to loopback.
			"", "certificate does not cover flotilla.flotilla-system",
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
			f.Fails(f.name+"-join", c.want, "to retry, run")
			f.Must(f.clusterSecretAbsent())
		})
	}
}

// proxyToHub starts a proxy in front of the hub, which forwards the requests that it admits.
func (f fixture) proxyToHub(admit func(*http.Request) bool) *clientcmdapi.Config {
	f.Helper()
	behind, err := url.Parse(f.User.Config.Host)
	f.Must(err)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.Transport, err = rest.TransportFor(f.User.Config)
	f.Must(err)
	// A registration outlives its test and goes on calling, so no later server may get its port.
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", ownPort()))
	f.Must(err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admit(r) {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, r)
	})}}
	server.StartTLS()
	f.Cleanup(server.Close)
	ca, err := cert.EncodeCertificates(server.Certificate())
	f.Must(err)
	config := f.kubeconfig("hub")
	config.Clusters["hub"] = &clientcmdapi.Cluster{Server: server.URL, CertificateAuthorityData: ca}
	return config
}

// flaky returns the hub behind a proxy that fails the first requests.
func (f fixture) flaky(failures int32) *clientcmdapi.Config {
	f.Helper()
	var requests atomic.Int32
	return f.proxyToHub(func(*http.Request) bool { return requests.Add(1) > failures })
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

	at, err := f.registration()
	f.Must(err)
	_, command, _ := strings.Cut(at.Message, "to retry, run: ")
	f.AwaitStatusContains("gave-up-join", "kubectl annotate", command)
	f.Do("sh", "-c", command)
	f.Succeeds("gave-up-join")
}

func TestACorrectedKubeconfigResumesTheWorkflow(t *testing.T) {
	f := parallel(t, "corrected")
	f.join(f.as(&clientcmdapi.AuthInfo{Token: "wrong"}), "")
	f.Fails("corrected-join", "rejects the credentials")
	f.Must(f.User.StoreKubeconfig(t.Context(), f.name, f.kubeconfig("member3")))
	f.Succeeds("corrected-join")
}

func TestAStepThatTimedOutCanBeRestarted(t *testing.T) {
	f := parallel(t, "timed-out")
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, ownPort())
	f.Must(err)
	// The short timeout starts only once there is a stage for it to report.
	f.join(config, "")
	f.AwaitStatusContains("timed-out-join", "timed-out: TLS")
	f.Up(fmt.Sprintf(f.fill(joinApplication), "timeout: 3s"))
	f.Fails("timed-out-join", "not usable within the timeout of 3s: timed-out: TLS", "vela workflow restart")
	f.Must(endpoint.Open(t.Context()))
	before := f.registrationIs("Ready", "True")

	f.Do("vela", "workflow", "restart", "timed-out-join")
	f.Succeeds("timed-out-join")
	if f.registrationIs("Ready", "True").UID != before.UID {
		t.Error("the restart replaced the registration")
	}
}

func TestJoiningTwiceIsHarmless(t *testing.T) {
	f := parallel(t, "twice")
	f.join(f.kubeconfig("member3"), "")
	f.Running("twice-join")
	before := f.clusterSecret()

	f.Up(f.Edit(fmt.Sprintf(f.fill(joinApplication), "attempts: 5"), "name: join,", "name: again,"))
	f.Running("twice-join")
	if f.clusterSecret().ResourceVersion != before.ResourceVersion {
		t.Error("the cluster's Secret was written again")
	}
}

func TestATakenNameIsRefusedAndLeftAlone(t *testing.T) {
	f := parallel(t, "taken")
	f.joinProd(f.name, f.kubeconfig("member2"))
	before := f.clusterSecret()

	f.join(f.kubeconfig("member3"), "clusterSet: usurped")
	f.Fails("taken-join", "the name is taken")
	f.Do("vela", "delete", "taken-join", "--yes")
	if f.clusterSecret().ResourceVersion != before.ResourceVersion {
		t.Error("the other cluster's Secret was written")
	}
}

func TestANameThatAnotherApplicationJoinedIsRefused(t *testing.T) {
	f := parallel(t, "contested")
	f.join(f.kubeconfig("member3"), "")
	f.Running("contested-join")
	before := f.clusterSecret()

	f.Up(f.Edit(fmt.Sprintf(f.fill(joinApplication), "clusterSet: usurped"), "contested-join", "contested-rival"))
	f.AwaitStatusContains("contested-rival", "managed by other application default/contested-join")
	f.Do("vela", "delete", "contested-rival", "--yes")
	if r := f.registrationIs("Ready", "True"); r.DeletionTimestamp != nil || f.clusterSecret().ResourceVersion != before.ResourceVersion {
		t.Errorf("the first Application's cluster was disturbed: %+v", r)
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
		return errors.Join(err, suite.Contains(at.Message, "in use by Application default/in-use"))
	})
	f.expectGreeting(f.name, "hello from in-use")

	f.Do("vela", "delete", f.name, "--yes")
	f.Eventually(f.clusterSecretAbsent)
	f.Must(f.settingsAbsent("member3"))
}

func TestAJoinSurvivesAControllerOutage(t *testing.T) {
	f := fixture{suite.New(t, limit), "outage"}
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, ownPort())
	f.Must(err)
	f.join(config, "")
	f.AwaitStatusContains("outage-join", "outage: TLS")

	f.scaleController(0)
	f.AwaitStatusContains("outage-join", "phase: running", "waiting for the Deployment flotilla-system/flotilla")
	f.Must(endpoint.Open(t.Context()))
	f.scaleController(2)
	f.Running("outage-join")
}
