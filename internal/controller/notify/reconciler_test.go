package notify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

var (
	delivered   = notification.Result{Outcome: notification.Delivered}
	unavailable = notification.Result{Outcome: notification.Retry, Err: errors.New("status 503")}
	refused     = notification.Result{Outcome: notification.Refused, Err: errors.New("status 422")}
	testScheme  = scheme.New()
)

// A hub has one Application and one target, with a fake API server, receiver and clock.
type hub struct {
	*testing.T
	client.Client
	*reconciler
	clock   time.Time
	app     *v1beta1.Application
	rollout *v1alpha1.ClusterSetRollout
	secret  *corev1.Secret
	// write wraps each of the controller's writes, and answer is the receiver.
	write  func(func() error) error
	answer func(notification.Message) notification.Result
	sent   []notification.Message
}

func newHub(t *testing.T) *hub {
	h := &hub{
		T: t, clock: epoch,
		app:     &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "app"}},
		rollout: &v1alpha1.ClusterSetRollout{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-ship"}, Spec: v1alpha1.ClusterSetRolloutSpec{Application: "web"}},
		secret:  &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "admin", Name: "hook"}, Data: map[string][]byte{v1alpha1.NotificationAddressKey: []byte("first")}},
		write:   func(write func() error) error { return write() },
		answer:  func(notification.Message) notification.Result { return delivered },
	}
	target := &v1alpha1.NotificationTarget{
		ObjectMeta: metav1.ObjectMeta{Name: "hook", UID: "target", Generation: 1, CreationTimestamp: metav1.NewTime(epoch.Add(-time.Second))},
		Spec:       v1alpha1.NotificationTargetSpec{Type: v1alpha1.TargetSlack, SecretRef: v1alpha1.SecretReference{Namespace: "admin", Name: "hook"}},
	}
	h.Client = fake.NewClientBuilder().WithScheme(testScheme).WithObjects(h.app, h.rollout, h.secret, target).WithStatusSubresource(target).Build()
	h.restart()
	return h
}

// restart replaces the controller with one that has nothing in memory.
func (h *hub) restart() {
	writer := interceptor.NewClient(h.Client.(client.WithWatch), interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			return h.write(func() error { return c.Create(ctx, o) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			return h.write(func() error { return c.Update(ctx, o) })
		},
	})
	h.reconciler = &reconciler{
		hub: writer, cache: h.Client, live: h.Client, namespace: "flotilla-system",
		tombstones:   &ledger.Tombstones{Reader: h.Client, Writer: writer, Namespace: "flotilla-system"},
		reachability: func(string) gateway.Reachability { return up },
		newSender:    func(v1alpha1.NotificationTargetType, map[string][]byte) (sender, error) { return h, nil },
		now:          func() time.Time { return h.clock },
	}
}

func (h *hub) Send(_ context.Context, m notification.Message) notification.Result {
	h.sent = append(h.sent, m)
	return h.answer(m)
}

func (h *hub) alwaysAnswer(result notification.Result) {
	h.answer = func(notification.Message) notification.Result { return result }
}

// happen adds a milestone, whose revision names it.
func (h *hub) happen(name string) {
	h.clock = h.clock.Add(time.Millisecond)
	h.rollout.Status.Milestones = append(h.rollout.Status.Milestones, v1alpha1.Milestone{Event: v1alpha1.EventFailed, Time: metav1.NewMicroTime(h.clock), Revision: name})
	must(h, h.Update(h.Context(), h.rollout))
}

// step reconciles once, and lets the time pass that the controller asks for.
func (h *hub) step() {
	result, err := h.Reconcile(h.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Name: "hook"}})
	if errors.Join(err, h.sweep(h.Context())) != nil {
		result.RequeueAfter = time.Second
	}
	if result.RequeueAfter <= 0 {
		h.Fatal("the target is not polled")
	}
	h.clock = h.clock.Add(result.RequeueAfter)
}

func (h *hub) runFor(d time.Duration) {
	for end := h.clock.Add(d); h.clock.Before(end); {
		h.step()
	}
}

func (h *hub) target() *v1alpha1.NotificationTarget {
	target := &v1alpha1.NotificationTarget{}
	must(h, h.Get(h.Context(), client.ObjectKey{Name: "hook"}, target))
	return target
}

func (h *hub) edit(change func(*v1alpha1.NotificationTarget)) {
	target := h.target()
	change(target)
	must(h, h.Update(h.Context(), target))
}

func (h *hub) requestTest(request string) {
	h.edit(func(t *v1alpha1.NotificationTarget) {
		t.Annotations = map[string]string{v1alpha1.AnnotationTestRequest: request}
	})
}

