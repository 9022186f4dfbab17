package node

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// probeNamespace is in both vClusters and on the hub.
const probeNamespace = "probes"

// isolationProbes are pods that call each other. Staging has two.
type isolationProbes struct{ staging, neighbour, prod, hub user.Probe }

// isolationSteps take the two running vClusters of examples/shop.yaml, and leave them isolated and serving.
// The Application gets two more revisions. Nothing is sent to the metadata address.
func isolationSteps(t *testing.T) {
	t.Helper()
	p := &isolationProbes{}
	step(t, "pods start in both isolated vClusters", p.start)
	step(t, "staging reaches its own cluster, DNS and the internet", p.reachOwn)
	step(t, "staging reaches neither prod nor the hub, and both serve", p.keptApart)
	step(t, "no policy allows the metadata address", metadataDenied)
	step(t, "a deny policy inside the vCluster takes effect", p.denyInside)
	step(t, "an allow-all policy inside the vCluster opens nothing", p.allowAllInside)
	step(t, "network.allow opens and closes", p.openAndClose)
	step(t, "the probes are removed", removeProbes)
}

func newProbeNamespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: probeNamespace}}
}

func (f fixture) probedClusters() []client.Client {
	return []client.Client{f.Cluster(demo.Staging), f.Cluster(demo.Prod), f.User.Hub}
}

func (p *isolationProbes) start(f fixture) {
	for _, c := range f.probedClusters() {
		f.Must(c.Create(f.Context(), newProbeNamespace()))
	}
	start := func(cluster, name string) user.Probe {
		probe, err := f.User.StartProbe(f.Context(), cluster, probeNamespace, name)
		f.Must(err)
		return probe
	}
	*p = isolationProbes{start(demo.Staging, "caller"), start(demo.Staging, "neighbour"), start(demo.Prod, "caller"), start(fleet.Hub, "caller")}
}

func removeProbes(f fixture) {
	for _, c := range f.probedClusters() {
		f.Must(c.Delete(f.Context(), newProbeNamespace()))
	}
}

func (f fixture) awaitReaches(from user.Probe, addresses ...string) {
	f.Helper()
	for _, address := range addresses {
		f.Eventually(func() error { return from.Dial(f.Context(), address) })
	}
}

func (f fixture) blocked(from user.Probe, addresses ...string) error {
	for _, address := range addresses {
		if err := from.Dial(f.Context(), address); !errors.Is(err, user.ErrBlocked) {
			return errors.Join(fmt.Errorf("the way from %s to %s is not blocked", from.PodAddress, address), err)
		}
	}
	return nil
}

func (f fixture) awaitBlocked(from user.Probe, addresses ...string) {
	f.Helper()
	f.Eventually(func() error { return f.blocked(from, addresses...) })
}

func (f fixture) awaitFetched(from user.Probe, url, want string) {
	f.Helper()
	f.Eventually(func() error {
		answer, err := from.Fetch(f.Context(), url)
		return errors.Join(err, suite.Contains(answer, want))
	})
}

// apiServerAddress is that of a vCluster's Service on the hub.
func (f fixture) apiServerAddress(cluster string) string {
	f.Helper()
	var service corev1.Service
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: "vcluster-" + cluster, Name: cluster}, &service))
	return net.JoinHostPort(service.Spec.ClusterIP, "443")
}

func (f fixture) policiesOnHub(cluster string) []networkingv1.NetworkPolicy {
	f.Helper()
	var list networkingv1.NetworkPolicyList
	f.Must(f.User.Hub.List(f.Context(), &list, client.InNamespace("vcluster-"+cluster)))
	return list.Items
}

func (p *isolationProbes) reachOwn(f fixture) {
	f.awaitReaches(p.staging, p.neighbour.PodAddress, f.apiServerAddress(demo.Staging), "kubernetes.default.svc.cluster.local:443")
	f.awaitFetched(p.staging, "http://neighbour."+probeNamespace+".svc.cluster.local", "neighbour")
	f.awaitFetched(p.staging, lab.InternetURL, lab.InternetAnswer)
}

func (p *isolationProbes) keptApart(f fixture) {
	prodAPI := f.apiServerAddress(demo.Prod)
	// Each address is reachable from somewhere. The probes' addresses were reachable from the node, and are reachable
	// from pods once network.allow lists them.
	f.awaitReaches(p.prod, prodAPI)
	f.awaitReaches(p.hub, prodAPI)
	f.awaitReaches(p.neighbour, p.staging.PodAddress)

	f.Must(f.blocked(p.staging, p.prod.PodAddress, p.prod.ServiceAddress, prodAPI, p.hub.PodAddress, p.hub.ServiceAddress))
	f.Must(f.blocked(p.prod, p.staging.PodAddress))
	f.Must(f.blocked(p.hub, p.staging.PodAddress))

	f.expectAnswerSoon(demo.Staging, demo.Service, "hello")
	f.Eventually(func() error {
		answer, err := f.User.Call(f.Context(), demo.Prod, demo.Service)
		return errors.Join(err, suite.Contains(answer, demo.Prod))
	})
}

