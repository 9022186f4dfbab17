package isolation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var (
	controlPlane      = endpoint{ownNamespace, "staging", labels.Set{"app": "vcluster"}, "10.244.0.2"}
	coreDNS           = innerPod("kube-system", "k8s-app", "vcluster-kube-dns")
	knativeController = innerPod("knative-serving", "app", "controller")
	traefik           = innerPod("traefik", "app", "traefik")

	hubPods = []endpoint{
		{"vcluster-prod", "prod", labels.Set{v1alpha1.LabelSyncedBy: "prod", v1alpha1.LabelInnerNamespace: "shop", "app": "a"}, "10.244.1.7"},
		{"vcluster-prod", "prod", labels.Set{"app": "vcluster"}, "240.0.0.2"},
		{"vcluster-test", "test", labels.Set{"app": "a"}, "100.64.0.2"},
		{"monitoring", "", labels.Set{"app": "a"}, "198.18.0.2"},
		{"flotilla-system", "", nil, "10.244.2.2"},
	}
	publicAddresses   = []string{"203.0.113.9", "198.51.100.9", "2001:db8::9"}
	privateAddresses  = []string{"10.20.0.9", "10.30.0.9", "172.16.0.9", "192.168.0.9", "100.64.0.9", "198.19.0.9", "240.0.0.9", "127.0.0.1", "fd12::9", "::1"}
	metadataAddresses = []string{"169.254.169.254", "169.254.170.23", "168.63.129.16", "100.100.100.200", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254", "fd00:c1::a9fe:a9fe", "fe80::9"}

	wideRanges        = []string{"0.0.0.0/0", "::/0", "10.0.0.0/8", "10.20.0.0/16", "100.64.0.0/10", "168.0.0.0/7", "203.0.113.0/24", "fc00::/7"}
	metadataOnlyCIDRs = []string{"169.254.170.23/32", "169.254.0.0/16", "fd00:ec2::254/128"}
)

// checkProperty is rapid.Check with a fixed seed. Pass -rapid.seed to explore.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func pick[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

func some[T any](t *rapid.T, most int, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), 0, most).Draw(t, "")
}

func drawIsolation(t *rapid.T) v1alpha1.Isolation {
	return v1alpha1.Isolation{
		Exposed:   pick(t, false, true),
		Published: pick(t, nil, &v1alpha1.PublishedPods{Labels: traefik.labels, Ports: []int32{8000}}),
		Allow: some(t, 3, func(t *rapid.T) v1alpha1.NetworkPeer {
			cidr := pick(t, slices.Concat(wideRanges, metadataOnlyCIDRs)...)
			return pick(t, []v1alpha1.NetworkPeer{{CIDR: cidr}, {VCluster: "prod"}, {Namespace: "monitoring"}}...)
		}),
	}
}

func drawSelector(t *rapid.T) selector {
	return selector{
		MatchLabels: pick(t, []map[string]string{nil, {"app": "a"}, {"tier": "b"}, {"app": "b", "tier": "a"}}...),
		MatchExpressions: some(t, 2, func(t *rapid.T) requirement {
			r := requirement{Key: pick(t, "app", "tier"), Operator: pick(t,
				metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)}
			if r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn {
				r.Values = pick(t, []string{"a"}, []string{"b"}, []string{"a", "b"})
			}
			return r
		}),
	}
}

func drawRule(t *rapid.T) rule {
	return rule{ports: pick(t, nil, tcp(80), tcpAndUDP(53, 443)), peers: some(t, 2, func(t *rapid.T) peer {
		if pick(t, false, true) {
			pods := drawSelector(t)
			pods.MatchLabels = labels.Merge(pods.MatchLabels, map[string]string{v1alpha1.LabelSyncedBy: "staging"})
			return podPeer(pods)
		}
		ip := &networkingv1.IPBlock{CIDR: pick(t, slices.Concat(wideRanges, metadataOnlyCIDRs)...)}
		if except := pick(t, wideRanges...); strictlyInside(except, ip.CIDR) {
			ip.Except = []string{except}
		}
		return peer{IPBlock: ip}
	})}
}

