// Package board says how an Application's rollouts stand: whether they have
// ended, what to run next, and how to show it. It reads and writes nothing.
package view

import (
	"cmp"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A State says whether the latest revision has come to an end, and to which.
type State string

// The states of an Application's latest revision.
const (
	InProgress State = "InProgress"
	Succeeded  State = "Succeeded"
	Failed     State = "Failed"
)

// A Status is how an Application stands at one moment.
type Status struct {
	Application string `json:"application"`
	Namespace   string `json:"namespace"`
	// Revision is the latest, or empty before the first.
	Revision string `json:"revision"`
	// RolledBackTo names the revision that runs in its place, if it has been given up.
	RolledBackTo string `json:"rolledBackTo,omitempty"`
	State        State  `json:"state"`
	Message      string `json:"message"`
	// Next has the commands that would let it go on.
	Next []string `json:"next"`
	// Rollouts are in the order of their steps.
	Rollouts []Rollout `json:"rollouts"`
	// Departed and Retained are by cluster.
	Departed []Departure `json:"departed"`
	Retained []Retained  `json:"retained"`

	upToDate, deleting bool
}

// A Rollout is a ClusterSetRollout's status, without the history.
type Rollout struct {
	Name     string `json:"name"`
	Step     string `json:"step"`
	Revision string `json:"revision"`
	// Current says that the status is about the Application as it is now written.
	Current bool `json:"current"`
	v1alpha1.ClusterSetRolloutStatus
}

// StatusOf reports on an Application, given its rollouts.
func StatusOf(app *v1beta1.Application, rollouts []v1alpha1.ClusterSetRollout) Status {
	r := Status{Application: app.Name, Namespace: app.Namespace, Revision: kubevela.LatestRevision(app), Rollouts: []Rollout{}}
	settled := awaitedOfKubeVela(app) == ""
	for _, given := range rollouts {
		rollout := Rollout{Name: given.Name, Step: given.Spec.Step, Revision: given.Spec.Revision, ClusterSetRolloutStatus: given.Status}
		rollout.History = nil
		// One that is being deleted may be left from an Application of the same name. The
		// revision is not enough, since an edit that is undone brings the earlier one back.
		rollout.Current = settled && rollout.Revision == r.Revision && given.Status.ApplicationGeneration == app.Generation &&
			given.Status.ObservedGeneration == given.Generation && given.DeletionTimestamp == nil
		r.Rollouts = append(r.Rollouts, rollout)
	}
	steps := deploySteps(app)
	position := func(rollout Rollout) int {
		if i := slices.Index(steps, rollout.Step); i >= 0 {
			return i
		}
		return len(steps)
	}
	slices.SortFunc(r.Rollouts, func(a, b Rollout) int {
		return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a.Name, b.Name))
	})
	r.upToDate = settled && !slices.ContainsFunc(r.Rollouts, func(rollout Rollout) bool { return !rollout.Current }) &&
		!slices.ContainsFunc(steps, func(step string) bool { return rolloutOf(step, r.Rollouts) == nil })
	r.RolledBackTo, r.deleting = current(r.Rollouts).RolledBackTo, app.DeletionTimestamp != nil
	r.Departed, r.Retained = r.leftovers()
	r.State, r.Message = verdict(app, r.Rollouts)
	r.Next = next(app, r.Rollouts)
	return r
}

// UpToDate reports whether every step has a status about the Application as it is now written.
func (r Status) UpToDate() bool { return r.upToDate }

// rolloutOf returns a step's current rollout, or nil.
func rolloutOf(step string, rollouts []Rollout) *Rollout {
	if i := slices.IndexFunc(rollouts, func(r Rollout) bool { return r.Current && r.Step == step }); i >= 0 {
		return &rollouts[i]
	}
	return nil
}

// Deleted returns the report that follows r once the Application is gone.
func (r Status) Deleted() Status {
	r.State, r.Message, r.Next, r.Rollouts = Failed, "the Application was deleted", []string{}, []Rollout{}
	r.Departed, r.Retained = []Departure{}, []Retained{}
	return r
}

func deploySteps(app *v1beta1.Application) []string {
	var names []string
	for _, step := range kubevela.Steps(app) {
		if step.Type == kubevela.StepClusterSetDeploy {
			names = append(names, step.Name)
		}
	}
	return names
}

func (r Rollout) is(condition string) bool {
	return r.Current && meta.IsStatusConditionTrue(r.Conditions, condition)
}

// why returns the reason and message that all of its conditions share.
func (r Rollout) why() (reason, message string) {
	if len(r.Conditions) == 0 {
		return v1alpha1.ReasonPending, ""
	}
	c := cmp.Or(meta.FindStatusCondition(r.Conditions, v1alpha1.ConditionReady), &r.Conditions[0])
	return c.Reason, c.Message
}
