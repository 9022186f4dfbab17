package isolation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func call(from, to endpoint) flow { return flow{from, egress, to, corev1.ProtocolTCP, 80} }

var website = endpoint{address: "203.0.113.9"}

func TestParseAnnotationReportsTheProblem(t *testing.T) {
	for annotation, want := range map[string]string{
		``: "",
		`{"allow":[{"cidr":"10.0.0.1/8"},{"vcluster":"prod"},{"namespace":"db"}]}`: "",
		`{`:              "unexpected end",
		`{"allow":[{}]}`: "allow[0]: set exactly one",
		`{"allow":[{"vcluster":"a","namespace":"b"}]}`: "allow[0]: set exactly one",
		`{"allow":[{"cidr":"10.0.0.1"}]}`:              "is not a range",
		`{"allow":[{"cidr":"::ffff:0.0.0.0/96"}]}`:     "is not a range",
		`{"allow":[{"namespace":"*"}]}`:                "is not a name",
		`{"published":{"labels":{"app":"traefik"}}}`:   "set both labels and ports",
	} {
		if _, err := parseAnnotation(annotation); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("parse(%q) returns %v, want %q", annotation, err, want)
		}
	}
}

func TestPeersThatCannotBeRestrictedAreDropped(t *testing.T) {
	b := boundaryOf([]v1alpha1.NetworkPeer{{CIDR: "::/0"}}, testHub, egress)
	for name, p := range map[string]peer{
		"EveryNamespace":   {NamespaceSelector: &selector{}},
		"MappedIPv4":       {IPBlock: &networkingv1.IPBlock{CIDR: "::ffff:10.0.0.0/104"}},
		"UnreadableExcept": {IPBlock: &networkingv1.IPBlock{CIDR: "0.0.0.0/0", Except: []string{"008.0.0.0/8"}}},
	} {
		if got := b.restrict([]rule{{peers: []peer{p}}}); len(got) > 0 {
			t.Errorf("%s: the rule becomes %v, want none", name, got)
		}
	}
}

func TestAPolicyForEachAppNeedsFewDefaults(t *testing.T) {
	var synced []policy
	for i := range 200 {
		pods := selector{MatchLabels: map[string]string{"app": fmt.Sprint("app-", i)}}
		synced = append(synced, syncedPolicy(fmt.Sprint("p", i), fmt.Sprint("team-", i%5), rules{ingress: nil}.forPods(pods)))
	}
	if pods, exact := unselectedPods(synced, ingress); !exact || len(pods) > 7 {
		t.Errorf("the complement has %d selectors (exact: %t), want one for each namespace and two more", len(pods), exact)
	}
}

func TestExceedingALimitAllowsLessAndIsReported(t *testing.T) {
	// Each of these doubles the complement.
	var overlapping []policy
	for i := range 12 {
		pods := selector{MatchLabels: map[string]string{fmt.Sprint("a", i): "x", fmt.Sprint("b", i): "x"}}
		overlapping = append(overlapping, syncedPolicy(fmt.Sprint("p", i), "shop", rules{egress: nil}.forPods(pods)))
	}
	huge := syncedPolicy("huge", "shop", rules{egress: slices.Repeat([]rule{{ports: tcp(80)}}, 2000)}.forPods(selector{}))

	for want, synced := range map[string][]policy{"too many different ways": overlapping, "huge-x-shop-x-staging has too many rules": {huge}} {
		n := newNetwork(synced...)
		writes, problems := planIsolation(v1alpha1.Isolation{}, testHub, synced, false)
		n.write(t, writes...)
		if len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("the problems are %q, want one that says %q", problems, want)
		}
		if n.admits(call(innerPod("shop"), website)) || !n.admits(call(innerPod("blog"), website)) || !n.admits(call(innerPod("shop"), controlPlane)) {
			t.Errorf("%s: want the namespace with the policies left with the essentials, and the other as it was", want)
		}
	}
}

func TestOwnPoliciesAreRestoredWithoutOpeningAnything(t *testing.T) {
	allowAll := rules{egress: {{}}}.forPods(selector{})
	for name, edit := range map[string]func(*policy){
		"Spec":             func(p *policy) { p.Spec = allowAll },
		"NoLabels":         func(p *policy) { p.Spec, p.Labels = allowAll, nil },
		"LabelledAsSynced": func(p *policy) { p.Labels[v1alpha1.LabelSyncedBy] = "staging" },
		"Deleted":          nil,
	} {
		t.Run(name, func(t *testing.T) {
			n := isolated(t, v1alpha1.Isolation{})
			want := specs(n.list())
			base := find(n.list(), baseName)
			if edit == nil {
				n.write(t, write{verbDelete, *base})
			} else {
				edit(base)
				n.write(t, write{verbUpdate, *base})
			}
			for range 2 { // Each write is followed by another plan.
				writes, _ := planIsolation(v1alpha1.Isolation{}, testHub, n.list(), true)
				if slices.ContainsFunc(writes, func(w write) bool { return w.policy.Labels[labelRole] == roleTransition }) {
					t.Error("the namespace is opened as if it had not been isolated")
				}
				n.write(t, writes...)
			}
			got := specs(n.list())
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || !isOwn(*find(n.list(), baseName)) {
				t.Errorf("the policies are\n%v\nwant\n%v", got, want)
			}
		})
	}
}

func TestLabelsGiveNoExtraAccessOutsideTheSystemNamespaces(t *testing.T) {
	n := isolated(t, v1alpha1.Isolation{})
	private := endpoint{address: "10.20.0.9"}
	for port, system := range map[int32]endpoint{portDNS: coreDNS, 443: knativeController} {
		tenant := innerPod("shop")
		tenant.labels = labels.Merge(system.labels, tenant.labels) // vCluster sets the namespace's label.
		if !n.admits(flow{system, egress, private, corev1.ProtocolTCP, port}) || n.admits(flow{tenant, egress, private, corev1.ProtocolTCP, port}) {
			t.Errorf("port %d: want it open for %v, and closed for %v", port, system.labels, tenant.labels)
		}
	}
}

func TestOnlySyncedPoliciesAreChanged(t *testing.T) {
	withOurLabel := syncedPolicy(baseName, "shop", rules{egress: {{}}}.forPods(selector{}))
	withOurLabel.Labels[labelRole] = roleBase
	administrators := policy{Spec: rules{ingress: {{ports: tcp(9090)}}}.forPods(selector{})}
	administrators.Name = "scrape"

	n := isolated(t, v1alpha1.Isolation{}, withOurLabel, administrators)
	if got := find(n.list(), withOurLabel.Name); got == nil || !isInactive(*got) {
		t.Errorf("a synced policy with the controller's label has become %v, want it inactive", got)
	}
	if !n.admits(flow{innerPod("shop"), ingress, hubPods[3], corev1.ProtocolTCP, 9090}) {
		t.Error("an administrator's policy on the hub has lost its effect")
	}
	for _, p := range n.list() {
		if isOwn(p) && (strings.Contains(p.Name, "-x-") || len(p.Name) >= 62) {
			t.Errorf("a synced policy could be named %s", p.Name)
		}
	}
}
