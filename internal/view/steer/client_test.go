package steer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/watch"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var shop = client.ObjectKey{Namespace: "default", Name: "shop"}

// A mockHub authenticates everyone as "approver", and gives each new request the same answer.
type mockHub struct {
	client.WithWatch
	answer v1alpha1.RolloutRequestStatus
	// rights are verbs on the requests of the namespace default, each followed by any name that it is limited to.
	rights    []string
	reviewErr error
	// beforeCreate, if set, runs once, just before a request is created.
	beforeCreate func()

	mutex   sync.Mutex
	reviews int
}

func newHub(s state) *mockHub {
	return &mockHub{
		WithWatch: fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(s.app, s.ClusterSetRollout).Build(),
		answer:    v1alpha1.RolloutRequestStatus{Answer: v1alpha1.AnswerAccepted, Message: "done"},
	}
}

func (h *mockHub) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	switch o := object.(type) {
	case *authenticationv1.SelfSubjectReview:
		o.Status.UserInfo.Username = "approver"
		return nil
	case *authorizationv1.SelfSubjectAccessReview:
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.reviews++
		asked := o.Spec.ResourceAttributes
		o.Status.Allowed = asked.Group == "flotilla.oam.dev" && asked.Resource == "rolloutrequests" && asked.Namespace == "default" &&
			(slices.Contains(h.rights, asked.Verb) || slices.Contains(h.rights, asked.Verb+" "+asked.Name))
		return h.reviewErr
	case *v1alpha1.RolloutRequest:
		if before := h.beforeCreate; before != nil {
			h.beforeCreate = nil
			before()
		}
		o.Status = h.answer
	}
	return h.WithWatch.Create(ctx, object, options...)
}

func (h *mockHub) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return watch.NewEmptyWatch(), nil
}

func (h *mockHub) requests(t *testing.T) []v1alpha1.RolloutRequest {
	t.Helper()
	var list v1alpha1.RolloutRequestList
	if err := h.List(t.Context(), &list); err != nil {
		t.Fatal(err)
	}
	return list.Items
}

func (h *mockHub) take(ctx context.Context, o Offer) (string, error) {
	return NewClient(h).Take(ctx, shop, o.Choice, o.Shown)
}

func TestTakeBindsTheRequestToTheOfferAndTheCaller(t *testing.T) {
	s := awaitingProd(soaking(1))
	hub := newHub(s)
	if message, err := hub.take(t.Context(), OfferFor(s.status(), choose(t, "promote"))); message != "done" || err != nil {
		t.Fatalf("got %q and the error %v", message, err)
	}
	want := v1alpha1.RolloutRequestSpec{
		Application: "shop", Action: v1alpha1.ActionPromote, Revision: "shop-v2", User: "approver",
		Precondition: &v1alpha1.Precondition{ApplicationUID: "first", Sequence: 7, WaitsStartedBy: &s.Status.Steering.Waits.LastStartedAt},
	}
	if diff := cmp.Diff(want, hub.requests(t)[0].Spec); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTakeWritesNothingForAnOfferThatNoLongerStands(t *testing.T) {
	for name, c := range map[string]struct {
		choice string
		since  func(state)
		want   error
		says   string
	}{
		"NewRevision":    {"approve", func(s state) { s.app.Status.LatestRevision.Name = "shop-v3" }, ErrOutdated, "showed revision shop-v2, but the latest is now shop-v3"},
		"Edited":         {"approve", edited, ErrOutdated, "was edited"},
		"Recreated":      {"pause", func(s state) { s.app.UID = "second" }, ErrOutdated, "has been deleted"},
		"Deleted":        {"pause", func(s state) { s.app.Name = "other" }, ErrOutdated, "has been deleted"},
		"AnotherRequest": {"rollback", func(s state) { s.Status.Steering.Sequence++ }, ErrOutdated, "another request"},
		"NextWait":       {"promote", soaking(2), ErrOutdated, "have ended"},
		"Halted":         {"promote?full=true", func(s state) { s.Status.Steering.PromoteFull.Refusal = "it has halted" }, ErrRefused, "It has halted."},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(awaitingProd(soaking(1), c.since))
			_, err := hub.take(t.Context(), OfferFor(awaitingProd(soaking(1)).status(), choose(t, c.choice)))
			if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) || len(hub.requests(t)) > 0 {
				t.Errorf("got the error %v and the requests %+v, want %q and none", err, hub.requests(t), c.says)
			}
		})
	}
}

func TestTakeRefusesWhatCameFromNoOffer(t *testing.T) {
	s := awaitingProd(soaking(1))
	shown := OfferFor(s.status(), choose(t, "pause")).Shown
	for name, o := range map[string]Offer{
		"Unbound":  {Choice: choose(t, "pause")},
		"Garbled":  {Choice: choose(t, "pause"), Shown: "?"},
		"NoWait":   {Choice: choose(t, "promote"), Shown: shown},
		"NoTarget": {Choice: choose(t, "rollback"), Shown: shown},
	} {
		hub := newHub(s)
		if _, err := hub.take(t.Context(), o); !errors.Is(err, ErrInvalid) || len(hub.requests(t)) > 0 {
			t.Errorf("%s: got the error %v and the requests %+v", name, err, hub.requests(t))
		}
	}
}

