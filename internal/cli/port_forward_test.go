package cli

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/e2e/forwardtest"
)

const fleetConfigMap = "/api/v1/namespaces/flotilla-system/configmaps/flotilla-fleet"

// fleetWith returns the ConfigMap that the controller would write for some vClusters.
func fleetWith(vclusters string) string {
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	_, _ = fmt.Fprintf(compressor, `{"vclusters": %s}`, vclusters) // Writing to a buffer cannot fail.
	_ = compressor.Close()
	return `{apiVersion: v1, kind: ConfigMap, data: {allowedValues: "[]"}, binaryData: {fleet.json.gz: ` + base64.StdEncoding.EncodeToString(data.Bytes()) + `}}`
}

func TestURLsOfAnUnpublishedVCluster(t *testing.T) {
	t.Parallel()
	hub := shopHub.with(staticHub{fleetConfigMap: fleetWith(`{"prod": {}}`)})
	hub.expect(t, "urls HUB shop --cluster prod", `
CLUSTER  COMPONENT  URL  NOTES
prod     front      -    not published: the vCluster has no publish
prod     front      -    tag old; scaled to zero: a request starts it; not published: the vCluster has no publish

To reach what is not published, run:
  flotilla port-forward shop --cluster prod -n default
`, "")
	hub.runCases(t, map[string]staticCase{
		"JSON": {
			"JSON says that the URL is not published.", "urls HUB shop -o json", nil,
			result{0, `"published": false,` + "\n" + `      "portForward": "flotilla port-forward shop --cluster prod -n default"`, ""},
		},
		"Unread": {"A URL that cannot be checked gets a note.", "urls HUB shop", staticHub{fleetConfigMap: forbidden}, result{0, "may not be published", "ClusterRole flotilla-viewer"}},
	})
}

var (
	knativeRoute = gatewayPath("prod") + "/apis/networking.internal.knative.dev/v1alpha1/namespaces/default/ingresses/front"
	traefik      = gatewayPath("prod") + "/api/v1/namespaces/traefik/"

	forwardingHub = shopHub.with(staticHub{
		knativeRoute: object("Ingress", "front", `status: {
			publicLoadBalancer: {ingress: [{domainInternal: public.traefik.svc.cluster.local}]},
			privateLoadBalancer: {ingress: [{domainInternal: private.traefik.svc.cluster.local}]}}`),
		traefik + "services/public":  object("Service", "public", "spec: {selector: {app: traefik}, ports: [{port: 80, targetPort: web}]}"),
		traefik + "services/private": object("Service", "private", "spec: {selector: {app: traefik}, ports: [{port: 80, targetPort: 8001}]}"),
		traefik + "pods?app=traefik": readyPod("traefik", "traefik-1"),
		core + "services/api":        object("Service", "api", "spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8000}, {port: 53, protocol: UDP}]}"),
		core + "pods?app=api":        readyPod("default", "api-1"),
	})
)

// readyPod returns a list with a pod that is not ready, followed by one that is.
func readyPod(namespace, name string) string {
	return fmt.Sprintf(`items: [{metadata: {namespace: %s, name: starting}, spec: {containers: [{ports: [{name: web, containerPort: 8000}]}]}},
		{metadata: {namespace: %[1]s, name: %s}, spec: {containers: [{ports: [{name: web, containerPort: 8000}]}]}, status: {conditions: [{type: Ready, status: "True"}]}}]`, namespace, name)
}

// A forwarding is a running port-forward command. The pods of its hub echo each request.
type forwarding struct {
	*testing.T
	hub  atomic.Pointer[staticHub]
	urls []string
}

// echo starts a server that answers with its name and the request.
func echo(t *testing.T, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://"+r.Host+"/here", http.StatusFound)
			return
		}
		_, _ = fmt.Fprint(w, name, " ", r.Host, r.RequestURI)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// startForwarding runs the command until it has printed the given number of URLs. When the test ends, the command
// must stop with status 0.
func startForwarding(t *testing.T, hub staticHub, cluster string, urls int) *forwarding {
	f := &forwarding{T: t}
	f.hub.Store(&hub)
	pods := map[string]forwardtest.Pod{
		traefik + "pods/traefik-1": {"8000": echo(t, "public"), "8001": echo(t, "private")},
		core + "pods/api-1":        {"8000": echo(t, "api-1")},
		core + "pods/api-2":        {"8000": echo(t, "api-2")},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pod := pods[strings.TrimSuffix(r.URL.Path, "/portforward")]; pod != nil {
			pod.ServeHTTP(w, r)
		} else {
			f.hub.Load().ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, nil, 0o600); err != nil {
		t.Fatal(err)
	}

	ctx, interrupt := context.WithCancel(context.WithoutCancel(t.Context()))
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- execute(ctx, []string{"port-forward", "shop", "--cluster=" + cluster, "--kubeconfig=" + kubeconfig, "--server=" + server.URL, "-n=default"}, nil, stdout, io.Discard)
		_ = stdout.Close()
	}()
	t.Cleanup(func() {
		interrupt()
		if got := <-status; got != 0 {
			t.Errorf("the command ended with status %d", got)
		}
	})
	for lines := bufio.NewScanner(printed); len(f.urls) < urls && lines.Scan(); {
		if cell := strings.Fields(lines.Text())[1]; strings.HasPrefix(cell, "http://127.0.0.1:") {
			f.urls = append(f.urls, cell)
		}
	}
	if len(f.urls) != urls {
		t.Fatalf("got the URLs %q, want %d", f.urls, urls)
	}
	return f
}

