package rollout

import (
	"fmt"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// MissingWindowSets returns a message for each set of a DeploymentWindow that is not among the existing ones.
func MissingWindowSets(window *v1alpha1.DeploymentWindow, existing []string) []string {
	var messages []string
	for _, set := range window.Spec.ClusterSets {
		if !slices.Contains(existing, set) {
			messages = append(messages, fmt.Sprintf("DeploymentWindow %s limits nothing in the ClusterSet %q, which does not exist%s", window.Name, set, input.Suggest(set, existing)))
		}
	}
	return messages
}
