package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// rerouteTime is how long Knative may take to follow a new route before the Service counts as unhealthy for it.
const rerouteTime = 30 * time.Second

// A routing is the state of a Knative Service's traffic during a sync.
type routing struct {
	traffic.Decision
	// leader is the component whose order the Service follows. It is nil if there has been no decision.
	leader *component
	// version and changing are what the decision was made for.
	version  string
	changing bool
	// dropped is true if the Application no longer has the Service, so that no order is meant for it.
	dropped bool
	// fromMemory is true if the Service has not been read for this decision.
	fromMemory bool
	// read is the Service as this sync has read it, until that is used or is known to be out of date.
	read *unstructured.Unstructured
	// held is why neither the Service nor the settings in its namespace may be changed yet.
	held error
}

// takeRead returns routing.read only once, so that another attempt reads the Service again.
func (r *routing) takeRead() (read *unstructured.Unstructured) {
	read, r.read = r.read, nil
	return read
}

func isKnativeService(ref v1alpha1.ObjectReference) bool {
	return ref.Kind == "Service" && rollout.IsRestartable(ref)
}

// routeFirst routes the Services that are pinned, and pins those that a turn is about to change. It runs before
// anything else, so that requests return at once. A Service that has no part in traffic steps costs no request.
func (p *syncPass) routeFirst(ctx context.Context) {
	var services []*object
	for o := range p.plannedObjects {
		if !isKnativeService(o.entry.ObjectReference) {
			continue
		}
		order, ordered := p.order.Traffic[o.component.ID()]
		if ordered && !order.Release || p.pinningFor(o) != nil || p.cache.routeOf(o.entry.ObjectReference).pinned {
			services = append(services, o)
		}
	}
	// A Service that the Application has dropped still serves until it is deleted.
	for _, c := range p.inventory.Dropped {
		for _, entry := range c.Objects {
			if isKnativeService(entry.ObjectReference) && len(p.order.Traffic) > 0 {
				services = append(services, &object{component: &component{InventoryComponent: c}, entry: entry, planned: &Object{}, routing: routing{dropped: true}})
			}
		}
	}
	forEachConcurrently(p.slots, services, func(o *object) {
		target, err := p.clientFor(ctx, o.component.InventoryComponent, o.entry, o.planned)
		if err == nil && p.routesOnly && p.returnFromMemory(ctx, o, target) {
			return
		}
		var live, routed *unstructured.Unstructured
		if err == nil {
			live, err = target.get(ctx)
		}
		if err == nil {
			routed, err = p.route(ctx, o, target, live, true)
		}
		if err == nil && routed == live {
			o.routing.read = live
		}
		switch {
		case err == nil || errors.Is(err, ErrNoSuchKind):
		case p.pinningFor(o) != nil:
			o.routing.held = err
		default:
			p.updateReport(func(r *Report) { r.Unfinished = true })
		}
	})
}

// pins reports whether a component is in a turn with traffic steps.
func (p *syncPass) pins(c *component) bool { return c.hasTurn && p.order.Traffic[c.ID()].Pin }

// pinningFor returns the component whose turn with traffic steps may change a Service, or nil.
func (p *syncPass) pinningFor(o *object) *component {
	switch {
	case p.pins(o.component):
		return o.component
	case o.component.hasTurn:
		return nil
	case o.turnOf != nil && p.pins(o.turnOf):
		return o.turnOf
	}
	for _, r := range o.settingRefs {
		if r.digest != "" && !r.setting.applied.Load() && p.pins(r.setting.component) {
			return r.setting.component
		}
	}
	return nil
}

// leaderOf returns the component whose order a Service follows.
func (p *syncPass) leaderOf(o *object, pin traffic.Pin, changing bool) *component {
	if c := p.pinningFor(o); c != nil && changing {
		return c
	}
	i := slices.IndexFunc(p.components, func(c *component) bool { return c.ID() == pin.Component })
	// A rollback gives every component a turn at once, including the one whose setting had failed.
	if i < 0 || o.component.hasTurn && (!p.order.RollingBack || !p.pins(p.components[i])) {
		return o.component
	}
	return p.components[i]
}

// isChanging reports whether a Service has yet to get the template or the settings of its turn.
func (p *syncPass) isChanging(o *object, live *unstructured.Unstructured) bool {
	running, restarts := plan.SettingsDigestsOf(live.Object), o.component.hasTurn || o.turnOf != nil
	return !o.applied.Load() || traffic.HasTwinTemplate(live) || p.readsPendingSetting(o) || restarts && slices.ContainsFunc(o.settingRefs, func(r settingRef) bool {
		return r.setting.applied.Load() && isOutdated(o.entry, running, r.String(), r.digest)
	})
}

