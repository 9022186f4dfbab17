package traffic

import servingv1 "knative.dev/serving/pkg/apis/serving/v1"

// Tag is the tag of the new revision during traffic steps. It gives that revision a URL of its own.
const Tag = "candidate"

// Candidate returns the name of the revision that checks should judge: the one that has the Service's current
// template. It returns "" until that revision is ready. The Service need not be pinned.
func Candidate(service *servingv1.Service) string {
	status := service.Status
	if status.ObservedGeneration != service.Generation || !status.GetCondition(servingv1.ServiceConditionConfigurationsReady).IsTrue() {
		return ""
	}
	// If the template names an older revision, Knative's latest ready revision remains the newer one.
	return status.LatestCreatedRevisionName
}
