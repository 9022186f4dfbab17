package view

import (
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// maxPaused is the most paused clusters for which a resume command is suggested.
const maxPaused = 5

// doctorCommand finds out why a cluster is unreachable, or when its credentials expire, and names the fix.
const doctorCommand = "flotilla doctor"

// The verbs that are bound to a revision, because a command may be pasted long after it was copied.
const (
	verbApprove = "flotilla approve"
	verbRetry   = "flotilla retry"
)

// A suggestion is a command for an Application, without that Application's name and namespace.
type suggestion struct{ verb, flags string }

func (s suggestion) command(app *v1beta1.Application) string {
	command := fmt.Sprintf("%s %s%s -n %s", s.verb, app.Name, s.flags, app.Namespace)
	if s.verb == verbApprove || s.verb == verbRetry {
		command += " --revision " + kubevela.LatestRevision(app)
	}
	return command
}

// nextCommands returns the commands that would let the rollout continue.
func nextCommands(app *v1beta1.Application, rollouts []Rollout) []string {
	commands := []string{}
	for _, s := range suggestions(app, rollouts) {
		commands = append(commands, s.command(app))
	}
	return commands
}

// pageCommands returns the commands for a page that shows the given health.
func (a *applicationObjects) pageCommands(health Health) []string {
	var commands []string
	if health == HealthUnreachable {
		commands = append(commands, doctorCommand)
	}
	return append(commands, a.status.Next...)
}

// refusesRetry reports whether the controller would refuse a retry, as it does during a rollback.
func refusesRetry(steering *v1alpha1.SteeringStatus) bool {
	return steering != nil && steering.Retry.Refusal != "" && !steering.Retry.Deferred
}

// suggestions never has promote or bypass, because the waits that they skip end by themselves.
func suggestions(app *v1beta1.Application, rollouts []Rollout) []suggestion {
	var all []suggestion
	if app.DeletionTimestamp != nil || waitingForKubeVela(app) != "" {
		return nil
	}
	suggest := func(verb, flags string) {
		if s := (suggestion{verb, flags}); !slices.Contains(all, s) {
			all = append(all, s)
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
			if !refusesRetry(anyCurrent(rollouts).Steering) {
				suggest(verbRetry, "")
			}
		case reason == v1alpha1.ReasonRecordLost, reason == v1alpha1.ReasonPaused && !run.Suspend && !run.Terminated:
			suggest("flotilla resume", "")
		case reason == v1alpha1.ReasonAwaitingApproval && r.Restart != nil:
			for _, set := range r.Restart.Unapproved {
				suggest(verbApprove, " --set "+set)
			}
		case reason == v1alpha1.ReasonAwaitingApproval:
			if i := slices.IndexFunc(r.Waves, func(w v1alpha1.WaveStatus) bool { return len(w.Unapproved) > 0 }); i >= 0 {
				for _, set := range r.Waves[i].Unapproved {
					suggest(verbApprove, " --set "+set)
				}
			}
		}
	}
	paused := anyCurrent(rollouts).PausedClusters
	for _, cluster := range paused[:min(len(paused), maxPaused)] {
		suggest("flotilla resume", " --cluster "+cluster.Name)
	}
	return all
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
