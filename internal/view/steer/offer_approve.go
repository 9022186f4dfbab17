package steer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func (s subject) approve(o *Offer) {
	awaited, sets := s.unapproved()
	if len(sets) == 0 {
		o.refuse("No set needs approval.")
		return
	}
	set := cmp.Or(o.Choice.Set, sets[0])
	o.Choice.Set, o.Suggested = set, slices.Contains(awaited, set)
	o.choose(parameterSet, "Set", set, "", sets)
	if restart := s.unfinishedRestart(); restart != nil {
		o.Title = fmt.Sprintf("Approve %s for the restart of %s", set, s.running())
		o.say("The restart of revision %s that %s asked for may go on to the clusters of set %s.", s.running(), restart.User, set)
		o.say("The approval is only for this restart. Deployment windows still apply.")
	} else {
		o.Title = fmt.Sprintf("Approve %s for %s", set, s.Revision)
		for _, r := range s.Rollouts {
			describeWaves(o, r, set)
		}
		if slices.Contains(s.steering.UnapprovedPrunes, set) {
			o.say("The departed clusters of set %s that are waiting to be pruned lose the Application's workloads.", set)
		}
		if !o.Suggested {
			o.say("The rollout is not waiting for this approval now. It will not stop to ask for it later.")
		}
		o.say("The approval is only for revision %s. Checks, traffic steps and deployment windows still apply.", s.Revision)
	}
	s.notePause(o)
}

// unapproved returns the sets that something is waiting for now, and all that need approval. Those that are
// needed sooner come first.
func (s subject) unapproved() (awaited, all []string) {
	// While there is a restart, every approval goes to it.
	if restart := s.unfinishedRestart(); restart != nil {
		return restart.Unapproved, restart.Unapproved
	}
	var later []string
	for _, r := range s.Rollouts {
		reason, _ := r.ReasonAndMessage()
		waiting := reason == v1alpha1.ReasonAwaitingApproval
		for _, wave := range r.Waves {
			if waiting && len(wave.Unapproved) > 0 {
				awaited, waiting = append(awaited, wave.Unapproved...), false
			}
			later = append(later, wave.Unapproved...)
		}
	}
	awaited = append(awaited, s.steering.UnapprovedPrunes...)
	for _, set := range slices.Concat(awaited, later) {
		if !slices.Contains(all, set) {
			all = append(all, set)
		}
	}
	return awaited, all
}

// describeWaves says which of a step's clusters an approval lets start.
func describeWaves(o *Offer, r view.Rollout, set string) {
	for _, wave := range r.Waves {
		if !slices.Contains(wave.Unapproved, set) {
			continue
		}
		var clusters []string
		for _, c := range r.AllClusters() {
			if c.Wave == wave.Name {
				clusters = append(clusters, c.Name)
			}
		}
		o.say("Revision %s may go on to wave %s of step %s: %s, at most %d at a time.", r.Revision, wave.Name, r.Step, namedClusters(clusters), wave.MaxConcurrency)
		if others := slices.DeleteFunc(slices.Clone(wave.Unapproved), func(other string) bool { return other == set }); len(others) > 0 {
			o.say("That wave also needs approval for %s before it starts.", strings.Join(others, ", "))
		}
	}
}