// readsPendingSetting reports whether one of a Service's settings is about to change. A rollback also waits for those
// that have no turn yet, because until then the latest revision has the settings that failed.
func (p *syncPass) readsPendingSetting(o *object) bool {
	return slices.ContainsFunc(o.settingRefs, func(r settingRef) bool {
		c, pending := r.setting.component, !r.setting.applied.Load()
		return pending && c.hasTurn || p.order.RollingBack && (pending || slices.Contains(p.order.ChangedLater, c.ID()))
	})
}

// route does the next thing that a Service's traffic needs, and returns the resulting
// Service. It keeps the stable revision's settings only if first is set, since they may have changed later in a sync.
func (p *syncPass) route(ctx context.Context, o *object, target objectClient, live *unstructured.Unstructured, first bool) (*unstructured.Unstructured, error) {
	ref := o.entry.ObjectReference
	if live == nil || !p.mayRoute(o, live) {
		p.cache.rememberPin(ref, false)
		return live, nil
	}
	pin, pinned := traffic.PinOf(live)
	if p.cache.rememberPin(ref, pinned); o.routing.dropped && pin.Passed != "" {
		return live, nil
	}
	changing := p.isChanging(o, live)
	if !pinned && (!changing || p.pinningFor(o) == nil) || o.routing.version == live.GetResourceVersion() && o.routing.changing == changing {
		return live, nil
	}
	read, err := p.readRoute(ctx, o, target, live)
	if err != nil {
		return nil, err
	}
	leader, fromMemory := p.leaderOf(o, pin, changing), o.routing.fromMemory
	in := traffic.Input{
		Order: p.order.Traffic[leader.ID()], Component: leader.ID(), AppRevision: leader.Revision, RollingBack: p.order.RollingBack,
		Changing: changing, OwnTraffic: setsTraffic(o.planned.Manifest), Service: read.service, Revisions: read.revisions,
	}
	if o.routing.dropped {
		in.Order = rollout.TrafficOrder{}
	}
	var copies []settingCopy
	stable := read.stored[in.Stable()].DeepCopy()
	if first && in.Order.Pin && leader.hasTurn && !in.OwnTraffic && stable != nil && plan.TracksSettings(o.planned.Manifest) {
		if copies, err = p.copiesFor(ctx, o, live, stable); err != nil {
			return nil, err
		}
	}
	for _, c := range copies {
		in.Copies = append(in.Copies, c.Copy)
	}
	d := traffic.Decide(in)
	o.routing = routing{Decision: d, leader: leader, changing: changing}
	paused, returns := !p.order.PausedAt.IsZero(), in.ReturnsDuringPause(d)
	if paused && !returns && d.Observed.Split {
		// Whatever is ordered, Flotilla is not changing the route.
		o.routing.Observed = rollout.ObservedTraffic{Split: true, Percent: traffic.ServedShare(in.Service)}
	}
	if (paused || p.order.ReadOnly) && !returns || slices.Contains(p.order.LeaveAlone, ref) {
		return live, nil
	}
	p.updateReport(func(r *Report) { r.Unfinished = r.Unfinished || d.Unfinished })
	routed, drift, err := target.changeRoute(ctx, live, d, in.OwnTraffic, fromMemory || returns)
	if err != nil {
		// The route is not changing. If it seemed to be, an orphaning Application would leave before the next attempt.
		if share := traffic.CandidateShare(in.Service); share > 0 && d.Observed.Split && !isRefusal(err) {
			o.routing.Observed = rollout.ObservedTraffic{Split: true, Percent: share}
		}
		return nil, err
	}
	if drift != nil {
		p.updateReport(func(r *Report) { r.Drift = append(r.Drift, *drift) })
	}
	_, pinned = traffic.PinOf(routed)
	p.cache.rememberPin(ref, pinned)
	p.cache.rememberReroute(ref, live, routed, in.Service.IsReady())
	if d.StartTwin {
		if routed, err = target.startTwin(ctx, routed, stable, copies); err != nil {
			return nil, err
		}
	}
	// A later preflight cannot take the twin's fields over, and would be refused for what is left of them.
	if d.AwaitsTwin && !d.StartTwin {
		if routed, err = target.takeTwinOver(ctx, routed); err != nil {
			return nil, err
		}
	}
	if o.routing.version = routed.GetResourceVersion(); d.AwaitsTwin {
		o.routing.held = target.awaitTwin(ctx, routed)
	}
	return routed, nil
}

