package view

import (
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxPaused is the most paused clusters for which a resume command is suggested.
const maxPaused = 5

// nextCommands returns the commands that would let the rollout continue. It never suggests promote or bypass,
// because the waits that they skip end by themselves.
func nextCommands(app *v1beta1.Application, rollouts []Rollout) []string {
	commands := []string{}
	if app.DeletionTimestamp != nil || waitingForKubeVela(app) != "" {
		return commands
	}
	suggest := func(verb, flags string) {
		if command := fmt.Sprintf("%s %s%s -n %s", verb, app.Name, flags, app.Namespace); !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	// A suspended workflow also has the reason Paused, but flotilla resume would not resume it.
	run := app.Status.Workflow
	if run.Suspend && !run.Terminated {
		suggest("vela workflow resume", "")
	}
	for _, r := range rollouts {
		switch reason, _ := r.ReasonAndMessage(); {
		case !r.Current:
		case reason == v1alpha1.ReasonClustersFailed && r.StartedAt == nil:
			// The step was skipped, so no cluster has had a turn that could be retried.
		case r.is(v1alpha1.ConditionStalled) && reason != v1alpha1.ReasonInvalidPlan:
			suggest("flotilla retry", "")
		case reason == v1alpha1.ReasonRecordLost, reason == v1alpha1.ReasonPaused && !run.Suspend && !run.Terminated:
			suggest("flotilla resume", "")
		case reason == v1alpha1.ReasonAwaitingApproval && r.Restart != nil:
			for _, set := range r.Restart.Unapproved {
				suggest("flotilla approve", " --set "+set)
			}
		case reason == v1alpha1.ReasonAwaitingApproval:
			if i := slices.IndexFunc(r.Waves, func(w v1alpha1.WaveStatus) bool { return len(w.Unapproved) > 0 }); i >= 0 {
				for _, set := range r.Waves[i].Unapproved {
					suggest("flotilla approve", " --set "+set)
				}
			}
		}
	}
	paused := anyCurrent(rollouts).PausedClusters
	for _, cluster := range paused[:min(len(paused), maxPaused)] {
		suggest("flotilla resume", " --cluster "+cluster.Name)
	}
	return commands
}

// Unapproved returns the sets that the latest revision, or a restart, still needs approval for.
func (r Status) Unapproved() []string {
	var sets []string
	if restart := r.restart(); restart != nil {
		sets = slices.Clone(restart.Unapproved)
	}
	for _, rollout := range r.Rollouts {
		for _, wave := range rollout.Waves {
			if rollout.Current {
				sets = append(sets, wave.Unapproved...)
			}
		}
	}
	slices.Sort(sets)
	return slices.Compact(sets)
}

// FailedClusters returns the clusters where the latest revision has failed.
func (r Status) FailedClusters() []string {
	var names []string
	for _, rollout := range r.Rollouts {
		for _, c := range rollout.AllClusters() {
			if rollout.Current && c.State == v1alpha1.ClusterFailed {
				names = append(names, c.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
