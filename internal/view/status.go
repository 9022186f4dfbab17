package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// A State says whether the latest revision is in progress, has succeeded or has failed.
type State string

// The states of an Application's latest revision.
const (
	InProgress State = "InProgress"
	Succeeded  State = "Succeeded"
	Failed     State = "Failed"
)

// A Status is the state of an Application and its rollouts at one moment.
type Status struct {
	Application string `json:"application"`
	Namespace   string `json:"namespace"`
	// Revision is the latest revision. It is empty until KubeVela has created the first.
	Revision string `json:"revision"`
	// RolledBackTo is the revision that runs instead, if the latest was rolled back.
	RolledBackTo string `json:"rolledBackTo,omitempty"`
	State        State  `json:"state"`
	Message      string `json:"message"`
	// Next has the commands that would let the rollout continue.
	Next []string `json:"next"`
	// Rollouts are in the order of their steps.
	Rollouts []Rollout `json:"rollouts"`
	// Departed and Retained are sorted by cluster.
	Departed []Departure `json:"departed"`
	Retained []Retained  `json:"retained"`
	// Expiry is nil if no policy will delete the Application.
	Expiry *expiry.Status `json:"expiry,omitempty"`

	upToDate, deleting bool
}

// A Rollout is a ClusterSetRollout's status, without the history.
type Rollout struct {
	Name     string `json:"name"`
	Step     string `json:"step"`
	Revision string `json:"revision"`
	// Current is true if the status describes the Application's current spec.
	Current bool `json:"current"`
	v1alpha1.ClusterSetRolloutStatus
}

// StatusOf returns the status of an Application, given its rollouts.
func StatusOf(app *v1beta1.Application, rollouts []v1alpha1.ClusterSetRollout) Status {
	r := Status{Application: app.Name, Namespace: app.Namespace, Revision: kubevela.LatestRevision(app), Rollouts: []Rollout{}}
	observed := waitingForKubeVela(app) == ""
	for _, given := range rollouts {
		rollout := Rollout{Name: given.Name, Step: given.Spec.Step, Revision: given.Spec.Revision, ClusterSetRolloutStatus: given.Status}
		rollout.History = nil
		// A rollout that is being deleted may belong to an earlier Application with the same name. Comparing
		// revisions is not enough, because undoing an edit brings the earlier revision back.
		rollout.Current = observed && rollout.Revision == r.Revision && given.Status.ApplicationGeneration == app.Generation &&
			given.Status.ObservedGeneration == given.Generation && given.DeletionTimestamp == nil && !isOfEarlierApplication(given, app)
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
	r.upToDate = observed && !slices.ContainsFunc(r.Rollouts, func(rollout Rollout) bool { return !rollout.Current }) &&
		!slices.ContainsFunc(steps, func(step string) bool { return rolloutOf(step, r.Rollouts) == nil })
	r.RolledBackTo, r.deleting = anyCurrent(r.Rollouts).RolledBackTo, app.DeletionTimestamp != nil
	r.Departed, r.Retained = r.departedAndRetained()
	r.State, r.Message = verdict(app, r.Rollouts)
	r.Next = nextCommands(app, r.Rollouts)
	r.Expiry = expiry.StatusOf(app, time.Now())
	return r
}

// isOfEarlierApplication reports whether a rollout's status describes a deleted Application that had the same name.
// Its revision and generation may be the same, because both start again at 1.
func isOfEarlierApplication(r v1alpha1.ClusterSetRollout, app *v1beta1.Application) bool {
	return r.Status.Steering != nil && r.Status.Steering.ApplicationUID != app.UID
}

// UpToDate reports whether every step has a status that describes the Application's current spec.
func (r Status) UpToDate() bool { return r.upToDate }

// rolloutOf returns a step's current rollout, or nil.
func rolloutOf(step string, rollouts []Rollout) *Rollout {
	if i := slices.IndexFunc(rollouts, func(r Rollout) bool { return r.Current && r.Step == step }); i >= 0 {
		return &rollouts[i]
	}
	return nil
}

// Deleted returns the status to show after r, when the Application no longer exists.
func (r Status) Deleted() Status {
	r.State, r.Message, r.Next, r.Rollouts = Failed, "the Application was deleted", []string{}, []Rollout{}
	r.Departed, r.Retained, r.Expiry = []Departure{}, []Retained{}, nil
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

// eachCluster yields the canaries and then the other clusters. Unlike AllClusters, it copies nothing.
func (r Rollout) eachCluster(yield func(*v1alpha1.ClusterStatus) bool) {
	for _, list := range [][]v1alpha1.ClusterStatus{r.CanaryClusters, r.Clusters} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

func (r Rollout) is(condition string) bool {
	return r.Current && meta.IsStatusConditionTrue(r.Conditions, condition)
}

// ReasonAndMessage returns the reason and message that all of the rollout's conditions share.
func (r Rollout) ReasonAndMessage() (reason, message string) {
	if len(r.Conditions) == 0 {
		return v1alpha1.ReasonPending, ""
	}
	c := cmp.Or(meta.FindStatusCondition(r.Conditions, v1alpha1.ConditionReady), &r.Conditions[0])
	return c.Reason, c.Message
}
