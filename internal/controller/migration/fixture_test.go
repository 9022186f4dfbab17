package migration

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubevela/pkg/controller/reconciler"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	apiwait "k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const namespace = "default"

//go:embed testdata/v0.3.0/fleet.yaml
var fleetFile string

var members = []string{"member1", "member2", "member3"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// captured returns the objects of testdata by cluster.
var captured = sync.OnceValues(func() (map[string][]unstructured.Unstructured, error) {
	objects := map[string][]unstructured.Unstructured{}
	for _, cluster := range append(slices.Clip(members), fleet.Hub) {
		var list unstructured.UnstructuredList
		packed, err := os.ReadFile(filepath.Join("testdata", "v0.3.0", cluster+".json.gz"))
		if err = errors.Join(err, unpack(packed, &list)); err != nil {
			return nil, err
		}
		objects[cluster] = list.Items
	}
	return objects, nil
})

// A fixture is the captured hub and its members, with one Application being migrated.
type fixture struct {
	*testing.T
	// servers are the test's own clients, by cluster. The migration's requests go through request.
	servers map[string]client.WithWatch
	Input

	mu          sync.Mutex
	inventories map[string]v1alpha1.ClusterInventorySpec
	// writesLeft is how many more writes succeed before the controller crashes. It is negative if it never does.
	writesLeft int
	died       bool
	// identities has the identities that were used on each cluster.
	identities map[string][]kubevela.Identity
}

func newFixture(t *testing.T, name string) *fixture {
	t.Helper()
	f := newServers(t)
	f.Input = f.inputFor(name)
	return f
}

func newServers(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{T: t, servers: map[string]client.WithWatch{}, inventories: map[string]v1alpha1.ClusterInventorySpec{}, writesLeft: -1, identities: map[string][]kubevela.Identity{}}
	objects, err := captured()
	must(t, err)
	for cluster, list := range objects {
		builder := fake.NewClientBuilder().WithScheme(scheme.New())
		for _, object := range list {
			builder.WithObjects(object.DeepCopy())
		}
		f.servers[cluster] = builder.Build()
	}
	return f
}

func (f *fixture) hub() client.Client { return f.servers[fleet.Hub] }

// inputFor reads and plans an Application as the controller does.
func (f *fixture) inputFor(name string) Input {
	f.Helper()
	in := Input{Parent: f.application(name), Target: delivery.Target{Application: types.NamespacedName{Namespace: namespace, Name: name}}}
	var ledger corev1.Secret
	must(f.T, f.hub().Get(f.Context(), client.ObjectKey{Namespace: "flotilla-system", Name: "ledger.default." + name}, &ledger))
	record, kept, err := ReadLedger(ledger.Data)
	must(f.T, err)
	record.Key = delivery.NewKey()
	in.Record, in.Clusters, in.Now = record, map[string]rollout.Cluster{}, record.History[len(record.History)-1].StartedAt.Add(2*time.Minute)

	latest := &v1beta1.ApplicationRevision{}
	must(f.T, f.hub().Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: kubevela.LatestRevision(in.Parent)}, latest))
	in.Latest = f.plan(record.Run.Revision, latest, record.Key)
	if !record.Run.Completed {
		id := record.LastGood(in.Latest.ID).ID
		in.LastGood = f.plan(id, kept[id], record.Key)
	}
	var rollouts v1alpha1.ClusterSetRolloutList
	must(f.T, f.hub().List(f.Context(), &rollouts))
	for _, object := range rollouts.Items {
		if object.Spec.Application == name {
			in.Rollouts = append(in.Rollouts, &object)
		}
	}
	for _, member := range members {
		in.Clusters[member] = rollout.Cluster{Reach: rollout.Reachability{Up: true}}
	}
	in.Parent.Finalizers = append(in.Parent.Finalizers, v1alpha1.FinalizerWorkloads)
	return in
}

func (f *fixture) plan(id string, revision *v1beta1.ApplicationRevision, key []byte) *rollout.Revision {
	f.Helper()
	documents, err := input.ReadYAML("fleet.yaml", strings.NewReader(fleetFile))
	must(f.T, err)
	clusters, err := fleet.ParseInventory(documents)
	must(f.T, err)
	planned, err := delivery.Plan(f.Context(), &revision.Spec.Application, plan.Planners(revision), clusters, key)
	must(f.T, err)
	for _, step := range planned.Steps {
		if len(step.Problems) > 0 {
			f.Fatal(step.Problems)
		}
	}
	planned.ID, planned.Name = id, revision.Name
	return planned
}

// application returns nil if there is none of that name.
func (f *fixture) application(name string) *v1beta1.Application {
	f.Helper()
	app := &v1beta1.Application{}
	if err := f.hub().Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: name}, app); err != nil {
		must(f.T, client.IgnoreNotFound(err))
		return nil
	}
	return app
}

func (f *fixture) child(cluster string) *v1beta1.Application {
	f.Helper()
	return f.application(v1alpha1.NameForCluster(f.Parent.Name, cluster))
}

