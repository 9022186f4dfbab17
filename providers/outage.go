package providers

import (
	"regexp"
	"slices"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	wftypes "github.com/kubevela/workflow/pkg/types"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// failedProviderCall matches the error of Go's HTTP client for a call to the provider that got no
// response. KubeVela keeps only the text. A revision that was created with earlier definitions calls the
// host name without .svc.
var failedProviderCall = regexp.MustCompile(`Post "http://flotilla\.flotilla-system(\.svc)?:8080/`)

// failedBecauseOfOutage reports whether a workflow failed only because the provider was unreachable.
// KubeVela allows a step ten errors in total, so even a few short outages can fail a long rollout.
func failedBecauseOfOutage(app *v1beta1.Application) bool {
	if !hasEnded(app) {
		return false
	}
	statuses, outage := kubevela.CurrentStepStatuses(app), false
	for _, step := range kubevela.Steps(app) {
		switch status := statuses[step.Name]; {
		case status.Phase != workflowv1alpha1.WorkflowStepPhaseFailed || step.Type == wftypes.WorkflowStepTypeStepGroup:
		case slices.Contains([]string{kubevela.StepClusterSetDeploy, kubevela.StepJoinCluster}, step.Type) &&
			status.Reason == wftypes.StatusReasonFailedAfterRetries && failedProviderCall.MatchString(status.Message):
			outage = true
		default:
			return false
		}
	}
	return outage
}
