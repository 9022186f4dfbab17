package rollout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

var epoch = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// gatedSet is the set of the last simulated cluster.
const gatedSet = "prod"

// A liveObject is the real state of an object on a simulated cluster.
type liveObject struct {
	digest  string
	readyAt int
	// createdUnder is how many revisions there were when it was created.
	createdUnder int
	// byHand is true if someone has fixed the object by hand, so it is ready whatever its digest.
	byHand bool
	stamp  string
}

type simulatedCluster struct {
	objects     map[v1alpha1.ObjectReference]liveObject
	downUntil   int
	uid         string
	inventory   v1alpha1.ClusterInventorySpec
	observation Observation
	// mayBeWriting is true if its last sync was allowed to write. pauseConfirmed is true once a user was told
	// that it is paused.
	mayBeWriting, pauseConfirmed bool
	// outdated is the ID of a component whose pods have old settings until it has a turn.
	outdated string
}

// A draft is an Application as its author has it.
type draft struct {
	steps []draftStep
	// components has each one's objects, by name. Those whose names begin with c are claims, and with w or o, workloads.
	components map[string][]string
	versions   map[string]int
	// broken is a cluster on which this revision's changed objects never become ready.
	broken string
}

type draftStep struct {
	name                                   string
	clusters, components                   []string
	limit                                  int
	gated, prune, rollsBack, skip, invalid bool
	// longDeadline gives the step a deadline that the unreliable simulated delivery always meets.
	longDeadline bool
}

// A simulation tests Decide with a model of KubeVela, delivery and a fleet, and with users who edit and send
// requests at random.
type simulation struct {
	*rand.Rand
	tick     int
	clusters map[string]*simulatedCluster
	draft    draft
	// revisions are oldest first.
	revisions []*Revision
	skips     []string
	app       Application
	record    Record
	statuses  map[string]v1alpha1.ClusterSetRolloutStatus
	// neverReady has the digests of broken objects, each after its cluster's name.
	neverReady map[string]bool
	names      int
	// plannedAt has, by revision and cluster, when the plan stops waiting. It is nil if none ever waits.
	plannedAt map[string]int
	// seen counts what has happened, so that a test can tell whether enough has.
	seen map[string]int
	// stages is nil if the Application has no checks, traffic steps or deployment windows.
	stages *stageModel
	// sleep is nil if no cluster can sleep.
	sleep *sleepModel
	// patience is how many ticks runUntil waits.
	patience int
}

func newSimulation(seed uint64, seen map[string]int) *simulation {
	s := &simulation{
		Rand: rand.New(rand.NewPCG(seed, 0)), clusters: map[string]*simulatedCluster{}, app: Application{Name: "app"}, seen: seen, patience: 200,
		statuses: map[string]v1alpha1.ClusterSetRolloutStatus{}, neverReady: map[string]bool{},
		draft: draft{components: map[string][]string{"web": {"web", "settings"}, "db": {"db", "claim"}}, versions: map[string]int{}},
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		s.clusters[name] = &simulatedCluster{uid: "first", objects: map[v1alpha1.ObjectReference]liveObject{}}
	}
	for range 1 + s.IntN(3) {
		s.draft.steps = append(s.draft.steps, s.newStep())
	}
	s.publish()
	return s
}

func (s *simulation) now() time.Time {
	if s.stages != nil {
		return stageEpoch.Add(time.Duration(s.tick) * stageTick)
	}
	return epoch.Add(time.Duration(s.tick) * time.Second)
}

func (s *simulation) latest() *Revision       { return s.revisions[len(s.revisions)-1] }
func (s *simulation) oneIn(n int) bool        { return s.IntN(n) == 0 }
func (s *simulation) fleet() []string         { return slices.Sorted(maps.Keys(s.clusters)) }
func (s *simulation) pick(of []string) string { return of[s.IntN(len(of))] }

func (s *simulation) newName(prefix string) string {
	s.names++
	return fmt.Sprint(prefix, s.names)
}

func (s *simulation) some(of []string) []string {
	kept := s.pick(of)
	return slices.DeleteFunc(slices.Clone(of), func(name string) bool { return name != kept && s.oneIn(3) })
}

