package node

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const wiring = "lab-wiring"

// The tests of isolation and publishing are meaningful only if the lab's own network passes these tests.
func TestLabNetwork(t *testing.T) {
	f := newFixture(t)
	f.Do("kubectl", "create", "namespace", wiring)
	probes := map[string]user.Probe{}
	for _, name := range []string{"server", "friend", "stranger"} {
		probe, err := f.User.StartProbe(t.Context(), fleet.Hub, wiring, name)
		f.Must(err)
		probes[name] = probe
	}
	step(t, "the firewall blocks and admits", func(f fixture) { labFirewall(f, probes["server"], probes["friend"], probes["stranger"]) })
	step(t, "published names resolve and answer", labPublishing)
	f.Do("kubectl", "delete", "namespace", wiring)
}

const labPolicies = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {namespace: lab-wiring, name: server}
spec:
  podSelector: {matchLabels: {app: server}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{podSelector: {matchLabels: {app: friend}}}]}]
  egress:
    - ports: [{protocol: UDP, port: 53}]
    - to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}, {ipBlock: {cidr: "::/0", except: ["fc00::/7"]}}]
`

func labFirewall(f fixture, server, friend, stranger user.Probe) {
	ctx := f.Context()
	denied := func() []error {
		return []error{
			stranger.Dial(ctx, server.PodAddress), stranger.Dial(ctx, server.ServiceAddress),
			server.Dial(ctx, friend.PodAddress), server.Dial(ctx, lab.IngressAddress+":80"),
		}
	}
	blocked := func() error {
		for i, err := range denied() {
			if !errors.Is(err, user.ErrBlocked) {
				return errors.Join(fmt.Errorf("connection %d is not blocked", i), err)
			}
		}
		return nil
	}
	f.Must(errors.Join(denied()...))
	f.Apply(labPolicies)
	f.Eventually(blocked)
	for url, from := range map[string]struct {
		user.Probe
		want string
	}{"http://" + server.ServiceAddress: {friend, "server"}, lab.InternetURL: {server, lab.InternetAnswer}} {
		if got, err := from.Fetch(ctx, url); err != nil || got != from.want {
			f.Errorf("%s answers %q, %v; want %q", url, got, err, from.want)
		}
	}
	if err := friend.Dial(ctx, "nowhere.example.org:80"); err == nil || errors.Is(err, user.ErrBlocked) {
		f.Errorf("a name that does not resolve gives %v, want an error that is not ErrBlocked", err)
	}

	f.Must(f.User.EnforceNetworkPolicies(ctx, false))
	open := errors.Join(denied()...)
	f.Must(errors.Join(open, f.User.EnforceNetworkPolicies(ctx, true)))
	f.Must(blocked())
}

const labRoutes = `
{apiVersion: v1, kind: Secret, metadata: {namespace: lab-wiring, name: tls}, type: kubernetes.io/tls, data: {tls.crt: %s, tls.key: %s}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: lab-wiring, name: plain}
spec:
  rules: [{host: "*.plain.example.com", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: server, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: lab-wiring, name: secure}
spec:
  tls: [{hosts: ["*.secure.example.com"], secretName: tls}]
  rules: [{host: "*.secure.example.com", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: friend, port: {number: 80}}}}]}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: lab-wiring, name: routed}
spec:
  parentRefs: [{namespace: gateway-system, name: public}]
  hostnames: ["*.routed.example.com"]
  rules: [{backendRefs: [{name: stranger, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {namespace: lab-wiring, name: balanced, annotations: {external-dns.alpha.kubernetes.io/hostname: "*.balanced.example.com"}}
spec: {type: LoadBalancer, selector: {app: server}, ports: [{port: 80, targetPort: 8080}]}
`

func labPublishing(f fixture) {
	f.Must(f.User.StartGateway(f.Context()))
	ca, err := pki.LoadAuthority(f.User.Path("pki", "ca.crt"), f.User.Path("pki", "ca.key"))
	f.Must(err)
	pair, err := ca.Issue("secure", nil, []string{"*.secure.example.com"})
	f.Must(err)
	f.Apply(fmt.Sprintf(labRoutes, base64.StdEncoding.EncodeToString(pair.Cert), base64.StdEncoding.EncodeToString(pair.Key)))
	for url, want := range map[string]string{
		"http://a.plain.example.com": "server", "https://a.secure.example.com": "friend",
		"http://a.routed.example.com": "stranger", "http://a.balanced.example.com": "server",
	} {
		f.Eventually(func() error {
			got, err := f.User.Run(f.Context(), "curl", "--silent", "--show-error", "--max-time", "10", url)
			if err == nil && strings.TrimSpace(got) != want {
				return fmt.Errorf("%s answers %q, want %q", url, got, want)
			}
			return err
		})
	}
}