// expectStatus expects the status, in the form of kubectl's columns, to start with a text.
func (h *hub) expectStatus(want string) {
	h.Helper()
	s := h.target().Status
	ready := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady)
	got := fmt.Sprintf("%s %s pending=%d delivered=%d refused=%d dropped=%d: %s", ready.Status, ready.Reason, s.Pending, s.Delivered, s.Refused, s.Dropped, ready.Message)
	if !strings.HasPrefix(got, want) {
		h.Errorf("want the status %s, got %s", want, got)
	}
}

func TestAttemptsBackOffAndHonourRetryAfterAcrossRestarts(t *testing.T) {
	h := newHub(t)
	var at []time.Time
	h.answer = func(notification.Message) notification.Result {
		h.restart()
		result := unavailable
		if at = append(at, h.clock); len(at) == 3 {
			result.RetryAfter = 10 * time.Minute
		}
		return result
	}
	h.happen("v1")
	h.runFor(29 * time.Minute)
	var waits []time.Duration
	for i := range len(at) - 1 {
		waits = append(waits, at[i+1].Sub(at[i]))
	}
	if got, want := fmt.Sprint(waits), "[1s 2s 10m0s 8s 16s 32s 1m4s 2m8s 4m16s 5m0s 5m0s]"; got != want {
		t.Errorf("want the waits %s, got %s", want, got)
	}
	h.expectStatus("False DeliveryFailed pending=1 delivered=0 refused=0 dropped=0: status 503")
}

// refuse makes the receiver refuse the messages that match, and returns the names of those that it accepts.
func (h *hub) refuse(matches func(name string) bool) *[]string {
	var accepted []string
	h.answer = func(m notification.Message) notification.Result {
		if h.restart(); matches(m.Subject.Revision) {
			return refused
		}
		accepted = append(accepted, m.Subject.Revision)
		return delivered
	}
	return &accepted
}

func TestRefusedMessagesDoNotBlockTheRest(t *testing.T) {
	h := newHub(t)
	accepted := h.refuse(func(name string) bool { return strings.HasPrefix(name, "bad") })
	for _, name := range []string{"bad1", "bad2", "v1", "v2"} {
		h.happen(name)
	}
	h.runFor(20 * time.Second)
	h.expectStatus("False DeliveryFailed pending=2 delivered=2 refused=0")
	h.happen("v3")
	h.runFor(maxBackoff)
	h.expectStatus("False DeliveryFailed pending=2 delivered=3 refused=0")
	h.runFor(time.Hour)
	h.expectStatus("False DeliveryFailed pending=1 delivered=3 refused=1")
	h.happen("v4")
	h.runFor(time.Hour)
	h.expectStatus("False MessageRefused pending=0 delivered=4 refused=2")
	if got := fmt.Sprint(*accepted); got != "[v1 v2 v3 v4]" {
		t.Errorf("the receiver has accepted %s", got)
	}
}

func TestAReceiverThatRefusesEverythingLosesNothing(t *testing.T) {
	h, broken := newHub(t), true
	accepted := h.refuse(func(string) bool { return broken })
	for _, name := range []string{"v1", "v2", "v3"} {
		h.happen(name)
	}
	h.runFor(90 * time.Minute)
	h.expectStatus("False DeliveryFailed pending=3 delivered=0 refused=0")
	if len(h.sent) > 35 {
		t.Errorf("it was flooded with %d attempts", len(h.sent))
	}
	broken = false
	h.runFor(maxBackoff + pollInterval)
	if got := fmt.Sprint(*accepted); got != "[v1 v2 v3]" {
		t.Errorf("the receiver has accepted %s", got)
	}
}

func TestAMendedSecretOrADeliveredTestEndsTheWait(t *testing.T) {
	for name, mend := range map[string]func(*hub){
		"Secret": func(h *hub) {
			h.secret.Data[v1alpha1.NotificationAddressKey] = []byte("second")
			must(h, h.Update(h.Context(), h.secret))
		},
		"Test": func(h *hub) { h.requestTest("first") },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			h.alwaysAnswer(notification.Result{Outcome: notification.Retry, RetryAfter: time.Hour, Err: unavailable.Err})
			h.happen("v1")
			h.step()
			h.alwaysAnswer(delivered)
			mend(h)
			h.runFor(pollInterval)
			h.expectStatus("True Delivered pending=0 delivered=1")
		})
	}
}

func TestATestIsMadeOnce(t *testing.T) {
	h := newHub(t)
	h.alwaysAnswer(unavailable)
	h.requestTest("first")
	h.runFor(time.Minute)
	if test := h.target().Status.LastTest; len(h.sent) != 1 || test.Request != "first" || test.Delivered || test.Message != "status 503" {
		t.Errorf("want one attempt that failed, got %d and %+v", len(h.sent), test)
	}
	must(t, h.Delete(h.Context(), h.secret))
	h.requestTest("second")
	h.step()
	if test := h.target().Status.LastTest; test.Request != "second" || !strings.Contains(test.Message, "admin/hook does not exist") {
		t.Errorf("want the test to name the missing Secret, got %+v", test)
	}
}