func (s *simulation) newStep() draftStep {
	return draftStep{
		name: s.newName("step"), clusters: s.some(s.fleet()), components: s.some(slices.Sorted(maps.Keys(s.draft.components))),
		limit: s.IntN(3), gated: s.oneIn(3), prune: s.oneIn(3), rollsBack: s.oneIn(2),
	}
}

// edit makes one of the ordinary edits.
func (s *simulation) edit() {
	d, components := &s.draft, slices.Sorted(maps.Keys(s.draft.components))
	step, component := &d.steps[s.IntN(len(d.steps))], s.pick(components)
	object := s.IntN(len(d.components[component]))
	switch s.IntN(11) {
	case 0:
		step.name = s.newName("step")
	case 1:
		slices.Reverse(d.steps)
	case 2:
		step.clusters = s.some(s.fleet())
	case 3:
		step.components = s.some(components)
	case 4:
		renamed := s.newName("component")
		d.components[renamed] = d.components[component]
		delete(d.components, component)
		for _, step := range d.steps {
			if i := slices.Index(step.components, component); i >= 0 {
				step.components[i] = renamed
			}
		}
	case 5:
		if other := s.pick(components); len(d.components[component]) > 1 && other != component {
			d.components[other] = append(d.components[other], d.components[component][object])
			d.components[component] = slices.Delete(d.components[component], object, object+1)
		}
	case 6:
		d.components[component][object] = s.newName(s.pick([]string{"claim", "object"}))
	case 7:
		step.skip = !step.skip
	case 8:
		step.invalid = true
	case 9:
		*step = s.newStep()
	default:
		d.versions[d.components[component][object]]++
	}
}

// publish makes a revision of the draft, and starts its workflow.
func (s *simulation) publish() {
	name := fmt.Sprint("app-v", len(s.revisions)+1)
	revision := &Revision{ID: name, Name: name, Components: slices.Sorted(maps.Keys(s.draft.components))}
	s.skips = nil
	for i, written := range s.draft.steps {
		step := &Step{Name: written.name, Components: slices.Clone(written.components), Namespaces: []string{"ns"}, Prune: written.prune, RollbackOnFailure: written.rollsBack, Placements: map[string]Placement{}}
		step.Schedule = Schedule{Limit: written.limit, Deadline: 6 * time.Second}
		if written.longDeadline {
			step.Schedule.Deadline = time.Hour
		}
		for _, cluster := range written.clusters {
			wave := Wave{Name: cluster, Clusters: []string{cluster}, MaxConcurrency: 1}
			if written.gated && cluster == "d" {
				wave.Gates = []string{gatedSet}
			}
			step.Schedule.Waves, step.Placements[cluster] = append(step.Schedule.Waves, wave), s.place(written, cluster)
		}
		if written.gated {
			step.ApproveBefore = []string{gatedSet}
		}
		if s.stages != nil {
			s.stages.plan(step)
		}
		if written.invalid {
			step.Problems, step.Placements, step.Schedule.Waves = input.Problems{{Message: "a problem"}}, nil, nil
			s.draft.steps[i].invalid = false
		}
		if revision.Steps = append(revision.Steps, step); written.skip {
			s.skips = append(s.skips, written.name)
		}
	}
	s.revisions, s.app.Workflow, s.statuses = append(s.revisions, revision), Workflow{Steps: map[string]WorkflowStep{}}, map[string]v1alpha1.ClusterSetRolloutStatus{}
}

func (s *simulation) place(step draftStep, cluster string) Placement {
	p := Placement{Names: slices.Clone(step.components), Namespaces: []string{"ns"}, Inputs: cluster}
	for _, name := range step.components {
		c := v1alpha1.InventoryComponent{Name: name, Namespace: "ns", Step: step.name, Content: []byte{1}}
		for _, object := range s.draft.components[name] {
			ref := v1alpha1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: "ns", Name: object}
			switch object[0] {
			case 'c':
				ref.Kind = "PersistentVolumeClaim"
			case 'w', 'o':
				ref.APIVersion, ref.Kind = "apps/v1", "Deployment"
			}
			digest := fmt.Sprint(name, ".", object, ".", s.draft.versions[object])
			if s.draft.broken == cluster && object[0] != 'c' {
				digest += ".broken"
				s.neverReady[cluster+digest] = true
			}
			c.Objects, c.Digest = append(c.Objects, v1alpha1.InventoryObject{ObjectReference: ref, Digest: digest}), c.Digest+digest
		}
		p.Components, p.Content = append(p.Components, c), p.Content+c.Digest
	}
	return p
}

