package workloads

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

type urlCase struct {
	reason, object string
	want           []URL
}

func checkURLs[Object any](t *testing.T, urlsOf func(*Object) []URL, cases map[string]urlCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var object Object
			if err := yaml.UnmarshalStrict([]byte("{metadata: {name: web, namespace: team}, "+c.object+"}"), &object); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, urlsOf(&object)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
			}
		})
	}
}

func TestServiceURLs(t *testing.T) {
	inside := func(url, note string) URL { return URL{URL: url, Internal: true, Note: note} }
	checkURLs[corev1.Service](t, serviceURLs, map[string]urlCase{
		"Schemes": {
			"A port with no sign of HTTP gets the scheme tcp.",
			"spec: {ports: [{port: 80, appProtocol: https}, {port: 3000, name: http-web}, {port: 80, protocol: UDP}, {port: 5432}]}",
			[]URL{inside("https://web.team.svc:80", ""), inside("http://web.team.svc:3000", ""), inside("udp://web.team.svc:80", ""), inside("tcp://web.team.svc:5432", "")},
		},
		"Balanced": {
			"Each address is a URL.", "spec: {type: LoadBalancer, ports: [{port: 443}]}, status: {loadBalancer: {ingress: [{hostname: lb.example.com}, {ip: '2001:db8::1'}]}}",
			[]URL{{URL: "https://lb.example.com:443", Published: true}, {URL: "https://[2001:db8::1]:443", Published: true}},
		},
		"Pending":  {"The note says that there is no address yet.", "spec: {type: LoadBalancer, ports: [{port: 80}]}", []URL{inside("http://web.team.svc:80", "its load balancer has no address yet")}},
		"NodePort": {"The note has the node port.", "spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}", []URL{inside("http://web.team.svc:80", "from outside, use port 30080 of any node")}},
	})
}

func TestIngressURLs(t *testing.T) {
	checkURLs[networkingv1.Ingress](t, ingressURLs, map[string]urlCase{
		"Paths": {
			"Only a host that a certificate covers has HTTPS.",
			"spec: {tls: [{hosts: ['*.example.com']}], rules: [{host: a.example.com, http: {paths: [{path: /}, {path: /api}]}}, {host: example.org}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}",
			[]URL{{URL: "https://a.example.com/", Published: true}, {URL: "https://a.example.com/api", Published: true}, {URL: "http://example.org", Published: true}},
		},
		"Unserved": {
			"With no address, nothing is known to serve it.", "spec: {rules: [{host: example.org}]}",
			[]URL{{URL: "http://example.org", Note: "not published: no ingress controller has taken example.org"}},
		},
		"NoHost":    {"The load balancer's address is used as the host.", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}", []URL{{URL: "http://192.0.2.1", Published: true}}},
		"NoAddress": {"No URL is invented.", "spec: {rules: [{}]}", []URL{{Note: "its Ingress has no host, and no address yet"}}},
	})
}
