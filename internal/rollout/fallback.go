package rollout

import (
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/progress"
)

// advanceFallback deploys the baseline to the clusters that the latest revision
// is not taking care of. In a rollback those include all that it touched.
func (w *world) advanceFallback() {
	run := &w.ledger.Run
	t := &track{step: w.fallbackStep(), revision: w.baseline, observed: map[string]progress.Cluster{}}
	var broken, rest []string
	for _, cluster := range slices.Sorted(maps.Keys(t.placements)) {
		p := t.placements[cluster]
		c := w.observeCluster(cluster, p, t.schedule, w.carries(cluster, w.baselineChild(cluster, p)))
		t.observed[cluster] = c
		switch _, hasTurn := run.Baseline[cluster]; {
		case c.Carried && !hasTurn:
		case w.isBroken(cluster):
			broken = append(broken, cluster)
		default:
			rest = append(rest, cluster)
		}
	}
	t.schedule.Waves = []progress.Wave{{Clusters: append(broken, rest...), MaxConcurrency: t.schedule.Limit}}
	// The baseline has completed, so that nothing here waits for approval or halts.
	state := progress.State{StartedAt: w.now, CompletedAt: w.now, Turns: run.Baseline}
	t.Decision = progress.Advance(t.schedule, state, t.observed, progress.Controls{Held: w.ledger.PausedBy != "" && run.Rollback == nil}, w.now)
	run.Baseline, w.fallback = t.Turns, t
	w.noteChanges(t)
}

func (w world) isBroken(cluster string) bool {
	existing := w.children[cluster]
	report := clusterReport{world: w, cluster: cluster, components: carried(existing)}
	return existing != nil && report.observe().Message != ""
}

// fallbackStep joins the baseline's steps into one, for the clusters that fall to it.
func (w world) fallbackStep() *step {
	joined := &step{placements: map[string]placement{}, schedule: slowest(w.baseline.steps)}
	for _, s := range w.baseline.steps {
		for cluster, p := range s.placements {
			if w.fallsBack(cluster) {
				joined.placements[cluster] = joined.placements[cluster].join(p)
			}
		}
	}
	if w.ledger.Run.Rollback == nil {
		return joined
	}
	for cluster, had := range w.ledger.Touched {
		if _, selected := joined.placements[cluster]; !selected && len(had) == 0 && !w.detached.Has(cluster) {
			joined.placements[cluster] = placement{} // It gets nothing, as before.
		}
	}
	joined.schedule = slowest(w.latest.steps)
	joined.schedule.MaxFailures = len(joined.placements)
	return joined
}

func (w world) fallsBack(cluster string) bool {
	if w.ledger.Run.Rollback != nil {
		return true
	}
	_, touched := w.ledger.Touched[cluster]
	return !touched && !slices.ContainsFunc(w.tracks, func(t *track) bool {
		_, selected := t.placements[cluster]
		return selected && (t.Halt == "" || t.Admits(cluster))
	})
}

// slowest returns a schedule, with no waves, that keeps the limits of all of some steps.
func slowest(steps []*step) progress.Schedule {
	var pace progress.Schedule
	for i, s := range steps {
		pace.Deadline = max(pace.Deadline, s.schedule.Deadline)
		if i == 0 || s.schedule.MaxFailures < pace.MaxFailures {
			pace.MaxFailures = s.schedule.MaxFailures
		}
		if limit := s.schedule.Limit; limit > 0 && (pace.Limit == 0 || limit < pace.Limit) {
			pace.Limit = limit
		}
	}
	return pace
}

// join adds a later step's placement on the same cluster.
func (p placement) join(later placement) placement {
	if p.content == "" {
		return later
	}
	later.components = append(without(p.components, later.components), later.components...)
	later.parts, later.needed = slices.Concat(p.parts, later.parts), slices.Concat(p.needed, later.needed)
	later.content, later.problems = child.Content(later.parts), slices.Concat(p.problems, later.problems)
	return later
}

// baselineChild returns a cluster's child as it is under the baseline. Beside what
// the baseline gives it, it keeps what it had from a step that it has departed from.
func (w world) baselineChild(cluster string, p placement) *v1beta1.Application {
	had, touched := w.ledger.Touched[cluster]
	keeps := func(component string) bool {
		known := slices.ContainsFunc(w.baseline.app.Spec.Components, func(c common.ApplicationComponent) bool { return c.Name == component })
		spokenFor := slices.ContainsFunc(w.baseline.steps, func(s *step) bool {
			_, selected := s.placements[cluster]
			return selected && slices.Contains(s.components, component)
		})
		return known && !spokenFor && (!touched || slices.Contains(had, component))
	}
	identity := &v1beta1.Application{ObjectMeta: *w.parent.ObjectMeta.DeepCopy()}
	delete(identity.Annotations, oam.AnnotationApplicationServiceAccountName)
	if account := w.ledger.Baseline(w.latest.id).ServiceAccount; account != "" {
		metav1.SetMetaDataAnnotation(&identity.ObjectMeta, oam.AnnotationApplicationServiceAccountName, account)
	}
	return w.childWith(identity, w.baseline, cluster, keeps, p.parts)
}