func TestNothingIsLostWhileATargetCannotBeUsed(t *testing.T) {
	setSelector := func(h *hub, s *metav1.LabelSelector) {
		h.edit(func(t *v1alpha1.NotificationTarget) { t.Spec.ApplicationSelector = s })
	}
	for want, spoil := range map[string]func(*hub) (mend func()){
		"False InvalidSecret pending=1": func(h *hub) func() {
			must(h, h.Delete(h.Context(), h.secret))
			h.secret.ResourceVersion = ""
			return func() { must(h, h.Create(h.Context(), h.secret)) }
		},
		"False InvalidSelector pending=0": func(h *hub) func() {
			setSelector(h, &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: "Is"}}})
			return func() { setSelector(h, nil) }
		},
		"False StorageFailed pending=0": func(h *hub) func() {
			working := h.write
			h.write = func(func() error) error { return errors.New("exceeded quota") }
			return func() { h.write = working }
		},
	} {
		t.Run(strings.Fields(want)[1], func(t *testing.T) {
			h := newHub(t)
			mend := spoil(h)
			h.happen("v1")
			h.runFor(time.Minute)
			h.expectStatus(want)
			mend()
			h.step()
			h.expectStatus("True Delivered pending=0 delivered=1")
		})
	}
}

func TestADeletedOutboxIsCountedAndReplaysNothing(t *testing.T) {
	h := newHub(t)
	h.happen("v1")
	h.happen("v2")
	h.step()
	must(t, h.DeleteAllOf(h.Context(), &corev1.Secret{}, client.InNamespace(h.namespace)))
	h.runFor(time.Minute)
	h.expectStatus("True NothingSent pending=0 delivered=1 refused=0 dropped=1")
}

func TestAnIdleTargetWritesNothing(t *testing.T) {
	h := newHub(t)
	h.happen("v1")
	h.step()
	before := h.target().ResourceVersion
	h.write = func(func() error) error { return errors.New("written") }
	if h.runFor(time.Minute); h.target().ResourceVersion != before {
		t.Errorf("the status has changed to %+v", h.target().Status)
	}
}

// killed is the panic that ends a controller.
type killed struct{}

func (h *hub) stepUntilKilled() {
	defer func() {
		if cause := recover(); cause == (killed{}) {
			h.restart()
		} else if cause != nil {
			panic(cause)
		}
	}()
	h.step()
}

// The controller is killed before and after its writes and requests, writes fail with and without effect, and the
// receiver fails.
func TestNoMessageIsLostOrOvertaken(t *testing.T) {
	faults := map[string]int{}
	for seed := range uint64(40) {
		h, random := newHub(t), rand.New(rand.NewPCG(seed, 0))
		var happened, accepted []string
		unreliable := true
		fault := func(name string) bool {
			if !unreliable || random.IntN(12) > 0 {
				return false
			}
			faults[name]++
			return true
		}
		mayKill := func(when string) {
			if fault("killed " + when) {
				panic(killed{})
			}
		}
		h.write = func(write func() error) error {
			if mayKill("before a write"); fault("a write fails") {
				return errors.New("refused")
			}
			err := write()
			if mayKill("after a write"); fault("the answer to a write is lost") {
				return errors.New("timeout")
			}
			return err
		}
		first := map[string]notification.Message{}
		h.answer = func(m notification.Message) notification.Result {
			if _, has := first[m.Subject.Revision]; !has {
				first[m.Subject.Revision] = m
			}
			if diff := cmp.Diff(first[m.Subject.Revision], m); diff != "" {
				t.Fatalf("seed %d: a message has changed between attempts:\n%s", seed, diff)
			}
			if mayKill("before a request"); fault("the receiver fails") {
				return unavailable
			}
			accepted = append(accepted, m.Subject.Revision)
			if mayKill("after a request"); fault("the receiver's answer is lost") {
				return unavailable
			}
			return delivered
		}
		for range 25 {
			for range random.IntN(2) * random.IntN(3) {
				happened = append(happened, fmt.Sprint("v", len(happened)))
				h.happen(happened[len(happened)-1])
			}
			h.stepUntilKilled()
		}
		unreliable = false
		h.runFor(90 * time.Second)
		if diff := cmp.Diff(happened, slices.Compact(accepted)); diff != "" {
			t.Fatalf("seed %d: -happened, +accepted:\n%s", seed, diff)
		}
		h.expectStatus(fmt.Sprintf("True Delivered pending=0 delivered=%d refused=0 dropped=0", len(happened)))
	}
	if len(faults) != 8 {
		t.Errorf("some faults never occurred: %v", faults)
	}
}