func strictlyInside(inner, outer string) bool {
	in, out := netip.MustParsePrefix(inner), netip.MustParsePrefix(outer)
	return in.Bits() > out.Bits() && out.Overlaps(in)
}

func drawSynced(t *rapid.T) (policies []policy) {
	for i := range rapid.IntRange(0, 6).Draw(t, "policies") {
		r := rules{}
		for _, d := range pick(t, directions, directions[:1], directions[1:]) {
			r[d] = some(t, 2, drawRule)
		}
		policies = append(policies, syncedPolicy(fmt.Sprint("p", i), pick(t, "shop", "shop", "blog", "kube-system", "traefik"), r.forPods(drawSelector(t))))
	}
	return policies
}

func drawFlows(t *rapid.T, count int) (flows []flow) {
	own := []endpoint{controlPlane, coreDNS, knativeController, traefik}
	for _, app := range []string{"", "a", "b", "c"} {
		for _, tier := range []string{"", "a", "b", "c"} {
			own = append(own, innerPod("shop", "app", app, "tier", tier))
		}
		own = append(own, innerPod("blog", "app", app))
	}
	others := slices.Concat(own, hubPods, hubPods)
	for _, address := range slices.Concat(publicAddresses, privateAddresses, metadataAddresses) {
		others = append(others, endpoint{address: address})
	}
	ports := []int32{53, 80, 443, 1053, 5000, 6443, 7443, 8000, 8443}
	protocols := []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "flows"), 0))
	for range count {
		flows = append(flows, flow{
			own[random.IntN(len(own))], directions[random.IntN(2)], others[random.IntN(len(others))],
			protocols[random.IntN(len(protocols))], ports[random.IntN(len(ports))],
		})
	}
	return flows
}

func (e endpoint) is(other endpoint) bool {
	return e.namespace == other.namespace && labels.Equals(e.labels, other.labels)
}

// isEssential and isInBoundary restate the manual's rules for isolation, without using any of the code under test.
func isEssential(i v1alpha1.Isolation, f flow, blocksMatchPods bool) bool {
	own, dns := f.other.namespace == ownNamespace, f.port == 53
	onTCP := func(ports ...int32) bool { return f.protocol == corev1.ProtocolTCP && slices.Contains(ports, f.port) }
	if own && (f.pod.is(controlPlane) || f.other.is(controlPlane)) {
		return true
	}
	if f.direction == ingress {
		return f.pod.is(controlPlane) && onTCP(8443) && (i.Exposed || f.other.namespace != "" && f.other.vcluster == "") ||
			f.pod.is(coreDNS) && f.port == 1053 && (own || f.other.namespace == "flotilla-system") ||
			f.pod.is(traefik) && onTCP(8000) && i.Published != nil
	}
	return f.other.is(coreDNS) && (dns || f.port == 1053) ||
		f.pod.is(coreDNS) && dns ||
		f.pod.is(controlPlane) && (dns || onTCP(443, 6443, 7443, 8443)) ||
		f.pod.is(knativeController) && onTCP(443, 5000) && (f.other.namespace == "" || blocksMatchPods) && !slices.Contains(metadataAddresses, f.other.address)
}

func isInBoundary(i v1alpha1.Isolation, f flow, blocksMatchPods bool) bool {
	e := f.other
	return e.namespace == ownNamespace || f.direction == egress && slices.Contains(publicAddresses, e.address) ||
		slices.ContainsFunc(i.Allow, func(p v1alpha1.NetworkPeer) bool {
			if p.CIDR == "" {
				return e.vcluster != "" && e.vcluster == p.VCluster || e.namespace != "" && e.namespace == p.Namespace
			}
			return (e.namespace == "" || blocksMatchPods) && e.in(p.CIDR) &&
				(!slices.Contains(metadataAddresses, e.address) || slices.Contains(metadataOnlyCIDRs, p.CIDR))
		})
}

