package traffic

import (
	"slices"

	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// A Route is a Service's spec.traffic. It has every field that Knative would default, so it compares equal once written.
type Route []servingv1.TrafficTarget

func toRevision(name string, percent int, tag string) servingv1.TrafficTarget {
	return servingv1.TrafficTarget{RevisionName: name, Percent: new(int64(percent)), Tag: tag, LatestRevision: new(false)}
}

func toLatest(percent int) servingv1.TrafficTarget {
	return servingv1.TrafficTarget{Percent: new(int64(percent)), LatestRevision: new(true)}
}

func percentOf(target servingv1.TrafficTarget) int { return int(ptr.Deref(target.Percent, 0)) }

func followsLatest(target servingv1.TrafficTarget) bool { return target.RevisionName == "" }

// tagged returns the target with the new revision's tag. It is empty if there is none.
func (r Route) tagged() servingv1.TrafficTarget {
	if i := slices.IndexFunc(r, func(t servingv1.TrafficTarget) bool { return t.Tag == Tag }); i >= 0 {
		return r[i]
	}
	return servingv1.TrafficTarget{}
}

// untagged returns the first revision that is named without a tag. In a route of Flotilla's, that is the stable one.
func (r Route) untagged() string {
	if i := slices.IndexFunc(r, func(t servingv1.TrafficTarget) bool { return t.Tag == "" && !followsLatest(t) }); i >= 0 {
		return r[i].RevisionName
	}
	return ""
}

// busiest returns the revision with the largest share.
func (r Route) busiest() string {
	if len(r) == 0 {
		return ""
	}
	return slices.MaxFunc(r, func(a, b servingv1.TrafficTarget) int { return percentOf(a) - percentOf(b) }).RevisionName
}

func (r Route) equal(other Route) bool {
	return slices.EqualFunc(r, other, func(a, b servingv1.TrafficTarget) bool {
		return a.RevisionName == b.RevisionName && a.Tag == b.Tag && percentOf(a) == percentOf(b)
	})
}

// isRouted reports whether the ingress routes requests as the Service's spec says. Knative
// compares the route's spec with its status before it sets this condition.
func isRouted(service *servingv1.Service) bool {
	return isObserved(service) && service.Status.GetCondition(servingv1.ServiceConditionRoutesReady).IsTrue()
}