// mayRoute reports whether the Application writes a live Service, and so may route it.
func (p *syncPass) mayRoute(o *object, live *unstructured.Unstructured) bool {
	rules := o.planned.Rules
	how, err := p.ownershipOf(live, o.component.InventoryComponent, o.entry, rules)
	return err == nil && (how == owns || how == adopts) && live.GetDeletionTimestamp() == nil &&
		!rules.ReadOnly && !slices.Contains(rules.appliedOnce(false), wholeObject)
}

func setsTraffic(manifest map[string]any) bool {
	found, _, _ := unstructured.NestedFieldNoCopy(manifest, "spec", "traffic")
	targets, _ := found.([]any)
	return len(targets) > 0
}

// heldByRouting returns why an object may not be changed yet, or nil.
func (p *syncPass) heldByRouting(o *object) error {
	if !p.isPendingSetting(o) {
		return o.routing.held
	}
	return p.heldSettings[settingScope{o.entry.Namespace, o.entry.OnHub}]
}

// A settingScope is where a workload's settings are.
type settingScope struct {
	namespace string
	onHub     bool
}

// holdSettings keeps the settings unchanged that a Service which is not protected yet may read.
func (p *syncPass) holdSettings() {
	p.heldSettings = map[settingScope]error{}
	for o := range p.plannedObjects {
		if o.routing.held != nil {
			p.heldSettings[settingScope{o.entry.Namespace, o.entry.OnHub}] = heldError{o.entry.ObjectReference, o.routing.held}
		}
	}
}

// A heldError is the error of a Service, reported for a setting that must wait for it.
type heldError struct {
	service v1alpha1.ObjectReference
	error
}

func (e heldError) Error() string { return e.service.String() + ": " + e.error.Error() }
func (e heldError) Unwrap() error { return e.error }

// routeAfterSync routes a Service that has just been applied or read. It returns the Service whose health counts.
func (p *syncPass) routeAfterSync(ctx context.Context, o *object, target objectClient, waitingFor string) (live *unstructured.Unstructured, err error) {
	o.applied.Store(true)
	if live = o.live; waitingFor == "" {
		live, err = p.leaveTwin(ctx, o, target)
	}
	if err == nil {
		live, err = p.route(ctx, o, target, live, false)
	}
	switch {
	case err != nil || live == nil:
		return nil, err
	case o.routing.Problem != "":
		return nil, refuse("%s", o.routing.Problem)
	case o.component.hasTurn || o.turnOf != nil:
		return live, nil
	}
	// Knative reports a Service as not ready while its route changes, although it serves every request.
	if ready := p.withoutReroute(o, live); ready != nil && health.Check(ctx, target.client.Typed, live).State == health.Waiting {
		p.updateReport(func(r *Report) { r.Unfinished = true })
		return ready, nil
	}
	return live, nil
}

// withoutReroute returns a Service as it is apart from a recent change of its route, or nil if there cannot have been one.
func (p *syncPass) withoutReroute(o *object, live *unstructured.Unstructured) *unstructured.Unstructured {
	if seen := p.cache.routeOf(o.entry.ObjectReference); seen.ready != nil && seen.generation == live.GetGeneration() && time.Since(seen.at) < rerouteTime {
		return seen.ready.DeepCopy()
	}
	// An earlier leader may have just changed it. A restart must wait for Knative, because it changes the template.
	if _, ordered := p.order.Traffic[o.component.ID()]; !ordered || time.Since(p.cache.createdAt) >= rerouteTime || p.restarts(o.component.InventoryComponent) {
		return nil
	}
	var service servingv1.Service
	if runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &service) != nil {
		return nil // The health check reports that.
	}
	status, serves := traffic.AsRouted(&service)
	if !serves {
		return nil
	}
	ready := live.DeepCopy()
	ready.Object["status"], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(status) // It was just converted the other way.
	return ready
}

// reportTraffic adds what each Service shows to the health of the component whose order it follows.
func (p *syncPass) reportTraffic() {
	for o := range p.plannedObjects {
		if c := o.routing.leader; c != nil {
			c.health.Traffic = c.health.Traffic.Join(o.routing.Observed)
		}
	}
}