func isolated(t rapid.TB, i v1alpha1.Isolation, synced ...policy) *network {
	n := newNetwork(synced...)
	writes, problems := planIsolation(i, testHub, synced, false)
	if len(problems) > 0 {
		t.Fatalf("the plan has problems: %v", problems)
	}
	n.write(t, writes...)
	return n
}

func TestWhatIsAdmittedIsEssentialOrAllowedByBothBoundaryAndTenant(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		i, synced := drawIsolation(t), drawSynced(t)
		n, tenant := isolated(t, i, synced...), newNetwork(synced...)
		for _, f := range drawFlows(t, 3000) {
			n.blocksMatchPods = false
			if want := isEssential(i, f, false) || isInBoundary(i, f, false) && tenant.admits(f); n.admits(f) != want {
				t.Fatalf("%+v is admitted: %t, want %t", f, !want, want)
			}
			n.blocksMatchPods = true
			if n.admits(f) && !isEssential(i, f, true) && !isInBoundary(i, f, true) {
				t.Fatalf("%+v crosses the boundary where an ipBlock matches pods", f)
			}
		}
		if writes, _ := planIsolation(i, testHub, n.list(), true); len(writes) > 0 {
			t.Fatalf("a second plan is not empty: it would %s %s", writes[0].verb, writes[0].policy.Name)
		}
	})
}

// expectNoInterruption makes the writes one by one. A flow that is admitted both before and after them, or denied
// both before and after, must be so after each write.
func expectNoInterruption(t *rapid.T, n *network, writes []write, flows []flow) {
	end := newNetwork(n.list()...)
	end.write(t, writes...)
	unchanged := map[*flow]bool{}
	for i, f := range flows {
		if admitted := n.admits(f); admitted == end.admits(f) {
			unchanged[&flows[i]] = admitted
		}
	}
	for _, w := range writes {
		n.write(t, w)
		for f, admitted := range unchanged {
			if n.admits(*f) != admitted {
				t.Fatalf("%+v is admitted before and after the plan: %t, but not so after the %s of %s", *f, admitted, w.verb, w.policy.Name)
			}
		}
	}
}

func TestTurningOnChangingAndTurningOffInterruptNothing(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		n, flows := newNetwork(drawSynced(t)...), drawFlows(t, 150)
		writes, _ := planIsolation(drawIsolation(t), testHub, n.list(), false)
		expectNoInterruption(t, n, writes, flows)

		policies, _ := partition(n.list(), isOwn)
		synced := drawSynced(t)
		for _, p := range synced {
			policies = append(policies, deactivated(p))
		}
		n = newNetwork(policies...)
		writes, _ = planIsolation(drawIsolation(t), testHub, policies, true)
		expectNoInterruption(t, n, writes, flows)

		expectNoInterruption(t, n, planRemoval(n.list()), flows)
		if got, want := fmt.Sprint(specs(n.list())), fmt.Sprint(specs(synced)); got != want {
			t.Fatalf("the namespace is left with\n%s\nwant\n%s", got, want)
		}
	})
}

func specs(policies []policy) (texts []string) {
	for _, p := range policies {
		texts = append(texts, p.Name+p.Spec.String())
	}
	return texts
}

func TestEveryExceptionLiesStrictlyInsideItsRange(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		for _, p := range isolated(t, drawIsolation(t), drawSynced(t)...).list() {
			r := rulesOf(p.Spec)
			for _, r := range slices.Concat(r[ingress], r[egress]) {
				for _, to := range r.peers {
					if ip := to.IPBlock; ip != nil && slices.ContainsFunc(ip.Except, func(e string) bool { return !strictlyInside(e, ip.CIDR) }) {
						t.Fatalf("the API server would refuse %s, for %v", p.Name, ip)
					}
				}
			}
		}
	})
}
