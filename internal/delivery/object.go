package delivery

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// settleTime is how long a workload with no readiness probe must stay ready during its
// turn. Its pods count as ready from their start, also if they crash a second later.
const settleTime = 3 * time.Second

// An object is one of a component's during a pass.
type object struct {
	component *component
	entry     v1alpha1.InventoryObject
	planned   *Object
	// live is nil unless the object exists, and has been applied.
	live    *unstructured.Unstructured
	state   rollout.HealthState
	message string
	// running says that it is a Job at work.
	running bool

	// applied is the entry's, for other objects to read meanwhile.
	applied  atomic.Bool
	readings []reading
	// outdated are the readings that it has yet to restart for.
	outdated []reading
	// turnOf is the component in whose turn it restarts, if its own has none.
	turnOf *component
}

func (o *object) stage() render.Stage {
	if o.planned == nil {
		return render.DefaultDispatch
	}
	return o.planned.Stage
}

func (o *object) isSetting() bool { return o.planned != nil && plan.IsSetting(o.planned.Manifest) }

func (o *object) ignored() bool { return health.Ignored(o.live.GetAnnotations()) }

var healthStates = map[health.State]rollout.HealthState{health.Ready: rollout.Healthy, health.Waiting: rollout.Progressing, health.Failed: rollout.Broken}

// syncObject applies an object if it is pending and may be, and otherwise repairs it. Then it judges its health.
func (p *pass) syncObject(ctx context.Context, o *object, hold string) {
	pending := !o.entry.Applied
	switch waitsFor := cmp.Or(hold, o.awaitedSetting()); {
	case o.entry.IsIdleHook():
		return
	case pending && (!o.component.hasTurn || waitsFor != "" || o.planned == nil):
		o.state, o.message = rollout.NotApplied, "waiting for "+cmp.Or(waitsFor, "its turn")
		return
	}
	target, err := p.place(ctx, o.component.InventoryComponent, o.entry, o.planned)
	target.settings = o.settingsDigests()
	if err == nil && pending {
		err = p.recordBeforeApply(ctx, o, target)
	}
	var ceded bool
	var restartWaitsFor string
	if err == nil {
		err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
			return p.inNamespace(ctx, target, o.component.content, func() error {
				if pending {
					o.live, err = target.apply(ctx, o.component.PreviousRevision == "")
					o.outdated = o.outdatedReadings()
				} else if o.live, ceded, err = p.maintain(ctx, target); err == nil {
					restartWaitsFor, err = p.restartIfOutdated(ctx, o, target, hold)
				}
				return err
			})
		})
	}
	if err == nil {
		o.live, err = p.restart(ctx, target, o.live, hold)
	}
	switch p.noteCompleted(o.entry, o.live); {
	case err != nil:
		o.live, o.state, o.message = nil, p.stateAfter(err, o), describe(err)
	case ceded:
		p.note(func(r *Report) { r.Receipts.Ceded = append(r.Receipts.Ceded, o.entry) })
	case o.entry.Finished:
		// What has its name now may be a later run, which must not count against it.
		if o.live != nil && o.entry.JobDigest != "" && !hasCompleted(o.live) {
			o.live = nil
		}
		p.acknowledge(o, target.entry)
	case o.live == nil && o.entry.JobDigest != "":
		p.judgeGoneJob(o, target.entry)
	case o.live == nil:
		o.state, o.message = rollout.Broken, "it no longer exists"
	default:
		if p.judge(ctx, o, target); restartWaitsFor != "" {
			o.state, o.message = rollout.NotApplied, "its settings change, and its restart is waiting for "+restartWaitsFor
		}
	}
}

// recordBeforeApply has the inventory remember what could no longer be seen once an object has been applied.
func (p *pass) recordBeforeApply(ctx context.Context, o *object, target placed) error {
	if o.isSetting() && o.restartsOnChange() {
		if err := p.checkNamedRevisions(ctx, o, target); err != nil {
			return err
		}
		return p.recordReaders(ctx, o, target)
	}
	if o.entry.JobDigest == "" || o.component.PreviousRevision == "" {
		return nil
	}
	live, err := target.get(ctx)
	p.noteCompleted(o.entry, live)
	return err
}

// judge finds the health of a live object.
func (p *pass) judge(ctx context.Context, o *object, target placed) {
	check := health.Check
	if o.entry.JobDigest != "" {
		check = health.CheckToCompletion
	}
	result := check(ctx, target.client.Typed, o.live)
	o.state, o.message, o.running = healthStates[result.State], result.Message, result.Running
	if o.state == rollout.Healthy && lacksReadinessProbe(o.live) && !o.ignored() &&
		p.memory.readyFor(target.entry.ObjectReference, o.live.GetResourceVersion(), time.Now()) < settleTime &&
		(o.component.hasTurn || o.turnOf != nil || p.restarts(o.component.InventoryComponent)) && p.order.InFlight {
		o.state, o.message = rollout.Progressing, "it has no readiness probe, so its pods must keep running for "+settleTime.String()
	}
	receipt := target.entry
	if receipt.JobDigest != "" {
		receipt.Finished = hasCompleted(o.live)
	} else {
		receipt.Finished = len(receipt.Hooks) > 0 && o.state == rollout.Healthy
	}
	p.acknowledge(o, receipt)
}

