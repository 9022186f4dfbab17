package delivery

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kubevela/pkg/controller/reconciler"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// delegatedInterval is how often KubeVela checks the workloads of a delegated
// Application after its workflow has finished.
const delegatedInterval = "1m"

// A delegatedApp is the state of the delegated Application during a sync.
type delegatedApp struct {
	api dynamic.ResourceInterface
	// live is nil if the Application does not exist, or if reading it failed with err.
	live *v1beta1.Application
	err  error
	// due are the pending components that may be given to KubeVela now.
	due []*component

	// objects are the objects that KubeVela has applied to the cluster. They are read
	// once, and objectsErr is set if that failed.
	readObjects sync.Once
	objects     []*unstructured.Unstructured
	objectsErr  error

	jobs []*delegatedJob
}

// readDelegated reads the delegated Application and its Jobs. It returns nil if the
// inventory has no delegated component.
func (p *syncPass) readDelegated(ctx context.Context) *delegatedApp {
	if !slices.ContainsFunc(slices.Concat(p.inventory.Components, p.inventory.Dropped), func(c v1alpha1.InventoryComponent) bool { return c.Delegated }) {
		return nil
	}
	d := &delegatedApp{api: p.applications.objects.Resource(v1beta1.SchemeGroupVersion.WithResource("applications")).Namespace(p.Application.Namespace)}
	found, err := d.api.Get(ctx, p.delegate().Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		d.err = err
	case found.GetLabels()[v1alpha1.LabelParent] != p.Application.Name:
		d.err = refuse("it already exists and was not created for this Application; delete it, or rename one of the two Applications")
	default:
		d.live = &v1beta1.Application{}
		d.err = runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, d.live)
	}
	if d.live != nil && d.err == nil {
		d.jobs, d.err = p.readDelegatedJobs(ctx, d.live)
	}
	return d
}

// syncDelegated checks the health of a delegated component. If the component is pending
// and has its turn, syncDelegated queues it for writeDelegated instead.
func (p *syncPass) syncDelegated(ctx context.Context, c *component, waitingFor string) {
	d := p.delegated
	switch {
	case c.decodeErr != nil:
		c.health = rollout.ComponentHealth{State: rollout.Broken, Message: c.decodeErr.Error()}
	case d.err != nil:
		p.failDelegated(c, d.err)
	case c.Applied:
		c.health = delegatedHealth(d.live, *c.content.Delegation, c.hasTurn, p.order.CheckAfter)
		p.checkDelegatedObjects(ctx, c, waitingFor)
	case waitingFor != "":
		c.health = rollout.ComponentHealth{State: rollout.NotApplied, Message: c.Name + ": waiting for " + waitingFor}
	case !c.hasTurn:
		c.health = rollout.ComponentHealth{State: rollout.NotApplied, Message: c.Name + ": waiting for its turn"}
	default:
		c.health = rollout.ComponentHealth{State: rollout.Progressing, Message: c.Name + ": waiting for KubeVela"}
		if err := p.prepareDelegated(ctx, c); err != nil {
			p.failDelegated(c, err)
			return
		}
		p.updateReport(func(*Report) { d.due = append(d.due, c) })
	}
}

func (p *syncPass) failDelegated(c *component, err error) {
	c.health = rollout.ComponentHealth{State: rollout.Progressing, Message: "Application " + p.delegate().String() + ": " + statusMessage(err)}
	if isRefusal(err) {
		c.health.State = rollout.Refused
	} else {
		p.updateReport(func(r *Report) { r.Inconclusive = r.Inconclusive || c.Applied })
	}
}

