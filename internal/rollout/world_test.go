package rollout

import (
	"maps"
	"slices"
	"strings"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/ledger"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/progress"
	"github.com/flotilla-oam/flotilla/internal/reachability"
)

const deadline = 10 * time.Minute

var mistake = problem.List{{Path: "spec", Message: "a mistake"}}

// An event is something that happens to a world. A test tells a story in them.
type event func(*world)

// story returns the world of the Application shop after some events.
func story(events ...event) world {
	w := world{
		now:      time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC),
		parent:   &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop"}},
		children: map[string]*v1beta1.Application{},
		leaving:  sets.New[string](),
		ledger:   ledger.New(""),
		reach:    func(string) reachability.Result { return reachability.Result{Up: true} },
	}
	w.parent.Spec.Components = []common.ApplicationComponent{{Name: "web"}, {Name: "db"}}
	then(events...)(&w)
	return w
}

func then(events ...event) event {
	return func(w *world) {
		for _, happen := range events {
			happen(w)
		}
	}
}

// gives maps clusters to their parts, written as in "web:1 db:2", where the
// number stands for a part's content.
type gives map[string]string

func planned(name string, clusters gives) *step {
	s := &step{name: name, components: []string{}, placements: map[string]placement{}}
	s.schedule = progress.Schedule{Deadline: deadline}
	if len(clusters) > 0 {
		s.schedule.Waves = []progress.Wave{{Name: "all", Clusters: slices.Sorted(maps.Keys(clusters)), MaxConcurrency: len(clusters)}}
	}
	for cluster, parts := range clusters {
		p := placement{namespace: "apps", needed: []string{"apps"}}
		for part := range strings.FieldsSeq(parts) {
			component, content, _ := strings.Cut(part, ":")
			p.components = append(p.components, component)
			p.parts = append(p.parts, child.Part{Component: common.ApplicationComponent{Name: component, Type: content}})
		}
		p.content = child.Content(p.parts)
		s.placements[cluster], s.components = p, append(s.components, p.components...)
	}
	return s
}

// faulty gives a step a problem, which is with some of its clusters if any are named.
func faulty(s *step, clusters ...string) *step {
	s.problems = slices.Clone(mistake)
	s.problems[0].Clusters = clusters
	for _, cluster := range clusters {
		p := s.placements[cluster]
		p.parts, p.content, p.problems = nil, child.Content(nil), mistake
		s.placements[cluster] = p
	}
	return s
}

// edited makes a revision the latest, and starts its workflow.
func edited(name string, steps ...*step) event {
	return func(w *world) {
		if w.latest != nil && w.ledger.HasCompleted(w.latest.id) {
			w.baseline = w.latest
		}
		w.latest = &revision{id: name, name: name, app: w.parent, steps: steps}
		w.parent.Status.LatestRevision = &common.Revision{Name: name}
		w.parent.Status.Workflow = &common.WorkflowStatus{AppRevision: name}
	}
}

// replanned is a change to the fleet.
func replanned(steps ...*step) event { return func(w *world) { w.latest.steps = steps } }

// pointed writes a step's rollout, which is named after it.
func pointed(step, revision string) event {
	return func(w *world) {
		r := w.rollout(step)
		if r == nil {
			r = &v1alpha1.ClusterSetRollout{ObjectMeta: metav1.ObjectMeta{Name: step}}
			w.rollouts = append(w.rollouts, r)
		}
		if spec := (v1alpha1.ClusterSetRolloutSpec{Application: "shop", Revision: revision, Step: step}); r.Spec != spec {
			r.Spec = spec
			r.Generation++
		}
	}
}

func (w world) rollout(step string) *v1alpha1.ClusterSetRollout {
	if i := slices.IndexFunc(w.rollouts, func(r *v1alpha1.ClusterSetRollout) bool { return r.Name == step }); i >= 0 {
		return w.rollouts[i]
	}
	return nil
}

func setPhase(app *v1beta1.Application, step string, phase workflowv1alpha1.WorkflowStepPhase) {
	others := slices.DeleteFunc(app.Status.Workflow.Steps, func(s workflowv1alpha1.WorkflowStepStatus) bool { return s.Name == step })
	app.Status.Workflow.Steps = append(others, workflowv1alpha1.WorkflowStepStatus{StepStatus: workflowv1alpha1.StepStatus{Name: step, Phase: phase}})
}

func inPhase(step string, phase workflowv1alpha1.WorkflowStepPhase) event {
	return func(w *world) { setPhase(w.parent, step, phase) }
}

func reached(step string) event {
	return func(w *world) {
		then(inPhase(step, workflowv1alpha1.WorkflowStepPhaseRunning), pointed(step, w.latest.name))(w)
	}
}

func succeeded(w *world) {
	w.parent.Status.Workflow.Finished, w.parent.Status.Workflow.Phase = true, workflowv1alpha1.WorkflowStateSucceeded
}

