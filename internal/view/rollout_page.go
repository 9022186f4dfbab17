package view

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
)

// A RolloutPage is an Application's status, arranged by step and wave.
type RolloutPage struct {
	Status
	Health Health
	// Why is the reason for the health.
	Why string
	// Commands are those of Next, as a page suggests them.
	Commands  []string
	Attention []Attention
	// Steps has the clusterset-deploy steps in order, and then those that only earlier revisions had.
	Steps []Step
	// History and Drift have the newest first.
	History []v1alpha1.RevisionRecord
	Drift   []Drift
}

// A Step is one clusterset-deploy step.
type Step struct {
	Name string
	// Started is false until the step has a ClusterSetRollout.
	Started bool
	// Stale is true if the waves and clusters describe an earlier change than the Application's latest.
	Stale                  bool
	Revision               string
	Health                 Health
	Reason, Message        string
	Summary                v1alpha1.RolloutSummary
	StartedAt, CompletedAt *metav1.Time
	// Waves are in rollout order.
	Waves []Wave
	// Others are the clusters that are in no wave, such as those that have departed.
	Others []ClusterProgress
}

// A Wave is a group of clusters that are rolled out together.
type Wave struct {
	v1alpha1.WaveStatus
	// Health is that of its worst cluster.
	Health Health
	// Clusters has the most urgent first.
	Clusters []ClusterProgress
}

// ClusterProgress is the state of one step on one cluster.
type ClusterProgress struct {
	v1alpha1.ClusterStatus
	Step   string
	Health Health
	// Stale is true if the ClusterStatus describes an earlier change than the Application's latest.
	Stale bool
	// Cause is why the cluster has failed. If a container crashed, it ends with the last lines of its log.
	Cause string
}

// Rollout returns the page of an Application, and whether that exists.
func (o *Overview) Rollout(namespace, name string) (RolloutPage, bool) {
	app := o.find(namespace, name)
	if app == nil {
		return RolloutPage{}, false
	}
	page := RolloutPage{Status: app.status, Drift: app.drift(), History: slices.Clone(HistoryOf(app.status.Revision, app.rollouts).Revisions)}
	slices.Reverse(page.History)
	page.Health, page.Why = applicationHealth(app.Application, app.status)
	page.Commands, page.Attention = app.pageCommands(page.Health), app.attention(page.Health, page.Why, o.now)

	names := deploySteps(app.Application)
	for _, r := range page.Rollouts {
		if !slices.Contains(names, r.Step) {
			names = append(names, r.Step)
		}
	}
	for _, name := range names {
		step := Step{Name: name, Health: HealthWaiting, Reason: v1alpha1.ReasonPending, Message: "the step has no rollout yet; if this lasts, run flotilla doctor"}
		if r := rolloutOf(name, page.Rollouts); r != nil {
			step = r.step()
		} else if i := slices.IndexFunc(page.Rollouts, func(r Rollout) bool { return r.Step == name }); i >= 0 {
			step = page.Rollouts[i].step()
		}
		page.Steps = append(page.Steps, step)
	}
	return page, true
}

func (r Rollout) step() Step {
	step := Step{
		Name: r.Step, Started: true, Stale: !r.Current, Revision: r.Revision, Health: r.health(),
		Summary: r.Summary, StartedAt: r.StartedAt, CompletedAt: r.CompletedAt,
	}
	if step.Reason, step.Message = r.ReasonAndMessage(); step.Stale {
		step.Reason, step.Message = v1alpha1.ReasonPending, "this status is from before the Application's latest change; if this lasts, run flotilla doctor"
	}
	index := map[string]int{}
	for i, wave := range r.Waves {
		if index[wave.Name] = i; step.Stale {
			wave.Unapproved = nil // An approval would not be for this revision.
		}
		step.Waves = append(step.Waves, Wave{WaveStatus: wave})
	}
	for c := range r.eachCluster {
		progress := r.progress(c)
		if i, inWave := index[c.Wave]; inWave {
			wave := &step.Waves[i]
			wave.Health, wave.Clusters = worse(wave.Health, progress.Health), append(wave.Clusters, progress)
		} else {
			step.Others = append(step.Others, progress)
		}
	}
	for i, wave := range step.Waves {
		step.Waves[i].Health = cmp.Or(wave.Health, HealthWaiting)
		slices.SortStableFunc(wave.Clusters, compareProgress)
	}
	return step
}

func (r Rollout) progress(c *v1alpha1.ClusterStatus) ClusterProgress {
	p := ClusterProgress{ClusterStatus: *c, Step: r.Step, Health: r.clusterHealth(c), Stale: !r.Current}
	if r.Current && c.State == v1alpha1.ClusterFailed {
		// A very large status has no room for messages.
		p.Cause = cmp.Or(health.Unfold(c.Message), fmt.Sprintf("the reason is %s", c.Reason))
	}
	return p
}

// compareProgress orders the more urgent first. After a rollback, that is the cluster that caused it.
func compareProgress(a, b ClusterProgress) int {
	if (a.Cause != "") != (b.Cause != "") {
		return cmp.Compare(b.Cause, a.Cause)
	}
	return compareHealth(a.Health, b.Health)
}

// Select returns the most urgent cluster that matches a step and a name. Either may be empty, to match all.
func (p RolloutPage) Select(step, cluster string) (selected ClusterProgress, found bool) {
	consider := func(clusters []ClusterProgress) {
		for _, c := range clusters {
			if (step == "" || c.Step == step) && (cluster == "" || c.Name == cluster) && (!found || compareProgress(c, selected) < 0) {
				selected, found = c, true
			}
		}
	}
	for _, s := range p.Steps {
		for _, wave := range s.Waves {
			consider(wave.Clusters)
		}
		consider(s.Others)
	}
	return selected, found
}
