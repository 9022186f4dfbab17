package diff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

const (
	concurrentClusters = 16
	concurrentObjects  = 8
)

// Live compares a plan with what the clusters really have. It only reads.
type Live struct {
	Hub         delivery.Hub
	Application *v1beta1.Application
	// Identity is the identity to read as. The zero value means the caller.
	Identity kubevela.Identity
	// Inventories show which objects the plan drops. Delegated components are compared
	// with them, and not with live objects.
	Inventories []v1alpha1.ClusterInventory
	// Registered does not include the clusters that the Application has not created yet. Those count as empty.
	Registered fleet.Fleet
}

// Compare returns the differences between the live objects and a plan. If some clusters cannot be
// read, it returns an error together with a report that lists them as Unread.
func (l Live) Compare(ctx context.Context, outcomes []plan.Outcome) (Report, error) {
	key := delivery.NewKey()
	planned, err := l.encode(outcomes, key)
	if err != nil {
		return Report{}, err
	}
	recorded := map[string][]v1alpha1.InventoryComponent{}
	for _, inventory := range l.Inventories {
		if len(inventory.Spec.Components) > 0 {
			recorded[inventory.Spec.Cluster] = inventory.Spec.Components
		}
	}
	before, after, unread := State{}, State{}, map[string]error{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrentClusters)
	for _, cluster := range keysOfBoth(recorded, planned) {
		group.Go(func() error {
			was, is, err := l.readCluster(ctx, cluster, recorded[cluster], planned[cluster], key)
			mu.Lock()
			defer mu.Unlock()
			_, selected := planned[cluster]
			if err != nil {
				unread[cluster] = gateway.ExplainError(cluster, err)
				return nil
			}
			if len(was) > 0 || selected && len(is) == 0 || selected && recorded[cluster] != nil {
				before[cluster] = was
			}
			if selected {
				after[cluster] = is
			}
			return nil
		})
	}
	_ = group.Wait() // The goroutines put their errors in unread.
	report := Compare(before, after)
	var errs []error
	for _, cluster := range slices.Sorted(maps.Keys(unread)) {
		report.Unread, errs = append(report.Unread, cluster), append(errs, unread[cluster])
	}
	return report, errors.Join(errs...)
}

// encode returns the plan as the controller would record it, including the rules that policies give each object.
func (l Live) encode(outcomes []plan.Outcome, key []byte) (map[string][]v1alpha1.InventoryComponent, error) {
	encoder, err := delivery.NewEncoder(l.Application, key)
	if err != nil {
		return nil, err
	}
	planned := map[string][]v1alpha1.InventoryComponent{}
	for _, outcome := range outcomes {
		components := make([]v1alpha1.InventoryComponent, len(outcome.Parts))
		for i, part := range outcome.Parts {
			if components[i], err = encoder.Component(part); err != nil {
				return nil, err
			}
		}
		planned[outcome.Cluster.Name] = components
	}
	return planned, nil
}

func (l Live) readCluster(ctx context.Context, cluster string, recorded, planned []v1alpha1.InventoryComponent, key []byte) (before, after []Item, err error) {
	was, errWas := recordsOf(recorded, nil)
	is, errIs := recordsOf(planned, key)
	if err := errors.Join(errWas, errIs); err != nil {
		return nil, nil, err
	}
	pairs := pairUp(was, is)
	if _, registered := l.Registered.Get(cluster); registered || len(recorded) > 0 {
		if err := l.fetch(ctx, cluster, pairs); err != nil {
			return nil, nil, err
		}
	}
	for _, p := range pairs {
		has, wants := p.keepGenerated(p.sides(l.Application))
		if has != nil {
			old := cmp.Or(p.recorded, p.planned)
			before = append(before, Item{Identity: p.either().Identity, Content: has, secretProperties: old.secretProperties, origin: old.origin})
		}
		if wants != nil {
			next := p.either()
			after = append(after, Item{Identity: next.Identity, Content: wants, repaired: p.unchanged(), secretProperties: next.secretProperties, origin: next.origin})
		}
	}
	return before, after, nil
}

// fetch fills in the live objects.
func (l Live) fetch(ctx context.Context, cluster string, pairs []*pair) error {
	// Ping first. Otherwise the gateway's NotFound for a missing cluster would look like NotFound for an object.
	if err := gateway.Ping(ctx, l.Hub.Config, cluster); err != nil {
		return err
	}
	member, errMember := l.Hub.Connect(cluster, l.Identity)
	hub, errHub := l.Hub.Connect(fleet.Hub, l.Identity)
	if err := errors.Join(errMember, errHub); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentObjects)
	for _, p := range pairs {
		r, client := p.either(), member
		if r.OnHub {
			client = hub
		}
		if r.Kind != KindComponent {
			group.Go(func() (err error) {
				p.live, err = get(ctx, client, r.entry.ObjectReference)
				return err
			})
		}
	}
	return group.Wait()
}

// get returns nil if the object or its kind does not exist.
func get(ctx context.Context, client *delivery.Client, ref v1alpha1.ObjectReference) (live *unstructured.Unstructured, err error) {
	api, _, _, err := client.Locate(ctx, ref)
	if err == nil {
		live, err = api.Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) || errors.Is(err, delivery.ErrNoSuchKind) {
		return nil, nil
	}
	return live, err
}