// metadataDenied only reads the policies. Only the rules for the control plane and DNS select by port alone.
func metadataDenied(f fixture) {
	wide := 0
	for _, policy := range f.policiesOnHub(demo.Staging) {
		role := policy.Labels["flotilla.oam.dev/isolation"]
		for _, rule := range policy.Spec.Egress {
			byPort := len(rule.Ports) > 0 && (role == "control-plane" || role == "dns")
			if role != "" && len(rule.To) == 0 && !byPort {
				f.Errorf("%s allows every address", policy.Name)
			}
			for _, peer := range rule.To {
				if role == "" || peer.IPBlock == nil || !hasMetadataAddress(peer.IPBlock.CIDR) {
					continue
				}
				if wide++; !slices.ContainsFunc(peer.IPBlock.Except, hasMetadataAddress) {
					f.Errorf("%s allows the metadata address: %v", policy.Name, peer.IPBlock)
				}
			}
		}
	}
	if wide == 0 {
		f.Error("no policy has a range for the internet")
	}
}

func hasMetadataAddress(cidr string) bool {
	_, addresses, err := net.ParseCIDR(cidr)
	return err == nil && addresses.Contains(net.IPv4(169, 254, 169, 254))
}

func innerPolicy(name, app string, spec networkingv1.NetworkPolicySpec) *networkingv1.NetworkPolicy {
	spec.PodSelector.MatchLabels = map[string]string{"app": app}
	spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	return &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: probeNamespace, Name: name}, Spec: spec}
}

func (p *isolationProbes) denyInside(f fixture) {
	inside, deny := f.Cluster(demo.Staging), innerPolicy("deny", "neighbour", networkingv1.NetworkPolicySpec{})
	f.awaitFetched(p.neighbour, lab.InternetURL, lab.InternetAnswer)

	f.Must(inside.Create(f.Context(), deny))
	f.awaitBlocked(p.staging, p.neighbour.PodAddress, p.neighbour.ServiceAddress)
	f.awaitBlocked(p.neighbour, net.JoinHostPort(lab.InternetAddress, "443"))
	f.awaitReaches(p.staging, net.JoinHostPort(lab.InternetAddress, "443"))

	f.Must(inside.Delete(f.Context(), deny))
	f.awaitReaches(p.staging, p.neighbour.PodAddress, p.neighbour.ServiceAddress)
}

func (p *isolationProbes) allowAllInside(f fixture) {
	allowAll := networkingv1.NetworkPolicySpec{
		Ingress: []networkingv1.NetworkPolicyIngressRule{{}},
		Egress:  []networkingv1.NetworkPolicyEgressRule{{}, {To: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "0.0.0.0/0"}}}}},
	}
	prodAPI := f.apiServerAddress(demo.Prod)
	// A deny policy comes first, so that the probe's regained access shows when the firewall has applied the allow-all
	// policy.
	for cluster, probe := range map[string]user.Probe{demo.Staging: p.staging, demo.Prod: p.prod} {
		f.Must(f.Cluster(cluster).Create(f.Context(), innerPolicy("deny", "caller", networkingv1.NetworkPolicySpec{})))
		f.awaitBlocked(probe, net.JoinHostPort(lab.InternetAddress, "443"))
		f.Must(f.Cluster(cluster).Create(f.Context(), innerPolicy("all", "caller", allowAll)))
		f.awaitReaches(probe, net.JoinHostPort(lab.InternetAddress, "443"))
	}
	f.awaitReaches(p.staging, p.neighbour.PodAddress)
	f.Must(f.blocked(p.staging, p.prod.PodAddress, p.prod.ServiceAddress, prodAPI, p.hub.PodAddress))
	f.Must(f.blocked(p.hub, p.staging.PodAddress))
	metadataDenied(f)
}

// openAndClose runs while the callers have their allow-all, which must widen and narrow too.
func (p *isolationProbes) openAndClose(f fixture) {
	allow := func(peers map[string]string) {
		app, err := f.User.Application(f.Context(), demo.Application)
		f.Must(err)
		var operations []string
		for i, component := range app.Spec.Components {
			if list, ok := peers[component.Name]; ok {
				operations = append(operations, fmt.Sprintf(`{"op":"add","path":"/spec/components/%d/properties/network","value":{"allow":[%s]}}`, i, list))
			}
		}
		f.Do("kubectl", "patch", "applications.core.oam.dev", demo.Application, "--type=json", "--patch=["+strings.Join(operations, ",")+"]")
		f.Running(demo.Application)
	}

	allow(map[string]string{
		demo.Staging: fmt.Sprintf(`{"vcluster":%q},{"namespace":%q}`, demo.Prod, probeNamespace),
		demo.Prod:    fmt.Sprintf(`{"vcluster":%q}`, demo.Staging),
	})
	for _, from := range []user.Probe{p.staging, p.neighbour} {
		f.awaitReaches(from, p.prod.PodAddress, p.prod.ServiceAddress, p.hub.PodAddress, p.hub.ServiceAddress)
	}
	f.awaitReaches(p.prod, p.staging.PodAddress)
	f.awaitReaches(p.hub, p.staging.PodAddress)
	f.Must(f.blocked(p.prod, p.hub.PodAddress))

	allow(map[string]string{demo.Staging: "", demo.Prod: ""})
	for _, from := range []user.Probe{p.staging, p.neighbour} {
		f.awaitBlocked(from, p.prod.PodAddress, p.hub.PodAddress)
	}
	f.awaitBlocked(p.prod, p.staging.PodAddress)
	f.awaitReaches(p.staging, p.neighbour.PodAddress)
}
