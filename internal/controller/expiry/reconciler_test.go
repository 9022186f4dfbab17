package expiry

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
)

var (
	created = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	shop    = client.ObjectKey{Namespace: "team", Name: "shop"}
)

func policies(properties string) []v1beta1.AppPolicy {
	return []v1beta1.AppPolicy{{Name: "ttl", Type: v1alpha1.PolicyExpiry, Properties: &runtime.RawExtension{Raw: []byte(properties)}}}
}

// A fixture has an Application that expires after an hour.
type fixture struct {
	*testing.T
	hub    client.WithWatch
	events *record.FakeRecorder
	// beforeDelete runs before each deletion. Its error refuses the deletion.
	beforeDelete func() error
}

func newFixture(t *testing.T) *fixture {
	app := &v1beta1.Application{
		ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: shop.Name, UID: "first", CreationTimestamp: metav1.NewTime(created), Finalizers: []string{"example.com/hold"}},
		Spec:       v1beta1.ApplicationSpec{Policies: policies(`{"after": "1h"}`)},
	}
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(app).WithStatusSubresource(app).Build()
	return &fixture{T: t, hub: hub, events: record.NewFakeRecorder(10), beforeDelete: func() error { return nil }}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) app() *v1beta1.Application {
	app := &v1beta1.Application{}
	f.must(f.hub.Get(f.Context(), shop, app))
	return app
}

func (f *fixture) edit(policies []v1beta1.AppPolicy) {
	app := f.app()
	app.Spec.Policies = policies
	f.must(f.hub.Update(f.Context(), app))
}

// An outcome is what a reconcile did, and how it left the Application.
type outcome struct {
	After             time.Duration
	Condition, Event  v1alpha1.ExpiryState
	Written, Deleting bool
}

// expect reconciles at the given age of the Application. It uses a new reconciler each time, as after a restart.
func (f *fixture) expect(age time.Duration, want outcome) {
	f.Helper()
	identity := interceptor.NewClient(f.hub, interceptor.Funcs{Delete: func(ctx context.Context, hub client.WithWatch, object client.Object, options ...client.DeleteOption) error {
		// The fake hub checks only the resourceVersion.
		if p := (&client.DeleteOptions{}).ApplyOptions(options).Preconditions; p == nil || p.UID == nil || *p.UID != "first" {
			f.Errorf("the deletion has the preconditions %+v, want the UID", p)
		}
		if err := f.beforeDelete(); err != nil {
			return err
		}
		return hub.Delete(ctx, object, options...)
	}})
	r := &reconciler{
		hub: f.hub, live: f.hub, events: f.events, tombstones: &ledger.Tombstones{Reader: f.hub, Writer: f.hub, Namespace: "flotilla-system"},
		now:       func() time.Time { return created.Add(age) },
		writerFor: func(context.Context, *v1beta1.Application) (client.Writer, error) { return identity, nil },
	}
	before := f.app()
	result, err := r.Reconcile(f.Context(), ctrl.Request{NamespacedName: shop})
	f.must(err)
	app := f.app()
	got := outcome{
		After: result.RequeueAfter, Condition: v1alpha1.ExpiryState(app.Status.GetCondition(v1alpha1.ConditionExpiring).Reason),
		Written: app.ResourceVersion != before.ResourceVersion, Deleting: app.DeletionTimestamp != nil,
	}
	if len(f.events.Events) > 0 {
		got.Event = v1alpha1.ExpiryState(strings.Fields(<-f.events.Events)[1])
	}
	tombstones, err := r.tombstones.List(f.Context())
	if f.must(err); got.Deleting != (len(tombstones) == 1 && tombstones[0].ExpiredAt.Equal(created.Add(time.Hour))) {
		f.Errorf("want a tombstone only after the deletion, got %+v", tombstones)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.Fatalf("after %s (-want +got):\n%s", age, diff)
	}
}

const soon, refused = v1alpha1.ExpirySoon, v1alpha1.ExpiryRefused

func TestItWarnsOnceAndThenDeletes(t *testing.T) {
	f := newFixture(t)
	f.expect(0, outcome{After: maxWait})
	f.expect(44*time.Minute, outcome{After: time.Minute})
	f.expect(45*time.Minute, outcome{After: maxWait, Condition: soon, Event: soon, Written: true})
	f.expect(time.Hour-time.Second, outcome{After: time.Second, Condition: soon})
	f.expect(time.Hour, outcome{Condition: soon, Event: v1alpha1.ExpiryExpired, Written: true, Deleting: true})
}

func TestTheWarningEndsWithAnExtensionOrARemoval(t *testing.T) {
	for after, edited := range map[time.Duration][]v1beta1.AppPolicy{maxWait: policies(`{"after": "9h"}`), 0: nil} {
		f := newFixture(t)
		f.expect(55*time.Minute, outcome{After: 5 * time.Minute, Condition: soon, Event: soon, Written: true})
		f.edit(edited)
		f.expect(2*time.Hour, outcome{After: after, Written: true})
	}
}

func TestAnExtensionThatIsStoredJustBeforeTheDeletionWins(t *testing.T) {
	f := newFixture(t)
	f.beforeDelete = func() error {
		f.edit(policies(`{"after": "9h"}`))
		return nil
	}
	f.expect(time.Hour, outcome{Written: true})
	f.expect(time.Hour, outcome{After: maxWait})
}

func TestARefusalIsReportedOnceAndTriedAgain(t *testing.T) {
	f := newFixture(t)
	// The guards refuse with a conflict, as a precondition does.
	f.beforeDelete = func() error {
		return apierrors.NewConflict(schema.GroupResource{}, "shop", errors.New("its vCluster is in use"))
	}
	f.expect(time.Hour, outcome{After: minRetry, Condition: refused, Event: refused, Written: true})
	if message := f.app().Status.GetCondition(v1alpha1.ConditionExpiring).Message; !strings.Contains(message, "its vCluster is in use") {
		t.Errorf("the condition does not have the cause: %s", message)
	}
	f.expect(2*time.Hour, outcome{After: maxRetry, Condition: refused})

	f.beforeDelete = func() error { return nil }
	f.expect(2*time.Hour, outcome{Condition: refused, Event: v1alpha1.ExpiryExpired, Written: true, Deleting: true})
}

func TestAnInvalidPolicyDeletesNothing(t *testing.T) {
	f := newFixture(t)
	f.edit(policies(`{"after": "1h", "at": "never"}`))
	f.expect(2*time.Hour, outcome{Condition: v1alpha1.ExpiryInvalid, Event: v1alpha1.ExpiryInvalid, Written: true})
}