func (s *simulation) request(action v1alpha1.Action) {
	spec := v1alpha1.RolloutRequestSpec{Action: action}
	if action == v1alpha1.ActionApprove {
		spec.Set = gatedSet
	}
	s.send(spec)
}

// randomEvent sometimes makes an edit, a request, an outage or a crash.
func (s *simulation) randomEvent() {
	switch s.IntN(60) {
	case 0, 1, 2:
		for range 1 + s.IntN(3) {
			s.edit()
		}
		if s.draft.broken = ""; s.oneIn(3) {
			s.draft.broken = s.pick(s.fleet())
		}
		s.publish()
	case 3:
		s.clusters[s.pick(s.fleet())].downUntil = s.tick + 1 + s.IntN(10)
	case 4:
		s.request(v1alpha1.ActionPause)
	case 5, 6, 7, 8:
		s.request(v1alpha1.ActionResume)
	case 9, 10, 11, 12, 13, 14, 15:
		s.request(v1alpha1.ActionApprove)
	case 16:
		s.request(v1alpha1.ActionRetry)
	case 17:
		s.request(v1alpha1.ActionRollback)
	case 18, 19:
		s.request(v1alpha1.ActionPrune)
	case 20:
		s.crash()
	}
	if s.sendRandomRequest(); s.oneIn(100) {
		s.recreate(s.pick(s.fleet()))
	}
	if s.sleep != nil {
		s.sleep.randomEvent()
	}
}

// crash restarts the controller, which loses everything that is not stored.
func (s *simulation) crash() {
	clear(s.plannedAt)
	if s.stages != nil {
		clear(s.stages.results)
	}
	stored, _ := json.Marshal(s.record)
	s.record = Record{}
	_ = json.Unmarshal(stored, &s.record)
	for _, c := range s.clusters {
		c.observation = Observation{}
	}
}

func (s *simulation) input() Input {
	in := Input{Now: s.now(), Application: s.app, Record: s.record, Clusters: map[string]Cluster{}}
	for name, c := range s.clusters {
		cluster := Cluster{UID: c.uid, Reach: Reachability{Up: true}, Inventory: c.inventory}
		if name == "d" {
			cluster.Sets = []string{gatedSet}
		}
		if s.tick < c.downUntil {
			cluster.Reach, c.observation.Components = Reachability{Down: "down", Suspect: true}, nil
		}
		cluster.Observation = c.observation
		in.Clusters[name] = cluster
	}
	if s.stages != nil {
		s.stages.addTo(in)
	}
	if s.sleep != nil {
		s.sleep.addTo(in)
	}
	if s.app.Deleting {
		return in
	}
	in.Latest = s.latest()
	in.Targets = map[string]*Revision{}
	for _, kept := range s.record.Kept {
		ran := *s.revision(kept.ID)
		ran.Steps = slices.DeleteFunc(slices.Clone(ran.Steps), func(step *Step) bool { return !slices.Contains(kept.Steps, step.Name) })
		in.Targets[kept.ID] = &ran
	}
	if kept := s.record.LastGood(in.Latest.ID); kept != nil {
		in.LastGood = in.Targets[kept.ID]
	}
	return in
}

func (s *simulation) revision(name string) *Revision {
	return s.revisions[slices.IndexFunc(s.revisions, func(r *Revision) bool { return r.Name == name })]
}

// runWorkflow does what KubeVela does with the rollouts' status.
func (s *simulation) runWorkflow() {
	workflow := &s.app.Workflow
	workflow.Steps = maps.Clone(workflow.Steps)
	for _, step := range s.latest().Steps {
		state, status := workflow.Steps[step.Name], s.statuses[step.Name]
		switch {
		case workflow.Finished:
			return
		case slices.Contains(s.skips, step.Name):
			state.Phase = StepSkipped
		case state.Phase == "":
			state = WorkflowStep{ID: s.newName("id"), Phase: StepRunning}
		case state.Phase == StepRunning && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady):
			state.Phase = StepSucceeded
		case state.Phase == StepRunning && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled):
			state.Phase, state.FailedByAction, workflow.Finished = StepFailed, true, true
		}
		if workflow.Steps[step.Name] = state; state.Phase == StepRunning || state.Phase == StepFailed {
			return
		}
	}
	workflow.Finished, workflow.Succeeded = true, true
}