// reconciled makes the controller's decisions come true.
func reconciled(w *world) {
	w.advance()
	actions := decideChildren(*w)
	statuses := make([]v1alpha1.ClusterSetRolloutStatus, len(w.rollouts))
	for i, r := range w.rollouts {
		statuses[i] = decideStatus(*w, r)
	}
	for i, r := range w.rollouts {
		r.Status = *statuses[i].DeepCopy()
	}
	for _, r := range w.requests {
		if a, answered := w.ledger.Answers[r.UID]; answered {
			r.Status = a
		}
	}
	for cluster, a := range actions {
		switch existing := w.children[cluster]; {
		case w.refused[cluster] != nil:
		case a.verb == write:
			if existing != nil {
				a.child.Generation, a.child.Status = existing.Generation, existing.Status
			}
			a.child.Generation++
			w.children[cluster] = a.child
		case a.verb == tune:
			w.children[cluster] = a.child
		case a.verb == look:
			child.AskForLook(existing)
		case a.verb == remove:
			childDeleted(cluster)(w)
		}
	}
}

// applied has KubeVela run a child's present spec, and find some components unhealthy.
func applied(cluster string, unhealthy ...string) event {
	return func(w *world) {
		c := w.children[cluster]
		c.Status = common.AppStatus{
			ObservedGeneration: c.Generation, Phase: common.ApplicationRunningWorkflow, LatestRevision: &common.Revision{Name: c.Name + "-v1"},
			Workflow: &common.WorkflowStatus{AppRevision: c.Annotations[oam.AnnotationPublishVersion], StartTime: metav1.NewTime(w.now)},
		}
		for _, name := range carried(c) {
			service, phase := common.ApplicationComponentStatus{Name: name, Healthy: true}, workflowv1alpha1.WorkflowStepPhaseSucceeded
			if slices.Contains(unhealthy, name) {
				service.Healthy, service.Message, phase = false, "0/1 ready", workflowv1alpha1.WorkflowStepPhaseRunning
			}
			c.Status.Services = append(c.Status.Services, service)
			setPhase(c, name, phase)
		}
		if len(unhealthy) == 0 {
			c.Status.Phase, c.Status.Workflow.Finished, c.Status.Workflow.Phase = common.ApplicationRunning, true, workflowv1alpha1.WorkflowStateSucceeded
		}
	}
}

// broke makes the first component of a finished child unhealthy.
func broke(cluster, message string) event {
	return func(w *world) {
		service := &w.children[cluster].Status.Services[0]
		service.Healthy, service.Message = false, message
	}
}

// ran takes a step from being reached to having succeeded.
func ran(step string) event {
	return func(w *world) {
		then(reached(step), reconciled)(w)
		for cluster := range w.children {
			applied(cluster)(w)
		}
		then(reconciled, inPhase(step, workflowv1alpha1.WorkflowStepPhaseSucceeded))(w)
	}
}

// deployed takes a revision through its whole workflow.
func deployed(revision string, steps ...*step) event {
	return func(w *world) {
		edited(revision, steps...)(w)
		for _, s := range steps {
			ran(s.name)(w)
		}
		succeeded(w)
	}
}

// onBoth and onlyA plan the step of the usual story, which begins with running.
func onBoth(parts string) *step { return planned("deploy", gives{"a": parts, "b": parts}) }
func onlyA(parts string) *step  { return planned("deploy", gives{"a": parts}) }

func running(w *world) { deployed("shop-v1", onBoth("web:1"))(w) }

func bDeparted(w *world) { then(running, replanned(onlyA("web:1")), reconciled)(w) }

func after(d time.Duration) event { return func(w *world) { w.now = w.now.Add(d) } }

func probed(cluster string, result reachability.Result) event {
	return func(w *world) {
		others := w.reach
		w.reach = func(name string) reachability.Result {
			if name == cluster {
				return result
			}
			return others(name)
		}
	}
}

func down(cluster string) event {
	return probed(cluster, reachability.Result{Down: "timeout", Failures: 3})
}
func unprobed(cluster string) event { return probed(cluster, reachability.Result{}) }

func leaves(cluster string) event { return func(w *world) { w.leaving.Insert(cluster) } }

func childDeleted(cluster string) event {
	return func(w *world) { w.children[cluster].DeletionTimestamp = new(metav1.NewTime(w.now)) }
}

func rolloutDeleted(step string) event {
	return func(w *world) {
		w.rollout(step).DeletionTimestamp = new(metav1.NewTime(w.now))
		w.rollout(step).Generation++
	}
}

func rolloutsGone(w *world) { w.rollouts = nil }

func parentDeleted(finalizers ...string) event {
	return func(w *world) {
		w.parent.DeletionTimestamp, w.parent.Finalizers, w.latest = new(metav1.NewTime(w.now)), finalizers, nil
	}
}

func parentGone(w *world) { w.parent, w.latest, w.baseline = nil, nil, nil }

func parentCreated(w *world) { w.parent, w.ledger = story().parent, story().ledger }
