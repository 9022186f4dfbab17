package doctor

import (
	"context"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

type windowFacts struct {
	windows []v1alpha1.DeploymentWindow
	sets    []v1alpha1.ClusterSet
}

func (h hub) readWindows(ctx context.Context) fact[windowFacts] {
	windows := list[v1alpha1.DeploymentWindow](ctx, h, ref{apiVersion: v1alpha1.GroupVersion.String(), kind: v1alpha1.KindDeploymentWindow}, "")
	if len(windows.value) == 0 {
		return fact[windowFacts]{err: windows.err}
	}
	sets := list[v1alpha1.ClusterSet](ctx, h, ref{apiVersion: v1alpha1.GroupVersion.String(), kind: v1alpha1.KindClusterSet}, "")
	return fact[windowFacts]{windowFacts{windows.value, sets.value}, sets.err}
}

// checkWindows reports the windows that do not do what their author meant. Admission sees
// neither those that are written while the controller is down, nor a set that is deleted later.
func checkWindows(f fact[windowFacts], clusters fleetFacts) []Finding {
	switch {
	case f.notFound():
		return []Finding{newFinding(OK, "the hub has no DeploymentWindows")}
	case f.err != nil:
		return []Finding{readFailure(f.err, "list DeploymentWindows and ClusterSets")}
	case len(f.value.windows) > 0 && clusters.listErr != nil:
		return []Finding{readFailure(clusters.listErr, "list the clusters, whose labels make sets")}
	}
	sets := fleet.New(clusters.labelled, f.value.sets).SetNames()
	var findings []Finding
	for _, window := range f.value.windows {
		if problems := rollout.ValidateWindow(&window); len(problems) > 0 {
			findings = append(findings, newFinding(Fault, "DeploymentWindow %s is invalid, so it keeps its sets closed: %s: %s", window.Name, problems[0].Field, problems[0].Detail).
				withFix("correct it with kubectl edit deploymentwindow %s", window.Name))
		}
		for _, message := range rollout.MissingWindowSets(&window, sets) {
			findings = append(findings, newFinding(Warning, "%s", message).
				withFix("create the set, or correct its name with kubectl edit deploymentwindow %s", window.Name))
		}
	}
	if len(findings) == 0 {
		return []Finding{newFinding(OK, "no DeploymentWindow is invalid, or names a missing ClusterSet")}
	}
	return findings
}
