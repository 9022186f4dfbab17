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

// settleTime is how long a workload with no readiness probe must stay ready during its turn.
// Its pods are ready as soon as they start, even if they crash a second later.
const settleTime = 3 * time.Second

// An object is the state of one of a component's objects during a sync.
type object struct {
	component *component
	entry     v1alpha1.InventoryObject
	planned   *Object
	// live is nil unless the object exists, and has been applied.
	live    *unstructured.Unstructured
	state   rollout.HealthState
	message string
	// running is true for a Job with running pods.
	running bool

	// applied mirrors entry.Applied, so that other goroutines can read it during the sync.
	applied     atomic.Bool
	settingRefs []settingRef
	// outdated are the changed settings that the workload has not restarted for yet.
	outdated []settingRef
	// turnOf is the component in whose turn the workload restarts, if its own component has no turn.
	turnOf *component
	// routing is set for a Knative Service that is pinned, or is about to be.
	routing routing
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

// syncObject applies a pending object if it may be applied now, or repairs an applied
// one. Then it checks the object's health.
func (p *syncPass) syncObject(ctx context.Context, o *object, waitingFor string) {
	pending := !o.entry.Applied
	switch waitsFor := cmp.Or(waitingFor, o.awaitedSetting()); {
	case o.entry.IsIdleHook():
		return
	case pending && (!o.component.hasTurn || waitsFor != "" || o.planned == nil):
		o.state, o.message = rollout.NotApplied, "waiting for "+cmp.Or(waitsFor, "its turn")
		return
	}
	if err := p.heldByRouting(o); err != nil {
		o.state, o.message = p.stateAfter(err, o), statusMessage(err)
		return
	}
	target, err := p.clientFor(ctx, o.component.InventoryComponent, o.entry, o.planned)
	target.settings, target.rollingBack = o.settingsDigests(), p.order.RollingBack
	if err == nil && pending {
		err = p.recordBeforeApply(ctx, o, target)
	}
	var ceded bool
	var restartWaitsFor string
	if err == nil {
		err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
			return p.writeInNamespace(ctx, target, o.component.content, func() error {
				if pending {
					o.live, err = target.apply(ctx, o.component.PreviousRevision == "")
					o.outdated = o.outdatedSettings()
				} else if o.live, ceded, err = p.readAndRepair(ctx, target, o.routing.takeRead()); err == nil {
					restartWaitsFor, err = p.restartIfOutdated(ctx, o, target, waitingFor)
				}
				return err
			})
		})
	}
	if err == nil {
		o.live, err = p.restart(ctx, target, o.live, waitingFor)
	}
	if err == nil && o.live != nil && o.planned != nil && isKnativeService(o.entry.ObjectReference) {
		o.live, err = p.routeAfterSync(ctx, o, target, waitingFor)
	}
	switch p.recordCompleted(o.entry, o.live); {
	case err != nil:
		o.live, o.state, o.message = nil, p.stateAfter(err, o), statusMessage(err)
	case ceded:
		p.updateReport(func(r *Report) { r.Receipts.HandedOver = append(r.Receipts.HandedOver, o.entry) })
	case o.entry.Finished:
		// The live Job with this name may be a later run, whose state must not affect this one.
		if o.live != nil && o.entry.JobDigest != "" && !hasCompleted(o.live) {
			o.live = nil
		}
		p.acknowledge(o, target.entry)
	case o.live == nil && o.entry.JobDigest != "":
		p.handleMissingJob(o, target.entry)
	case o.live == nil:
		o.state, o.message = rollout.Broken, "it no longer exists"
	default:
		if p.checkHealth(ctx, o, target); restartWaitsFor != "" {
			o.state, o.message = rollout.NotApplied, "its settings change, and its restart is waiting for "+restartWaitsFor
		}
	}
}

// recordBeforeApply records in the inventory the facts that applying the object would destroy.
func (p *syncPass) recordBeforeApply(ctx context.Context, o *object, target objectClient) error {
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
	p.recordCompleted(o.entry, live)
	return err
}