func TestADoubleClickMakesOneRequest(t *testing.T) {
	for name, arrange := range map[string]func(hub *mockHub, s state, click func()){
		"Together": func(hub *mockHub, _ state, click func()) { hub.beforeCreate = click },
		"AfterTheFirstTookEffect": func(hub *mockHub, s state, click func()) {
			click()
			s.Status.Steering.Sequence++
			if err := hub.Update(t.Context(), s.ClusterSetRollout); err != nil {
				t.Error(err)
			}
		},
	} {
		s := awaitingProd(soaking(1))
		hub, offer := newHub(s), OfferFor(s.status(), choose(t, "promote"))
		click := func() {
			if message, err := hub.take(t.Context(), offer); message != "done" || err != nil {
				t.Errorf("%s: got %q and the error %v", name, message, err)
			}
		}
		arrange(hub, s, click)
		if click(); len(hub.requests(t)) != 1 {
			t.Errorf("%s: want one request, got %+v", name, hub.requests(t))
		}
	}
}

func TestTheControllerHasTheLastWord(t *testing.T) {
	s := awaitingProd()
	hub, offer := newHub(s), OfferFor(s.status(), choose(t, "rollback"))
	// The same offer is taken each time, so a refusal must not stand for the next attempt.
	for _, c := range []struct {
		answer v1alpha1.RolloutRequestStatus
		want   error
	}{
		{v1alpha1.RolloutRequestStatus{Answer: v1alpha1.AnswerRefused}, ErrRefused},
		{v1alpha1.RolloutRequestStatus{Answer: v1alpha1.AnswerRefused, Outdated: true}, ErrOutdated},
		{v1alpha1.RolloutRequestStatus{Answer: v1alpha1.AnswerAccepted}, nil},
	} {
		hub.answer = c.answer
		if _, err := hub.take(t.Context(), offer); !errors.Is(err, c.want) {
			t.Errorf("the answer %+v gives the error %v, want %v", c.answer, err, c.want)
		}
	}
	hub.answer = v1alpha1.RolloutRequestStatus{}
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if _, err := hub.take(expired, offer); !errors.Is(err, ErrUnanswered) || !strings.Contains(err.Error(), "the request stays") {
		t.Errorf("want to be told that an unanswered request stays, got %v", err)
	}
}

func TestPreviewIsADryRun(t *testing.T) {
	s := awaitingProd()
	hub, offer := newHub(s), OfferFor(s.status(), choose(t, "rollback"))
	hub.answer.Preview = &v1alpha1.Preview{Differences: &runtime.RawExtension{Raw: []byte(`{"groups": [{"clusters": ["staging-1"]}]}`)}}
	preview, err := NewClient(hub).Preview(t.Context(), shop, offer.Choice, offer.Shown)
	if err != nil || len(preview.Differences.Groups) != 1 || !hub.requests(t)[0].Spec.DryRun {
		t.Errorf("got %+v, the error %v and the requests %+v", preview, err, hub.requests(t))
	}
}

func TestDenials(t *testing.T) {
	for name, c := range map[string]struct {
		rights []string
		// want has the missing verb of approve, promote and rollback.
		want [3]string
	}{
		"Viewer":        {[]string{"get"}, [3]string{"approve", "promote", "rollback"}},
		"Approver":      {[]string{"get", "create", "approve", "promote"}, [3]string{"", "", "rollback"}},
		"ByApplication": {[]string{"get", "create", "approve shop", "promote blog"}, [3]string{"", "promote", "rollback"}},
		"CannotCreate":  {[]string{"get", "create shop", "approve"}, [3]string{"create", "promote", "rollback"}},
		"CannotRead":    {[]string{"create", "rollback"}, [3]string{"approve", "promote", "get"}},
	} {
		denials, err := NewClient(&mockHub{rights: c.rights}).Denials(t.Context(), shop)
		var got [3]string
		for i, action := range []v1alpha1.Action{v1alpha1.ActionApprove, v1alpha1.ActionPromote, v1alpha1.ActionRollback} {
			if denial := denials[action]; denial != nil {
				got[i] = denial.Verb
			}
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q and the error %v, want %q", name, got, err, c.want)
		}
	}
}

func TestDeniedVerbs(t *testing.T) {
	c := NewClient(&mockHub{rights: []string{"get"}})
	got, err := c.DeniedVerbs(t.Context(), requestsResource, shop.Namespace, []string{"get", "update", "delete"})
	if diff := cmp.Diff([]string{"update", "delete"}, got); err != nil || diff != "" {
		t.Errorf("the error is %v; -want +got:\n%s", err, diff)
	}
}

func TestRightsAreReviewedOnceForAllPagesUntilTheyExpire(t *testing.T) {
	hub, clock := &mockHub{reviewErr: errors.New("the hub is down")}, clocktesting.NewFakeClock(time.Now())
	c := &Client{hub: hub, reviews: cache.NewExpiringWithClock(clock)}
	if _, err := c.Denials(t.Context(), shop); !errors.Is(err, hub.reviewErr) {
		t.Fatalf("got the error %v", err)
	}
	hub.reviewErr, hub.reviews = nil, 0

	const want = "You need the verb approve on rolloutrequests in namespace default. Ask for a RoleBinding to the ClusterRole flotilla-approver or flotilla-operator."
	var tabs sync.WaitGroup
	for range 10 {
		tabs.Go(func() {
			if denials, err := c.Denials(t.Context(), shop); err != nil || denials[v1alpha1.ActionApprove].String() != want {
				t.Errorf("got %v and the error %v", denials, err)
			}
		})
	}
	if tabs.Wait(); hub.reviews != len(kinds)+len(requestVerbs) {
		t.Errorf("ten tabs made %d reviews, want one of each right", hub.reviews)
	}

	hub.rights = []string{"get", "create", "approve"}
	clock.Step(reviewLifetime)
	if denials, err := c.Denials(t.Context(), shop); err != nil || denials[v1alpha1.ActionApprove] != nil {
		t.Errorf("want the new right to show, got %v and the error %v", denials, err)
	}
}
