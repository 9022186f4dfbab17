package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// garbageCollectIn returns the garbage-collect policy in a list. It cannot fail,
// because an Encoder has already parsed these policies.
func garbageCollectIn(policies []v1beta1.AppPolicy) (collect velav1alpha1.GarbageCollectPolicySpec) {
	_ = ReadPolicy(&v1beta1.Application{Spec: v1beta1.ApplicationSpec{Policies: policies}}, &collect)
	return collect
}

func withGarbageCollect(policies []v1beta1.AppPolicy, collect velav1alpha1.GarbageCollectPolicySpec) []v1beta1.AppPolicy {
	others := slices.DeleteFunc(slices.Clone(policies), func(p v1beta1.AppPolicy) bool { return p.Type == velav1alpha1.GarbageCollectPolicyType })
	return append(others, v1beta1.AppPolicy{Name: "flotilla-garbage-collect", Type: velav1alpha1.GarbageCollectPolicyType, Properties: properties(collect)})
}

// delegatedPolicies returns the policies for a delegated Application. Unless final is set,
// they stop KubeVela from deleting the objects that Flotilla would retain.
func delegatedPolicies(written []v1beta1.AppPolicy, final bool) []v1beta1.AppPolicy {
	orphan, cascade := velav1alpha1.GarbageCollectPropagation(velav1alpha1.GarbageCollectPropagationOrphan), velav1alpha1.GarbageCollectPropagation(velav1alpha1.GarbageCollectPropagationCascading)
	collect := garbageCollectIn(written)
	for i, rule := range collect.Rules {
		if rule.Strategy == velav1alpha1.GarbageCollectStrategyOnAppDelete && !final {
			collect.Rules[i].Propagation = &orphan
		} else if rule.Propagation == nil {
			collect.Rules[i].Propagation = &cascade
		}
	}
	if !final {
		// With this strategy KubeVela tracks the objects by revision, which shows when a component has dropped one.
		protected := velav1alpha1.GarbageCollectPolicyRule{Strategy: velav1alpha1.GarbageCollectStrategyOnAppUpdate, Propagation: &orphan}
		for _, kind := range rollout.ProtectedKinds {
			protected.Selector.ResourceTypes = append(protected.Selector.ResourceTypes, kind.Kind)
		}
		collect.Rules = append(collect.Rules, protected) // The first matching rule wins, so the user's rules come first.
	}
	return withGarbageCollect(written, collect)
}

func keepsEarlierObjects(app *v1beta1.Application) bool {
	return garbageCollectIn(app.Spec.Policies).KeepLegacyResource
}

func keepEarlierObjects(app *v1beta1.Application) {
	collect := garbageCollectIn(app.Spec.Policies)
	collect.KeepLegacyResource = true
	app.Spec.Policies = withGarbageCollect(app.Spec.Policies, collect)
}

// retainDelegated moves retained objects from the delegated Application to the parent, before KubeVela stops tracking
// them. It considers every tracked object if all is set, and otherwise those that the components have dropped. It
// returns a waitError until the inventory lists them, because KubeVela's own list is about to be deleted.
func (p *syncPass) retainDelegated(ctx context.Context, policies []v1beta1.AppPolicy, all bool) error {
	if p.order.HubOnly {
		return waitFor("waiting for the cluster to answer")
	}
	app := p.delegated.live
	trackers, err := kubevela.ReadTrackers(ctx, p.hub.hub.Trackers, app)
	if err != nil {
		return err
	}
	lost := trackers.All()
	if !all {
		// A rule may make KubeVela track an object across revisions. Such an object is known
		// to be dropped only when its whole component is.
		lost = slices.DeleteFunc(trackers.Earlier(), func(o kubevela.Tracked) bool {
			return o.Keep != "" && slices.ContainsFunc(app.Spec.Components, func(c common.ApplicationComponent) bool { return c.Name == o.Component })
		})
	}
	policy, listed := garbageCollectIn(policies), rollout.IndexObjects(p.inventory.Dropped)
	var recorded []kubevela.Tracked
	for _, tracked := range lost {
		entry := v1alpha1.InventoryObject{ObjectReference: tracked.ObjectReference, Trait: tracked.Trait, GarbageCollect: tracked.Keep, Applied: true}
		switch entry.OnHub = tracked.Cluster != p.Cluster; {
		case entry.OnHub && tracked.Cluster != fleet.Hub || p.active.Has(entry.ObjectReference) || rollout.IndexObjects(p.Receipts.Retained).Has(entry.ObjectReference):
		case listed.Has(entry.ObjectReference):
			recorded = append(recorded, tracked)
		default:
			if err := p.takeIfRetained(ctx, policy, tracked.Component, entry, trackers.FirstTracked(tracked)); err != nil && !errors.Is(err, ErrNoSuchKind) {
				return fmt.Errorf("%s: %w", entry, err)
			}
		}
	}
	if len(p.Receipts.Retained) > 0 {
		return waitFor("recording the objects that are retained")
	}
	return trackers.Untrack(ctx, p.hub.hub.Trackers, recorded)
}

