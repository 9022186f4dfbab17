package isolation

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func nodeAt(addressType corev1.NodeAddressType, address string, podCIDRs ...string) corev1.Node {
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node"},
		Spec:       corev1.NodeSpec{PodCIDRs: podCIDRs},
		Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: addressType, Address: address}}},
	}
}

func podAt(address string) corev1.Pod {
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "monitoring", GenerateName: "pod-"}, Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: address}}}}
}

func TestPublicHubRanges(t *testing.T) {
	hostNetwork := podAt("198.51.100.7")
	hostNetwork.Spec.HostNetwork = true
	for name, c := range map[string]struct {
		node corev1.Node
		pod  corev1.Pod
		want string
	}{
		"PrivateHub":        {nodeAt(corev1.NodeInternalIP, "10.0.0.1", "10.244.0.0/24", "fd00:10::/64"), podAt("10.244.0.7"), "[]"},
		"ExternalIP":        {nodeAt(corev1.NodeExternalIP, "198.51.100.7"), podAt("10.244.0.7"), "[]"},
		"HostNetwork":       {nodeAt(corev1.NodeInternalIP, "198.51.100.7"), hostNetwork, "[198.51.100.7/32]"},
		"PodInPodCIDR":      {nodeAt(corev1.NodeInternalIP, "10.0.0.1", "203.0.113.64/26"), podAt("203.0.113.70"), "[203.0.113.64/26]"},
		"PodOutsidePodCIDR": {nodeAt(corev1.NodeInternalIP, "10.0.0.1", "203.0.113.64/26"), podAt("198.51.100.7"), "[198.51.100.0/24 203.0.113.64/26]"},
		"SharedIPv6Subnet":  {nodeAt(corev1.NodeInternalIP, "2001:db8:0:1::5"), podAt("2001:db8:0:1:a::7"), "[2001:db8:0:1::/64]"},
	} {
		// The controller sees the objects as its cache has stored them.
		node, _ := onlyAddresses(&c.node)
		pod, _ := onlyAddresses(&c.pod)
		if got := fmt.Sprint(publicHubRanges([]corev1.Node{*node.(*corev1.Node)}, []corev1.Pod{*pod.(*corev1.Pod)})); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestALargeHubIsCoveredByFewRanges(t *testing.T) {
	nodes := []corev1.Node{nodeAt(corev1.NodeInternalIP, "198.51.100.7")}
	for i := range 1000 {
		nodes = append(nodes, nodeAt(corev1.NodeInternalIP, fmt.Sprintf("2001:db8:1::%x", 3*i+1), fmt.Sprintf("2001:db8:2:%x::/64", 5*i)))
	}
	ranges := publicHubRanges(nodes, nil)
	if len(ranges) > 1+maxHubRanges || ranges[0].String() != "198.51.100.7/32" || coveredBy(ranges, netip.MustParsePrefix("2001:db8:3::9/128")) {
		t.Errorf("got %v, want the IPv4 address and at most %d ranges near the nodes", ranges, maxHubRanges)
	}
	for i := range nodes {
		for _, r := range publicNodeRanges(&nodes[i]) {
			if !coveredBy(ranges, r) {
				t.Fatalf("%s is left open", r)
			}
		}
	}
}

func TestHubPodsWithPublicAddressesAreNotTheInternet(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ownNamespace, Labels: map[string]string{v1alpha1.LabelIsolated: "true"}}}
	allowAll := syncedPolicy("all", "shop", rules{egress: {{}}}.forPods(selector{}))
	allowAll.Namespace = ownNamespace
	api := fake.NewClientBuilder().WithObjects(namespace, &allowAll, new(nodeAt(corev1.NodeInternalIP, "198.51.100.7", "2001:db8:0:1::/64")), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "https", TargetPort: intstr.FromInt32(6443)}}},
	}).Build()
	r := &reconciler{writer: api, live: api, hubRanges: newRangeTracker(api)}

	// expectReachable checks a pod that the tenant's allow-all selects, and one that no policy selects.
	expectReachable := func(want ...string) {
		t.Helper()
		_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(namespace)})
		must(err)
		var policies networkingv1.NetworkPolicyList
		must(api.List(t.Context(), &policies))
		n := newNetwork(policies.Items...)
		n.blocksMatchPods = true
		for _, address := range []string{"203.0.113.9", "198.51.100.7", "2001:db8:0:1::7", "2001:db8:0:2::7"} {
			for _, from := range []string{"shop", "blog"} {
				if got := n.admits(call(innerPod(from), endpoint{address: address})); got != slices.Contains(want, address) {
					t.Errorf("a pod in %s reaches %s: %t, want %t", from, address, got, !got)
				}
			}
		}
	}
	addPod := func(address string, wantChange bool) {
		t.Helper()
		must(api.Create(t.Context(), new(podAt(address))))
		_, err := r.hubRanges.Reconcile(t.Context(), ctrl.Request{})
		must(err)
		if changed := len(r.hubRanges.changed) > 0; changed != wantChange {
			t.Fatalf("a pod at %s changes the ranges: %t, want %t", address, changed, wantChange)
		} else if changed {
			<-r.hubRanges.changed
		}
	}

	expectReachable("203.0.113.9", "2001:db8:0:2::7")
	addPod("2001:db8:0:1::7", false)
	addPod("2001:db8:0:2::7", true)
	addPod("2001:db8:0:2::8", false)
	expectReachable("203.0.113.9")

	must(api.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace))
	namespace.Annotations[v1alpha1.AnnotationNetwork] = `{"allow": [{"cidr": "198.51.100.7/32"}]}`
	must(api.Update(t.Context(), namespace))
	expectReachable("203.0.113.9", "198.51.100.7")
}