// live returns the cluster's captured objects that still exist, by "KIND NAME".
func (f *fixture) live(cluster string) map[string]*unstructured.Unstructured {
	f.Helper()
	objects, _ := captured()
	found := map[string]*unstructured.Unstructured{}
	for _, was := range objects[cluster] {
		if cluster == fleet.Hub && was.GetKind() != "ConfigMap" {
			continue
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(was.GroupVersionKind())
		err := f.servers[cluster].Get(f.Context(), client.ObjectKeyFromObject(&was), object)
		if must(f.T, client.IgnoreNotFound(err)); err == nil {
			object.SetResourceVersion("")
			found[was.GetKind()+" "+was.GetName()] = object
		}
	}
	return found
}

func (f *fixture) Get(cluster string) v1alpha1.ClusterInventorySpec {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.inventories[cluster]
}

func (f *fixture) Change(_ context.Context, cluster string, change func(v1alpha1.ClusterInventorySpec) v1alpha1.ClusterInventorySpec) error {
	return f.write(func() error {
		f.inventories[cluster] = change(f.inventories[cluster])
		return nil
	})
}

var errDied = errors.New("the controller has died")

func (f *fixture) write(do func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.writesLeft == 0 {
		f.died = true
		return errDied
	}
	f.writesLeft--
	return do()
}

func (f *fixture) hasDied() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.died
}

// request returns the client that the migration uses for a cluster.
func (f *fixture) request(cluster string) client.Client {
	return interceptor.NewClient(f.servers[cluster], interceptor.Funcs{
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
			if app, is := o.(*v1beta1.Application); is && app.Annotations[annotationWrittenAt] == "" {
				app.Generation = app.Status.ObservedGeneration + 1 // The fake keeps no generations.
			}
			return f.write(func() error { return c.Update(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			return f.write(func() error { return c.Patch(ctx, o, patch, options...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			return f.write(func() error { return c.Delete(ctx, o, options...) })
		},
	})
}

// migrate starts a controller, and reconciles until nothing changes or the controller
// crashes. It returns the final state of the clusters.
func (f *fixture) migrate() map[string]rollout.Cluster {
	f.Helper()
	hub := f.request(fleet.Hub)
	m := New(Clients{Hub: hub, Cache: hub, Live: hub, Connect: func(cluster string, as kubevela.Identity) (client.Client, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.identities[cluster] = append(f.identities[cluster], as)
		return f.request(cluster), nil
	}}, f, func() {})
	const enoughRounds = 4
	in := f.Input
	for range enoughRounds {
		in.Clusters, in.Rollouts = map[string]rollout.Cluster{}, nil
		for name, c := range f.Clusters {
			c.Inventory = f.Get(name)
			in.Clusters[name] = c
		}
		for _, object := range f.Rollouts {
			in.Rollouts = append(in.Rollouts, &v1alpha1.ClusterSetRollout{})
			must(f.T, f.hub().Get(f.Context(), client.ObjectKeyFromObject(object), in.Rollouts[len(in.Rollouts)-1]))
		}
		children, err := m.Children(f.Context(), f.Parent)
		must(f.T, err)
		if err := m.Advance(f.Context(), in, children); !errors.Is(err, errDied) {
			must(f.T, err)
		}
		must(f.T, apiwait.PollUntilContextTimeout(f.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			if f.hasDied() {
				m.Stop()
			}
			m.mu.Lock()
			defer m.mu.Unlock()
			return len(m.running) == 0, nil
		}))
		if f.actAsKubeVela(); f.hasDied() {
			break
		}
		for _, err := range m.failures {
			must(f.T, err)
		}
	}
	return in.Clusters
}

// actAsKubeVela finalizes the children that are being deleted, and observes the rewritten ones. In both cases it
// deletes the objects that their trackers still list, except those of components that a rewritten child still has.
func (f *fixture) actAsKubeVela() {
	f.Helper()
	for _, member := range members {
		child := f.child(member)
		if child == nil || reconciler.IsPaused(child) || child.DeletionTimestamp == nil && child.Generation == child.Status.ObservedGeneration {
			continue
		}
		for _, tracked := range f.tracked(child) {
			if child.DeletionTimestamp != nil || !slices.Contains(componentNames(child), tracked.Component) {
				object := &unstructured.Unstructured{}
				object.SetGroupVersionKind(tracked.GroupVersionKind())
				object.SetNamespace(tracked.Namespace)
				object.SetName(tracked.Name)
				must(f.T, client.IgnoreNotFound(f.servers[tracked.Cluster].Delete(f.Context(), object)))
			}
		}
		if child.Status.ObservedGeneration = child.Generation; child.DeletionTimestamp != nil {
			child.Finalizers = nil
		}
		must(f.T, f.hub().Update(f.Context(), child))
	}
}

func (f *fixture) tracked(app *v1beta1.Application) []kubevela.Tracked {
	f.Helper()
	trackers, err := kubevela.ReadTrackers(f.Context(), f.hub(), app)
	must(f.T, err)
	return trackers.All()
}

func componentNames(app *v1beta1.Application) (names []string) {
	for _, component := range app.Spec.Components {
		names = append(names, component.Name)
	}
	return names
}

// component returns a component of a cluster's inventory, and fails the test if it is missing.
func (f *fixture) component(cluster, name string) v1alpha1.InventoryComponent {
	f.Helper()
	components := f.Get(cluster).Components
	i := slices.IndexFunc(components, func(c v1alpha1.InventoryComponent) bool { return c.Name == name })
	if i < 0 {
		f.Fatalf("%s has no component %s", cluster, name)
	}
	return components[i]
}

func owner(object *unstructured.Unstructured) string { return object.GetLabels()[oam.LabelAppName] }