// deliver does what an order says, or only some of it. It returns the objects that it wrote, and those that it deleted.
func (s *simulation) deliver(name string, order Order) (written, deleted []v1alpha1.ObjectReference) {
	c := s.clusters[name]
	if c.mayBeWriting = !order.ReadOnly; order.HubOnly {
		c.observation.PausedAt = order.PausedAt
		return nil, nil
	}
	seen := Observation{At: s.now(), Components: map[string]ComponentHealth{}, Preflights: map[string]string{}, PausedAt: order.PausedAt, Restart: order.Restart}
	if s.sleep != nil { // Dry runs then end at different times.
		maps.Copy(seen.Preflights, c.observation.Preflights)
	}
	for _, preflight := range order.Preflights {
		seen.Preflights[preflight.ID] = ""
	}
	var receipts Receipts
	for _, component := range c.inventory.Components {
		if slices.Contains(order.Apply, c.outdated) {
			c.outdated = ""
		}
		health := ComponentHealth{ChangedAt: ChangedAt(component), AwaitsRestart: c.outdated == component.ID()}
		for _, o := range component.Objects {
			if !o.Applied && !order.ReadOnly && slices.Contains(order.Apply, component.ID()) && !s.oneIn(5) {
				if c.objects[o.ObjectReference].digest != o.Digest {
					if s.stages != nil {
						s.stages.pin(name, o.Name, order.Traffic[component.ID()])
					}
					created := cmp.Or(c.objects[o.ObjectReference].createdUnder, len(s.revisions))
					live := liveObject{digest: o.Digest, readyAt: s.tick + s.IntN(2), createdUnder: created, stamp: c.objects[o.ObjectReference].stamp}
					c.objects[o.ObjectReference], written = live, append(written, o.ObjectReference)
				}
				o.Applied = true
				receipts.Objects = append(receipts.Objects, o)
			}
			if o.Applied && !order.ReadOnly {
				s.maintain(c, o.ObjectReference, order.Restart.Stamp, slices.Contains(order.Restart.Components, component.ID()))
			}
			if !o.Applied {
				health.State = max(health.State, NotApplied)
			} else if !s.ready(name, o) {
				health.State = Progressing
			}
		}
		if s.stages != nil {
			health.Traffic = s.stages.route(name, component, order, health.State == Healthy)
		}
		seen.Components[component.ID()] = health
	}
	for _, component := range c.inventory.Dropped {
		for _, o := range component.Objects {
			_, exists := c.objects[o.ObjectReference]
			if exists && slices.Contains(order.Removal.Delete, o.ObjectReference) {
				delete(c.objects, o.ObjectReference)
				if s.stages != nil {
					delete(s.stages.routes[name], o.Name)
				}
				exists, deleted = false, append(deleted, o.ObjectReference)
			}
			if o.Resource = "things"; exists {
				receipts.Objects = append(receipts.Objects, o)
			} else {
				receipts.Gone = append(receipts.Gone, o.ObjectReference)
			}
		}
	}
	// Now and then the controller dies before it has recorded what it did.
	if !s.oneIn(20) {
		c.inventory, c.observation = Acknowledge(c.inventory, receipts), seen
	}
	return written, deleted
}

// maintain undoes a manual fix, and restarts a workload whose turn it is.
func (s *simulation) maintain(c *simulatedCluster, ref v1alpha1.ObjectReference, stamp string, restarts bool) {
	live := c.objects[ref]
	if restarts && IsRestartable(ref) && live.stamp != stamp {
		live.stamp, live.readyAt = stamp, s.tick+s.IntN(2)
		if s.oneIn(10) {
			live.readyAt += 10 // That is past the deadline.
		}
	}
	live.byHand = false
	c.objects[ref] = live
}

func (s *simulation) ready(cluster string, o v1alpha1.InventoryObject) bool {
	live := s.clusters[cluster].objects[o.ObjectReference]
	return live.byHand || live.digest == o.Digest && live.readyAt <= s.tick && !s.neverReady[cluster+o.Digest]
}
