package hub

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// An isolatedNamespace is a vCluster's namespace, in which the test acts as the composition function and the syncer.
type isolatedNamespace struct{ fixture }

const syncedLabel = "vcluster.loft.sh/managed-by"

// allowAll is what vCluster syncs for a policy that lets the pods of one of its namespaces call anyone.
func (f isolatedNamespace) allowAll(namespace string) *networkingv1.NetworkPolicy {
	synced := func() map[string]string {
		return map[string]string{syncedLabel: f.name, "vcluster.loft.sh/namespace": namespace}
	}
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: "all-x-" + namespace + "-x-" + f.name, Labels: synced()},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: synced()},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeEgress},
			Egress:      []networkingv1.NetworkPolicyEgressRule{{}},
		},
	}
}

func selectsNoPod(p *networkingv1.NetworkPolicy) bool {
	r := p.Spec.PodSelector.MatchExpressions
	return len(r) == 2 && r[0].Key == r[1].Key && r[0].Operator == metav1.LabelSelectorOpExists && r[1].Operator == metav1.LabelSelectorOpDoesNotExist
}

func (f isolatedNamespace) networkPolicies() []networkingv1.NetworkPolicy {
	f.Helper()
	var list networkingv1.NetworkPolicyList
	f.Must(f.User.Hub.List(f.Context(), &list, client.InNamespace(f.name)))
	return list.Items
}

func (f isolatedNamespace) describeNetwork(network string) {
	f.Helper()
	f.Do("kubectl", "annotate", "--overwrite", "namespace", f.name, v1alpha1.AnnotationNetwork+"="+network)
}

// awaitApplied waits for the controller's annotation to have a value, or to go if that is empty.
func (f isolatedNamespace) awaitApplied(want string) {
	f.Helper()
	f.Eventually(func() error {
		var namespace corev1.Namespace
		err := f.User.Hub.Get(f.Context(), client.ObjectKey{Name: f.name}, &namespace)
		if got := namespace.Annotations[v1alpha1.AnnotationNetworkApplied]; err == nil && got != want {
			return fmt.Errorf("%q is applied, want %q", got, want)
		}
		return err
	})
}

// copyAllows returns an error unless the one copy of a synced policy has the peers of the boundary, and those ranges.
func (f isolatedNamespace) copyAllows(synced *networkingv1.NetworkPolicy, cidrs ...string) error {
	var got []string
	for _, p := range f.networkPolicies() {
		if p.Annotations["flotilla.oam.dev/copy-of"] != synced.Name {
			continue
		}
		for _, rule := range p.Spec.Egress {
			if len(rule.To) != 1 {
				return fmt.Errorf("%s has a rule with the peers %v, want one", p.Name, rule.To)
			}
			peer := rule.To[0]
			if peer.IPBlock == nil {
				got = append(got, "pods")
				continue
			}
			got = append(got, peer.IPBlock.CIDR)
			if peer.IPBlock.CIDR == "0.0.0.0/0" && !slices.Contains(peer.IPBlock.Except, "169.254.0.0/16") {
				return fmt.Errorf("%s allows the metadata address: %v", p.Name, peer.IPBlock)
			}
		}
	}
	if want := append([]string{"pods", "0.0.0.0/0", "2000::/3"}, cidrs...); !slices.Equal(got, want) {
		return fmt.Errorf("the copy of %s allows %v, want %v", synced.Name, got, want)
	}
	return nil
}