// acknowledge has the inventory say that an object is applied, and whatever else has been learnt of it.
func (p *pass) acknowledge(o *object, receipt v1alpha1.InventoryObject) {
	if o.live != nil {
		receipt.Images = imagesOf(o.live)
	}
	if receipt.Applied, receipt.WasApplied = true, false; !reflect.DeepEqual(receipt, o.entry) {
		p.note(func(r *Report) {
			r.Receipts.Objects = append(r.Receipts.Objects, receipt)
			r.Unfinished = r.Unfinished || receipt.Finished && !o.entry.Finished // The next pass lets the Job expire, or deletes the hook.
		})
	}
	o.entry = receipt
	o.applied.Store(true)
}

// maintain reads an applied object, and repairs it unless that is for someone else to do.
func (p *pass) maintain(ctx context.Context, o placed) (live *unstructured.Unstructured, ceded bool, err error) {
	if live, err = o.get(ctx); err != nil {
		return nil, false, err
	}
	switch {
	case p.order.ReadOnly || live == nil && o.entry.Finished:
		return live, false, nil
	case o.planned == nil:
		return live, live == nil || ownerOf(live) != p.Application || appliedByKubeVela(live, o.component), nil
	case o.planned.Rules.ReadOnly || live == nil && o.hasRun():
		return live, false, nil
	}
	how := owns
	if live != nil {
		if how, err = p.claimOn(live, o.component, o.entry, o.planned.Rules); err != nil || how == cedes {
			return nil, how == cedes, err
		}
	}
	if slices.Contains(p.order.LeaveAlone, o.entry.ObjectReference) || live != nil && o.isAnotherRun(live) {
		return live, false, nil
	}
	if how == owns && o.mayExpire(live) {
		live, err = o.letExpire(ctx, live)
		return live, false, client.IgnoreNotFound(err)
	}
	if o.entry.Finished && len(o.entry.Hooks) > 0 {
		return live, false, nil
	}
	live, drift, err := o.repair(ctx, live, how)
	if err != nil {
		return nil, false, repairError{err}
	}
	if drift != nil {
		p.note(func(r *Report) { r.Drift = append(r.Drift, *drift) })
	}
	return live, false, nil
}

type repairError struct{ error }

func (e repairError) Error() string {
	return "it has drifted, and cannot be repaired: " + e.error.Error()
}
func (e repairError) Unwrap() error { return e.error }

// inNamespace writes an object, and does so again if it has had to create its namespace.
func (p *pass) inNamespace(ctx context.Context, o placed, content Content, write func() error) error {
	err := write()
	switch name := o.entry.Namespace; {
	case !isMissingNamespace(err):
		return err
	case p.active.Has(namespaceReference(name, o.entry.OnHub)):
		return waitFor("waiting for its namespace")
	case !createsNamespace(o.component, content, name):
		return err
	}
	if err := p.createNamespace(ctx, o.client, o.entry.Namespace, nil); err != nil {
		return err
	}
	return write()
}

// stateAfter says whether an error is worth waiting out.
func (p *pass) stateAfter(err error, o *object) rollout.HealthState {
	switch {
	case errors.As(err, &delay{}) || !o.entry.Applied && awaitsOthers(err, o.entry.ObjectReference, p.pending()):
		return rollout.Progressing
	case !isRefusal(err):
		p.note(func(r *Report) { r.Unsure = r.Unsure || o.entry.Applied })
		return rollout.Progressing
	case o.entry.Applied:
		return rollout.Broken
	}
	return rollout.Refused
}

// pending returns the components that were still to come when the pass began, or that KubeVela may still be at.
func (p *pass) pending() []v1alpha1.InventoryComponent {
	return slices.DeleteFunc(slices.Clone(p.inventory.Components), func(c v1alpha1.InventoryComponent) bool {
		brings := slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return goesFirst(o.ObjectReference) })
		return !c.Pending() && !c.Delegated && !brings
	})
}

// awaitsOthers reports whether an object was refused for want of something that other components are about to bring.
func awaitsOthers(err error, ref v1alpha1.ObjectReference, coming []v1alpha1.InventoryComponent) bool {
	missingKind, missingNamespace := errors.Is(err, ErrNoSuchKind), isMissingNamespace(err)
	missingObject := strings.Contains(err.Error(), " not found") && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err))
	for _, c := range coming {
		if c.Delegated && (missingKind || missingNamespace) {
			return true // Nobody can know what it brings.
		}
		for _, other := range c.Objects {
			if missingKind && defines(other.ObjectReference, ref) ||
				missingObject && !other.Applied && other.ObjectReference != ref && strings.Contains(err.Error(), `"`+other.Name+`" not found`) {
				return true
			}
		}
	}
	return false
}

// defines reports whether an object is a CustomResourceDefinition in the group of another. Its name has the plural, not the kind.
func defines(crd, ref v1alpha1.ObjectReference) bool {
	_, group, _ := strings.Cut(crd.Name, ".")
	return crd.Kind == "CustomResourceDefinition" && group == ref.GroupVersionKind().Group
}

func lacksReadinessProbe(live *unstructured.Unstructured) bool {
	if live.GetAPIVersion() != "apps/v1" {
		return false
	}
	found, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "template", "spec", "containers")
	containers, _ := found.([]any)
	return slices.ContainsFunc(containers, func(container any) bool {
		fields, _ := container.(map[string]any)
		return fields["readinessProbe"] == nil && fields["startupProbe"] == nil
	})
}
