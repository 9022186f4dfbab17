package hub

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/flotilla-oam/flotilla/e2e/forwardtest"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// persistentServer returns a server that is not started yet. It is never closed, because the registration that calls it
// outlives the test.
func (f fixture) persistentServer(handler http.Handler) *httptest.Server {
	f.Helper()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", ownPort()))
	f.Must(err)
	return &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
}

func TestAClusterThatOnlyAProxyReachesIsJoined(t *testing.T) {
	f := parallel(t, "behind-proxy")
	config := f.kubeconfig("member3")
	direct := strings.TrimPrefix(config.Clusters["member3"].Server, "https://")
	cluster := withHost(config, "behind-proxy.lab.test").Clusters["member3"] // The lab's DNS does not know it.
	proxy := f.persistentServer(forwardtest.Proxy{strings.TrimPrefix(cluster.Server, "https://"): direct})
	proxy.Start()
	cluster.ProxyURL = proxy.URL

	f.join(config, "")
	f.Running("behind-proxy-join")
	f.Must(f.Cluster(f.name).List(f.Context(), &corev1.NamespaceList{}))
}

const forwardedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - name: web
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}, ports: [{port: 80, targetPort: 8080}]}}
  policies:
    - {name: where, type: topology, properties: {clusters: [NAME]}}
  workflow:
    steps:
      - {name: ship, type: deploy, properties: {policies: [where]}}
`

// withKubelet is member3, behind a server that forwards the ports of any pod as a kubelet would.
func (f fixture) withKubelet(pod forwardtest.Pod) *clientcmdapi.Config {
	f.Helper()
	config := f.kubeconfig("member3")
	member, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	f.Must(err)
	behind, err := url.Parse(member.Host)
	f.Must(err)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.Transport, err = rest.TransportFor(member)
	f.Must(err)
	routes := http.NewServeMux()
	routes.Handle("/", proxy)
	routes.Handle("/api/v1/namespaces/default/pods/{pod}/portforward", pod)
	server := f.persistentServer(routes)
	server.StartTLS()
	ca, err := cert.EncodeCertificates(server.Certificate())
	f.Must(err)
	config.Clusters["member3"] = &clientcmdapi.Cluster{Server: server.URL, CertificateAuthorityData: ca}
	return config
}

func TestAPortIsForwardedThroughTheGateway(t *testing.T) {
	f := parallel(t, "forwarded")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "open for business") }))
	defer web.Close()
	f.join(f.withKubelet(forwardtest.Pod{"8080": web.Listener.Addr().String()}), "")
	f.Running("forwarded-join")
	f.Up(f.fill(forwardedApplication))
	f.Succeeds(f.name)

	// The member has no controller to make a service account, and no kubelet to report on a pod.
	member, named := f.Cluster("member3"), metav1.ObjectMeta{Namespace: user.Namespace, Name: f.name, Labels: map[string]string{"app": f.name}}
	f.Must(member.Create(f.Context(), &corev1.ServiceAccount{ObjectMeta: named}))
	pod := &corev1.Pod{ObjectMeta: named, Spec: corev1.PodSpec{ServiceAccountName: f.name, Containers: []corev1.Container{{Name: "web", Image: "registry.example.com/web:1"}}}}
	f.Must(member.Create(f.Context(), pod))
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	f.Must(member.Status().Update(f.Context(), pod))

	f.Do("kubectl", "create", "rolebinding", f.name, "--clusterrole=flotilla-viewer", "--user="+f.name)
	f.allow("reading", "{apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], resourceNames: [NAME], verbs: [get]}")
	f.expectPrinted("urls NAME --as NAME", "flotilla port-forward forwarded --cluster forwarded -n default")
	// This cluster does not accept WebSockets, for which the verb get would be enough.
	f.expectDenied("port-forward NAME --as NAME", "ask for the verbs get and create on clustergateways/proxy")
	f.allow("forwarding", "{apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], resourceNames: [NAME], verbs: [create]}")

	var command *exec.Cmd
	var local string
	f.Eventually(func() error { // Retry until the new right takes effect.
		command = exec.CommandContext(f.Context(), "flotilla", "port-forward", f.name, "--cluster="+f.name, "--as="+f.name)
		var complaints strings.Builder
		command.Stderr = &complaints
		printed, err := command.StdoutPipe()
		f.Must(errors.Join(err, command.Start()))
		for lines := bufio.NewScanner(printed); lines.Scan(); {
			if local = strings.Fields(lines.Text())[1]; strings.HasPrefix(local, "http://127.0.0.1:") {
				return nil
			}
		}
		return errors.Join(command.Wait(), errors.New(complaints.String()))
	})
	response, err := http.Get(local)
	f.Must(err)
	answer, err := io.ReadAll(response.Body)
	f.Must(errors.Join(err, response.Body.Close(), suite.Contains(string(answer), "open for business")))
	f.Must(command.Process.Signal(os.Interrupt))
	f.Must(command.Wait())
}