// prepareDelegated creates a component's namespace, and hands the component's dropped objects over to the delegated
// Application by relabelling them. KubeVela refuses to apply an object that another Application owns.
func (p *syncPass) prepareDelegated(ctx context.Context, c *component) error {
	if err := p.ensureNamespace(ctx, c.Namespace); err != nil {
		return err
	}
	for _, old := range p.inventory.Dropped {
		for _, entry := range old.Objects {
			if old.Name != c.Name {
				break
			}
			o, err := p.clientFor(ctx, old, entry, nil)
			if err != nil {
				return err
			}
			live, err := o.get(ctx)
			if live != nil && err == nil && ownerOf(live) == p.Application {
				_, err = o.patchMetadata(ctx, live, metadataPatch{Labels: ownedBy(p.delegate())})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeDelegated creates, updates or deletes the delegated Application, so that it has the wanted components.
func (p *syncPass) writeDelegated(ctx context.Context) {
	d := p.delegated
	if d != nil && !p.order.PausedAt.IsZero() {
		p.pauseDelegated(ctx)
	}
	if d == nil || p.order.ReadOnly {
		return
	}
	removal, err := p.order.Removal, d.err
	wanted, leaving, waiting := p.delegations()
	switch {
	case err != nil:
	case len(wanted) > 0 && (d.live != nil || !p.order.HubOnly):
		err = p.putDelegated(ctx, wanted, waiting)
	case len(wanted) == 0 && d.live != nil:
		if err = p.deleteDelegated(ctx, leaving); err == nil {
			err = waitFor("waiting for KubeVela to remove its workloads")
		}
	}
	if err == nil {
		for _, c := range d.due {
			p.Receipts.Delegated = append(p.Receipts.Delegated, c.Digest)
		}
		p.Receipts.Undelegated = removal.Undelegate
		return
	}
	for _, c := range d.due {
		p.failDelegated(c, err)
	}
	if len(removal.Undelegate) > 0 || removal.CollectDelegated {
		p.Unfinished, p.Observation.Removing = true, "Application "+p.delegate().String()+": "+statusMessage(err)
	}
}

// delegations returns the components that KubeVela should have, and those to remove from it. If
// mustStay is true, there are dropped components that may not be removed yet.
func (p *syncPass) delegations() (wanted, leaving []Delegation, mustStay bool) {
	d := p.delegated
	var waiting []Delegation
	for _, c := range p.inventory.Dropped {
		switch content, _ := Decode(c, nil); {
		case content.Delegation == nil:
		case slices.Contains(p.order.Removal.Undelegate, c.ID()):
			leaving = append(leaving, *content.Delegation)
		case c.Applied:
			waiting = append(waiting, *content.Delegation)
		default:
			waiting = append(waiting, d.liveVersionOf(*content.Delegation)...)
		}
	}
	for _, c := range p.components {
		switch {
		case c.content.Delegation == nil:
		case c.Applied || slices.Contains(d.due, c):
			wanted = append(wanted, *c.content.Delegation)
		default:
			wanted = append(wanted, d.liveVersionOf(*c.content.Delegation)...)
		}
	}
	// A dropped component may share objects with its replacement. So KubeVela must keep
	// its objects, but not apply it again.
	if len(wanted) == 0 {
		wanted = waiting
	}
	return wanted, leaving, len(waiting) > 0
}

// liveVersionOf returns the version of a component that the live Application has, if
// any. It is used while the component waits for its turn.
func (d *delegatedApp) liveVersionOf(next Delegation) []Delegation {
	if d.live == nil {
		return nil
	}
	for _, has := range delegationsOf(d.live) {
		if has.Component.Name == next.Component.Name && has.Namespace == next.Namespace {
			has.Labels, has.Policies = next.Labels, next.Policies
			return []Delegation{has}
		}
	}
	return nil
}

// putDelegated creates or updates the delegated Application. From a change of components until removal is due,
// it tells KubeVela to keep the objects of earlier versions, so that a rollback finds them.
func (p *syncPass) putDelegated(ctx context.Context, delegations []Delegation, mustStay bool) error {
	d := p.delegated
	wanted := p.DelegatedApplication(delegations, false)
	wanted.Annotations[oam.AnnotationReconcileInterval] = delegatedInterval
	p.controlJobs(wanted)
	if d.live == nil {
		_, err := d.api.Create(ctx, unstructuredOf(wanted), metav1.CreateOptions{FieldManager: FieldManager})
		return err
	}
	if d.live.DeletionTimestamp != nil {
		return waitFor("it is being deleted, and will then be created again")
	}
	version, has := wanted.Annotations[oam.AnnotationPublishVersion], d.live.Annotations[oam.AnnotationPublishVersion]
	// After some errors KubeVela never retries by itself. A new turn starts a new attempt.
	retry := p.order.InFlight && d.live.Status.Phase == common.ApplicationWorkflowFailed && failedBefore(d.live, p.order.CheckAfter)
	keep, unchanged := keepsEarlierObjects(d.live), strings.HasPrefix(has, version) && specDigest(d.live) == version
	skipped := skipUntilJobsComplete(wanted, d.live, unchanged, d.jobs)
	if unchanged && !retry && slices.Equal(skipped, skippedComponents(d.live)) {
		wanted.Annotations[oam.AnnotationPublishVersion], wanted.Spec.Components = has, d.live.Spec.Components
		if keep && !mustStay && len(skipped) == 0 && p.order.Removal.CollectDelegated && !p.order.HubOnly && kubevela.WorkflowSucceeded(d.live) {
			if err := p.retainDelegated(ctx, delegations[len(delegations)-1].Policies, false); err != nil {
				return err
			}
			keep = false
		}
	} else {
		// Make the version unique. A rollback restores earlier content, and the old health of
		// that content must not be reused.
		wanted.Annotations[oam.AnnotationPublishVersion], keep = version+"-"+d.live.ResourceVersion, true
	}
	next := d.live.DeepCopy()
	if next.Spec = wanted.Spec; keep {
		keepEarlierObjects(next)
	}
	// Keep the labels that KubeVela sets, such as the shard.
	maps.DeleteFunc(next.Labels, func(key, value string) bool { return len(render.UserMetadata(map[string]string{key: value})) > 0 })
	maps.Copy(next.Labels, wanted.Labels)
	for _, key := range []string{oam.AnnotationApplicationUsername, oam.AnnotationApplicationGroup, oam.AnnotationApplicationServiceAccountName} {
		delete(next.Annotations, key)
	}
	maps.Copy(next.Annotations, wanted.Annotations)
	// Pause while the cluster is unreachable, because requests that hang would block KubeVela's workers.
	// Do not pause during rendering: KubeVela would not notice when that pause ends.
	reconciler.SetPause(next, p.order.HubOnly && next.Status.Phase != common.ApplicationRendering)
	return d.update(ctx, next)
}

func (d *delegatedApp) update(ctx context.Context, next *v1beta1.Application) error {
	if reflect.DeepEqual(canonical(next), canonical(d.live)) {
		return nil
	}
	_, err := d.api.Update(ctx, unstructuredOf(next), metav1.UpdateOptions{FieldManager: FieldManager})
	return err
}

func (p *syncPass) deleteDelegated(ctx context.Context, leaving []Delegation) error {
	d := p.delegated
	removal, next := p.order.Removal, d.live.DeepCopy()
	reconciler.SetPause(next, p.order.HubOnly && !removal.Orphan)
	if d.live.DeletionTimestamp != nil {
		return d.update(ctx, next)
	}
	if len(leaving) > 0 && !removal.Final && !removal.Orphan {
		if err := p.retainDelegated(ctx, leaving[len(leaving)-1].Policies, true); err != nil {
			return err
		}
	}
	if len(leaving) > 0 {
		last := p.DelegatedApplication(leaving, removal.Final)
		p.controlJobs(last)
		next.Spec.Policies = last.Spec.Policies
	}
	if removal.Orphan {
		controllerutil.AddFinalizer(next, oam.FinalizerOrphanResource)
	}
	if err := d.update(ctx, next); err != nil {
		return err
	}
	return d.api.Delete(ctx, next.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &next.UID}})
}

func unstructuredOf(app *v1beta1.Application) *unstructured.Unstructured {
	fields, _ := canonical(app).(map[string]any)
	return &unstructured.Unstructured{Object: fields}
}
