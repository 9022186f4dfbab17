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

// isObserved reports whether a Service's status describes its current spec. If Knative fails to reconcile a new
// generation, it still records that generation as observed, and says so only in the reason of Ready.
func isObserved(service *servingv1.Service) bool {
	ready := service.Status.GetCondition(servingv1.ServiceConditionReady)
	return service.Status.ObservedGeneration == service.Generation && ready.GetReason() != "NewObservedGenFailure"
}