// checkHealth sets the health of a live object, and records the object as applied.
func (p *syncPass) checkHealth(ctx context.Context, o *object, target objectClient) {
	check := health.Check
	if o.entry.JobDigest != "" {
		check = health.CheckToCompletion
	}
	result := check(ctx, target.client.Typed, o.live)
	o.state, o.message, o.running = healthStates[result.State], result.Message, result.Running
	if o.state == rollout.Healthy && missingReadinessProbe(o.live) && !o.ignored() &&
		p.cache.readyFor(target.entry.ObjectReference, o.live.GetResourceVersion(), time.Now()) < settleTime &&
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

// acknowledge records in the inventory that an object is applied, with anything else that the sync learned about it.
func (p *syncPass) acknowledge(o *object, receipt v1alpha1.InventoryObject) {
	if o.live != nil {
		receipt.Images = imagesOf(o.live)
	}
	if receipt.Applied, receipt.WasApplied = true, false; !reflect.DeepEqual(receipt, o.entry) {
		p.updateReport(func(r *Report) {
			r.Receipts.Objects = append(r.Receipts.Objects, receipt)
			r.Unfinished = r.Unfinished || receipt.Finished && !o.entry.Finished // The next pass lets the Job expire, or deletes the hook.
		})
	}
	o.entry = receipt
	o.applied.Store(true)
}

// readAndRepair reads an applied object, and repairs it unless it is read-only or managed elsewhere. If ceded is true,
// the object now belongs to one of KubeVela's own steps or is otherwise no longer Flotilla's to manage.
// read is the object if this sync has read it already, and otherwise nil.
func (p *syncPass) readAndRepair(ctx context.Context, o objectClient, read *unstructured.Unstructured) (live *unstructured.Unstructured, ceded bool, err error) {
	if live = read; live == nil {
		if live, err = o.get(ctx); err != nil {
			return nil, false, err
		}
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
		if how, err = p.ownershipOf(live, o.component, o.entry, o.planned.Rules); err != nil || how == cedes {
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
		p.updateReport(func(r *Report) { r.Drift = append(r.Drift, *drift) })
	}
	return live, false, nil
}

type repairError struct{ error }

func (e repairError) Error() string {
	return "it has drifted, and cannot be repaired: " + e.error.Error()
}
func (e repairError) Unwrap() error { return e.error }

// writeInNamespace calls write. If the object's namespace is missing and may be
// created, it creates it and calls write again.
func (p *syncPass) writeInNamespace(ctx context.Context, o objectClient, content Content, write func() error) error {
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

// stateAfter returns an object's health after an error: Progressing if the error may
// be temporary, and otherwise Broken or Refused.
func (p *syncPass) stateAfter(err error, o *object) rollout.HealthState {
	switch {
	case errors.As(err, &waitError{}) || !o.entry.Applied && needsPendingObject(err, o.entry.ObjectReference, p.pending()):
		return rollout.Progressing
	case !isRefusal(err):
		p.updateReport(func(r *Report) { r.Inconclusive = r.Inconclusive || o.entry.Applied })
		return rollout.Progressing
	case o.entry.Applied:
		return rollout.Broken
	}
	return rollout.Refused
}

// pending returns the components that may still create something that another object needs: those that
// were pending when the sync began, the delegated ones, and those with a Namespace or CRD.
func (p *syncPass) pending() []v1alpha1.InventoryComponent {
	return slices.DeleteFunc(slices.Clone(p.inventory.Components), func(c v1alpha1.InventoryComponent) bool {
		brings := slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return isNamespaceOrCRD(o.ObjectReference) })
		return !c.Pending() && !c.Delegated && !brings
	})
}

// needsPendingObject reports whether an object was refused because of a missing kind,
// namespace or object that a pending component is about to create.
func needsPendingObject(err error, ref v1alpha1.ObjectReference, coming []v1alpha1.InventoryComponent) bool {
	missingKind, missingNamespace := errors.Is(err, ErrNoSuchKind), isMissingNamespace(err)
	missingObject := strings.Contains(err.Error(), " not found") && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err))
	for _, c := range coming {
		if c.Delegated && (missingKind || missingNamespace) {
			return true // A delegated component's objects are unknown, so it may create anything.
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

// defines reports whether crd is a CustomResourceDefinition in the API group of ref. The
// kinds cannot be compared, because a CRD's name has only the plural.
func defines(crd, ref v1alpha1.ObjectReference) bool {
	_, group, _ := strings.Cut(crd.Name, ".")
	return crd.Kind == "CustomResourceDefinition" && group == ref.GroupVersionKind().Group
}

func missingReadinessProbe(live *unstructured.Unstructured) bool {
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