func TestANamespaceIsIsolatedWhateverIsSyncedIntoIt(t *testing.T) {
	f := isolatedNamespace{parallel(t, "walled")}
	hub, ctx := f.User.Hub, f.Context()
	f.Must(hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.name, Labels: map[string]string{v1alpha1.LabelVCluster: f.name}}}))
	early := f.allowAll("early")
	f.Must(hub.Create(ctx, early))
	if selectsNoPod(early) {
		t.Fatal("a policy was changed in a namespace that is not isolated")
	}

	const closed = `{"exposed":true,"published":{"labels":{"app":"traefik"},"ports":[8000]}}`
	f.describeNetwork(closed)
	f.Do("kubectl", "label", "namespace", f.name, v1alpha1.LabelIsolated+"=true")
	f.awaitApplied(closed)
	f.Must(f.copyAllows(early))
	if f.Must(hub.Get(ctx, client.ObjectKeyFromObject(early), early)); !selectsNoPod(early) {
		t.Errorf("a policy from before the isolation still selects %v", early.Spec.PodSelector)
	}

	// The API server learns of a namespace's labels a moment after it has stored them.
	f.Eventually(func() error {
		trial := f.allowAll("late")
		if err := hub.Create(ctx, trial, client.DryRunAll); err != nil || selectsNoPod(trial) {
			return err
		}
		return fmt.Errorf("a new policy selects %v", trial.Spec.PodSelector)
	})
	late := f.allowAll("late")
	f.Must(hub.Create(ctx, late))
	f.Eventually(func() error { return f.copyAllows(late) })

	// The syncer writes its own version on every event, so that write must not cause another event.
	stored := late.ResourceVersion
	late.Spec = f.allowAll("late").Spec
	if f.Must(hub.Update(ctx, late)); late.ResourceVersion != stored || !selectsNoPod(late) {
		t.Errorf("writing the same policy again has changed version %s to %v", stored, late)
	}

	const open = `{"allow":[{"cidr":"10.20.0.1/16"},{"cidr":"::/0"}]}`
	f.describeNetwork(open)
	f.awaitApplied(open)
	f.Must(f.copyAllows(early, "10.20.0.0/16", "::/0"))

	f.describeNetwork(`{"allow":[{"cidr":"everywhere"}]}`)
	f.Eventually(func() error {
		return suite.Contains(f.Do("kubectl", "get", "events", "--namespace", f.name), "InvalidIsolation", `allow[0]: "everywhere" is not a range`)
	})
	f.awaitApplied(open)
	f.Must(f.copyAllows(late, "10.20.0.0/16", "::/0"))

	f.describeNetwork("{}")
	f.awaitApplied("{}")
	f.Must(f.copyAllows(late))

	f.expectPoliciesPutBack()
	f.expectServicesGuarded()

	f.Do("kubectl", "label", "namespace", f.name, v1alpha1.LabelIsolated+"-")
	f.awaitApplied("")
	if left := f.networkPolicies(); len(left) != 2 || selectsNoPod(&left[0]) || selectsNoPod(&left[1]) {
		t.Errorf("the namespace is left with %v, want the two synced policies as they were made", left)
	}

	f.Do("kubectl", "label", "namespace", f.name, v1alpha1.LabelIsolated+"=true")
	f.awaitApplied("{}")
	f.Do("kubectl", "delete", "namespace", f.name, "--wait=false")
	f.Eventually(func() error {
		if left := f.networkPolicies(); len(left) > 0 {
			return fmt.Errorf("the deleted namespace still has %d policies", len(left))
		}
		return nil
	})
}

func (f isolatedNamespace) expectPoliciesPutBack() {
	f.Helper()
	specs := func() string {
		byName := map[string]networkingv1.NetworkPolicySpec{}
		for _, p := range f.networkPolicies() {
			byName[p.Name] = p.Spec
		}
		text, err := json.Marshal(byName)
		f.Must(err)
		return string(text)
	}
	want := specs()
	for _, command := range [][]string{
		{"patch", "networkpolicy", "flotilla-isolation", "--type=merge", `--patch={"metadata":{"labels":null},"spec":{"egress":[{}]}}`},
		{"delete", "networkpolicies", "--selector=flotilla.oam.dev/isolation", "--wait=false"},
	} {
		f.Do("kubectl", append(command, "--namespace", f.name)...)
		f.Eventually(func() error { return suite.Contains(specs(), want) })
	}
}

func (f isolatedNamespace) expectServicesGuarded() {
	f.Helper()
	const hostname = "external-dns.alpha.kubernetes.io/hostname"
	for refusal, edit := range map[string]func(*corev1.Service){
		"may not set externalIPs":                 func(s *corev1.Service) { s.Spec.ExternalIPs = []string{"203.0.113.9"} },
		"may not have the annotation " + hostname: func(s *corev1.Service) { s.Annotations = map[string]string{hostname: "shop.example.com"} },
		"needs a selector":                        func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeNodePort },
	} {
		service := func(name string, labels map[string]string) *corev1.Service {
			return &corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: name, Labels: labels},
				Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
			}
		}
		hub, ctx, synced := f.User.Hub, f.Context(), map[string]string{syncedLabel: f.name}

		refused := service("new", synced)
		edit(refused)
		f.Must(suite.Contains(fmt.Sprint(hub.Create(ctx, refused)), refusal))

		plain := service("plain", synced)
		f.Must(hub.Create(ctx, plain))
		edit(plain)
		f.Must(suite.Contains(fmt.Sprint(hub.Update(ctx, plain)), refusal))

		// A Service that is not synced may set the field, and a Service may keep a value that it already has.
		old := service("old", nil)
		edit(old)
		f.Must(hub.Create(ctx, old))
		old.Labels = synced
		f.Must(hub.Update(ctx, old))

		f.Must(hub.Delete(ctx, plain))
		f.Must(hub.Delete(ctx, old))
	}
}