// takeIfRetained makes the parent the owner of a delegated object, if that object must be retained. An object
// that existed before KubeVela tracked it was adopted, so a rollback releases it instead.
func (p *syncPass) takeIfRetained(ctx context.Context, policy velav1alpha1.GarbageCollectPolicySpec, component string, entry v1alpha1.InventoryObject, firstTracked time.Time) error {
	c := v1alpha1.InventoryComponent{Name: component, Namespace: cmp.Or(entry.Namespace, p.Application.Namespace)}
	o, err := p.clientFor(ctx, c, entry, nil)
	if err != nil {
		return err
	}
	live, err := o.get(ctx)
	if err != nil || live == nil || len(sharersOf(live)) > 1 || ownerOf(live) != p.delegate() && ownerOf(live) != p.Application {
		return err
	}
	if p.order.RollingBack && !p.order.Removal.Final && ownerOf(live) == p.delegate() && live.GetCreationTimestamp().Time.Before(firstTracked) {
		_, err := o.patchMetadata(ctx, live, releasePatch(live, p.delegate()))
		return err
	}
	c.Type = live.GetLabels()[oam.WorkloadTypeLabel] // A rule may select by it.
	o.entry.Resource, o.entry.GarbageCollect = o.resource, cmp.Or(entry.GarbageCollect, string(rollout.GarbageCollectStrategy(policy, c, entry)))
	if !rollout.IsRetained(policy, c, o.entry) {
		return nil
	}
	if _, err := o.patchMetadata(ctx, live, metadataPatch{Labels: ownedBy(p.Application)}); err != nil {
		return err
	}
	c.Objects = []v1alpha1.InventoryObject{o.entry}
	p.Receipts.Retained = append(p.Receipts.Retained, c)
	return nil
}

// checkHandover reports whether KubeVela has taken a dropped object that prepareDelegated handed over.
// If KubeVela has finished without taking it, the parent becomes its owner again.
func (p *syncPass) checkHandover(ctx context.Context, o objectClient, live *unstructured.Unstructured) (taken bool, err error) {
	if d := p.delegated; d != nil && d.err != nil {
		return false, d.err
	} else if d != nil && d.live != nil {
		trackers, err := kubevela.ReadTrackers(ctx, p.hub.hub.Trackers, d.live)
		if err != nil {
			return false, err
		}
		tracked := rollout.ObjectIndex[bool]{}
		for _, other := range trackers.All() {
			other.OnHub = other.Cluster != p.Cluster
			tracked.Add(other.ObjectReference, true)
		}
		if tracked.Has(o.entry.ObjectReference) {
			return true, nil
		}
	}
	if p.delegated != nil && !p.order.Removal.Final && (len(p.delegated.due) > 0 || p.delegated.live != nil && !kubevela.WorkflowSucceeded(p.delegated.live)) {
		return false, waitFor("waiting for KubeVela to finish, because a delegated component may still use it")
	}
	_, err = o.patchMetadata(ctx, live, metadataPatch{Labels: ownedBy(p.Application)})
	return false, err
}
