package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var knativeService = schema.GroupKind{Group: "serving.knative.dev", Kind: "Service"}

func isKnativeService(o v1alpha1.InventoryObject) bool {
	return o.GroupVersionKind().GroupKind() == knativeService
}

// TrafficSteps are the shares of requests that a cluster gives to a new Knative revision before it gives it all.
type TrafficSteps struct {
	// Percents rise, and each is from 0 to 99. There are none if the step has no traffic steps.
	Percents []int
	// Interval is the least time that a cluster spends at each of them.
	Interval time.Duration
}

// A TrafficOrder tells delivery how to route the requests to one component's Knative Services.
//
// Delivery pins a Service before a turn with traffic steps changes it: it records on the Service
// which Knative revision is the stable one, and routes by name. The zero value is the safe
// one: a pinned Service sends everything to its stable revision, and any other is left alone.
type TrafficOrder struct {
	// Pin is true during a turn with traffic steps, and while a rollback withholds the traffic.
	Pin bool
	// Percent is the new revision's share, once it is ready.
	Percent int
	// Release ends the pin once the component is applied and its latest revision is ready.
	// Until then the stable revision serves, unless the new one already has all requests.
	Release bool
	// Return is true if the rollout has failed while the cluster is paused. Returning the requests is then
	// the one write that is allowed, unless someone has routed them by hand.
	Return bool
}

// ObservedTraffic is how a component's Knative Services route requests, by their own status.
type ObservedTraffic struct {
	// Split is true if a Service is pinned to a stable revision other than its latest.
	// It is false on a first install, and if a turn did not change any Service's template.
	Split bool
	// Percent is the share that the new revisions get, if Split is true. It is -1 while a route is changing.
	Percent int
	// Meanwhile is the share that they still get while Percent is -1. If the Services differ, it is the largest.
	Meanwhile int
}

// share returns the percentage that the new revisions get now, whatever has been ordered.
func (t ObservedTraffic) share() int { return max(t.Percent, t.Meanwhile) }

// Join returns what two groups of Services show together. Percent is -1 while they differ.
func (t ObservedTraffic) Join(other ObservedTraffic) ObservedTraffic {
	switch {
	case !t.Split:
		return other
	case !other.Split || t == other:
		return t
	}
	return ObservedTraffic{Split: true, Percent: -1, Meanwhile: max(t.share(), other.share())}
}

// servesLatest reports whether all requests go to the latest revisions.
func (t ObservedTraffic) servesLatest() bool { return !t.Split || t.Percent == allTraffic }

// trafficOf returns how the components together route requests.
func (c Cluster) trafficOf(existing []v1alpha1.InventoryComponent) (joined ObservedTraffic) {
	for _, component := range existing {
		joined = joined.Join(c.healthOf(component).Traffic)
	}
	return joined
}