// expect sends a request on a new connection, and checks the response. If host is empty, it uses the URL's host.
func (f *forwarding) expect(url, host, want string) {
	f.Helper()
	request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, url, nil)
	if err != nil {
		f.Fatal(err)
	}
	request.Host, request.Close = host, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if got, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(got), want) {
		f.Errorf("%s answers %q and %v, want %q", url, got, err, want)
	}
}

func TestForwardingToAKnativeService(t *testing.T) {
	t.Parallel()
	f := startForwarding(t, forwardingHub.with(staticHub{knativePods: "items: []"}), "prod", 2)
	f.expect(f.urls[0]+"/cart?a=1;b", "", "public front.example.com/cart?a=1;b")
	f.expect(f.urls[1], "", "public old-front.example.com/")
	f.expect(f.urls[0]+"/moved", "", "public front.example.com/here")
	f.expect(f.urls[0], "elsewhere.example.org", "ask for 127.0.0.1 or localhost")
}

func TestForwardingToAClusterLocalKnativeService(t *testing.T) {
	t.Parallel()
	f := startForwarding(t, forwardingHub.with(staticHub{knative: object("Service", "front", `status: {url: "http://front.default.svc.cluster.local"}`)}), "prod", 1)
	f.expect(f.urls[0], "", "private front.default.svc.cluster.local/")
}

func TestAForwardedPortSurvivesPodReplacement(t *testing.T) {
	t.Parallel()
	f := startForwarding(t, forwardingHub, "local", 1)
	f.expect(f.urls[0], "", "api-1 127.0.0.1:")
	f.hub.Store(new(forwardingHub.with(staticHub{core + "pods?app=api": readyPod("default", "api-2")})))
	f.expect(f.urls[0], "", "api-2 127.0.0.1:")
}

func TestPortForwardErrors(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = taken.Close() })
	const forward, onProd, onHub = "port-forward HUB shop", "port-forward HUB shop --cluster prod", "port-forward HUB shop --cluster local"
	forwardingHub.runCases(t, map[string]staticCase{
		"WhichCluster":   {"The user must choose the cluster.", forward, nil, result{1, "", "shop has services on local, prod; choose one with --cluster"}},
		"WrongCluster":   {"The nearest is offered.", forward + " --cluster prd", nil, result{1, "", `did you mean "prod"?`}},
		"WrongComponent": {"No port is opened.", onProd + " --component api", nil, result{1, "", `nothing of component "api" to forward to on cluster "prod"`}},
		"NoRoute":        {"Knative's reason is given.", onProd, crashed.with(staticHub{knativeRoute: ""}), result{1, "", "has no route yet, and is not ready: RevisionFailed"}},
		"NoSelector": {
			"There is no pod to connect to.", onHub, staticHub{core + "services/api": object("Service", "api", "spec: {ports: [{port: 80}]}")},
			result{1, "", "Service default/api selects no pods"},
		},
		"NoGateway": {"The hub's right is named.", onProd, staticHub{gatewayPath("prod"): forbidden}, result{1, "", "the verb get on clustergateways/proxy"}},
		"NoRight":   {"The cluster's right is named.", onHub, staticHub{core + "pods/api-1/portforward": forbidden}, result{1, "", "portforward is forbidden"}},
		"PortTaken": {
			"The error says what to do.", fmt.Sprint(onHub, " --port ", taken.Addr().(*net.TCPAddr).Port), staticHub{core + "pods?app=api": "items: []"},
			result{1, "", "choose another --port"},
		},
	})
	onlyReading := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/portforward") {
			reply(w, apierrors.NewForbidden(schema.GroupResource{Resource: "clustergateways"}, "prod", os.ErrPermission))
		} else {
			forwardingHub.ServeHTTP(w, r)
		}
	})
	runAgainst(t, onlyReading, onProd).check(t, "SPDY needs another verb.", result{1, "", "ask for the verbs get and create on clustergateways/proxy"})
}
