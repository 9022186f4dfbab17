package isolation

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// A rangeTracker follows the hub's public ranges, and reports when they change.
// So a new pod in a known range causes no namespace to be reconciled.
type rangeTracker struct {
	// hub has the nodes, and the pods that no vCluster has synced.
	hub client.Reader
	// changed has room for one event, because one that is still waiting also covers later changes.
	changed chan event.TypedGenericEvent[struct{}]

	mu     sync.Mutex
	loaded bool
	ranges []netip.Prefix
}

func newRangeTracker(hub client.Reader) *rangeTracker {
	return &rangeTracker{hub: hub, changed: make(chan event.TypedGenericEvent[struct{}], 1)}
}

// current returns the ranges. The first call reads them, so that no policy is written without them.
func (t *rangeTracker) current(ctx context.Context) ([]netip.Prefix, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		if err := t.load(ctx); err != nil {
			return nil, err
		}
	}
	return t.ranges, nil
}

// Reconcile reads the ranges again, after a change to a node or a pod.
func (t *rangeTracker) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.ranges
	if err := t.load(ctx); err != nil || slices.Equal(before, t.ranges) {
		return ctrl.Result{}, err
	}
	select {
	case t.changed <- event.TypedGenericEvent[struct{}]{}:
	default:
	}
	return ctrl.Result{}, nil
}

func (t *rangeTracker) load(ctx context.Context) error {
	var nodes corev1.NodeList
	var pods corev1.PodList
	if err := errors.Join(t.hub.List(ctx, &nodes), t.hub.List(ctx, &pods)); err != nil {
		return fmt.Errorf("cannot read the addresses of the hub's nodes and pods: %w", err)
	}
	t.ranges, t.loaded = publicHubRanges(nodes.Items, pods.Items), true
	return nil
}

// publicAddressesChanged passes no event on a hub that has only private addresses.
var publicAddressesChanged = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return len(publicAddressesOf(e.Object)) > 0 },
	DeleteFunc: func(e event.DeleteEvent) bool { return len(publicAddressesOf(e.Object)) > 0 },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(publicAddressesOf(e.ObjectOld), publicAddressesOf(e.ObjectNew))
	},
}

func publicAddressesOf(object client.Object) []netip.Prefix {
	if node, ok := object.(*corev1.Node); ok {
		return publicNodeRanges(node)
	}
	return publicPodAddresses(object.(*corev1.Pod))
}

// onlyAddresses is a cache transform that keeps only the fields which publicHubRanges reads.
func onlyAddresses(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Node:
		return &corev1.Node{
			ObjectMeta: cacheKey(o),
			Spec:       corev1.NodeSpec{PodCIDRs: o.Spec.PodCIDRs},
			Status:     corev1.NodeStatus{Addresses: o.Status.Addresses},
		}, nil
	case *corev1.Pod:
		return &corev1.Pod{
			ObjectMeta: cacheKey(o),
			Spec:       corev1.PodSpec{HostNetwork: o.Spec.HostNetwork},
			Status:     corev1.PodStatus{PodIPs: o.Status.PodIPs},
		}, nil
	}
	return object, nil
}

// cacheKey returns the metadata that an informer needs in order to store an object.
func cacheKey(o metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion()}
}
