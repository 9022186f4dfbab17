package traffic

import (
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/plan"
)

// Tag is the tag of the new revision during traffic steps. It gives that revision a URL of its own.
const Tag = plan.CandidateTag

// Candidate returns the name of the revision that checks should judge: the one that has the Service's current
// template. It returns "" until that revision is ready. The Service need not be pinned.
func Candidate(service *servingv1.Service) string {
	if !isObserved(service) || !service.Status.GetCondition(servingv1.ServiceConditionConfigurationsReady).IsTrue() {
		return ""
	}
	return service.Status.LatestCreatedRevisionName
}

// CandidateShare returns the percentage that a Service's spec gives to the revision with the Tag.
func CandidateShare(service *servingv1.Service) int {
	return percentOf(Route(service.Spec.Traffic).tagged())
}

// ServedShare returns the percentage that a Service's status gives to its latest revision.
func ServedShare(service *servingv1.Service) (percent int) {
	for _, target := range service.Status.Traffic {
		if target.RevisionName == service.Status.LatestCreatedRevisionName {
			percent += percentOf(target)
		}
	}
	return percent
}

// AsRouted returns the status that a Service will have once Knative has followed a change of its route. It returns
// false unless the latest revision is ready and has all requests already, as when a pin has just been removed.
func AsRouted(service *servingv1.Service) (*servingv1.ServiceStatus, bool) {
	status := service.Status.DeepCopy()
	configured := status.GetCondition(servingv1.ServiceConditionConfigurationsReady).IsTrue()
	if !configured || ServedShare(service) < 100 || status.GetCondition(servingv1.ServiceConditionRoutesReady).IsFalse() {
		return nil, false
	}
	status.ObservedGeneration = service.Generation
	service.GetConditionSet().Manage(status).MarkTrue(servingv1.ServiceConditionRoutesReady)
	return status, true
}

// isObserved reports whether a Service's status describes its current spec. If Knative fails to reconcile a new
// generation, it still records that generation as observed, and says so only in the reason of Ready.
func isObserved(service *servingv1.Service) bool {
	ready := service.Status.GetCondition(servingv1.ServiceConditionReady)
	return service.Status.ObservedGeneration == service.Generation && ready.GetReason() != "NewObservedGenFailure"
}
