package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

func (f *fleetFixture) appKey() client.ObjectKey {
	return client.ObjectKey{Namespace: user.Namespace, Name: f.name}
}

// clientWithRole returns a client for the user NAME-ROLE, who has only the ClusterRole flotilla-ROLE.
func (f *fleetFixture) clientWithRole(role string) client.WithWatch {
	f.Helper()
	name := f.name + "-" + role
	f.Do("kubectl", "create", "rolebinding", name, "--clusterrole=flotilla-"+role, "--user="+name)
	config, err := clientcmd.NewDefaultClientConfig(*f.kubeconfig("hub"), nil).ClientConfig()
	f.Must(err)
	config.Impersonate.UserName = name
	hub, err := client.NewWithWatch(config, client.Options{Scheme: scheme.New()})
	f.Must(err)
	f.Eventually(func() error { _, err := follow.GetApplication(f.Context(), hub, f.appKey()); return err })
	return hub
}

// offered waits until a choice applies, and returns its offer.
func (f *fleetFixture) offered(choice steer.Choice) (offer steer.Offer) {
	f.Helper()
	f.Eventually(func() error {
		app, rollouts, err := follow.ReadApplication(f.Context(), f.User.Hub, f.appKey())
		if err != nil {
			return err
		}
		if offer = steer.OfferFor(view.StatusOf(app, rollouts), choice); offer.Unavailable != "" {
			return errors.New(offer.Unavailable)
		}
		return nil
	})
	return offer
}

func (f *fleetFixture) takeOffer(hub client.WithWatch, offer steer.Offer) error {
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	_, err := steer.NewClient(hub).Take(ctx, f.appKey(), offer.Choice, offer.Shown)
	return err
}

func TestAnActionIsBoundToWhatWasShown(t *testing.T) {
	const strategy = "rolloutStrategy: {type: ProgressivePerGroup, minSuccessTime: 1h, approveBefore: [NAME-prod]}"
	f := newFleet(t, "bound", "member1", "member2")
	f.deploy("")
	approver := f.clientWithRole("approver")
	approve, promote := steer.Choice{Action: v1alpha1.ActionApprove}, steer.Choice{Action: v1alpha1.ActionPromote}

	f.release(strategy)
	old := f.offered(approve)
	f.release(strategy)
	if err := f.takeOffer(approver, old); !errors.Is(err, steer.ErrOutdated) || len(f.requests()) > 0 {
		t.Fatalf("want no request for the earlier revision, got the error %v and %+v", err, f.requests())
	}

	// The wait's time must keep its precision in the status and in the request.
	f.ClusterStatus(f.rollout, "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking)
	soak := f.offered(promote)
	var clicks errgroup.Group
	for range 2 {
		clicks.Go(func() error { return f.takeOffer(approver, soak) })
	}
	f.Must(clicks.Wait())
	f.RolloutStatus(f.rollout, v1alpha1.ReasonAwaitingApproval)
	made := f.requests()
	if len(made) != 1 {
		t.Fatalf("want a double click to make one request, got %+v", made)
	}
	f.Must(f.takeOffer(approver, f.offered(approve)))
	f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking)

	// The controller checks too, for a request that was on its way while the rollout moved on.
	late := &v1alpha1.RolloutRequest{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, GenerateName: f.name + "-"}, Spec: made[0].Spec}
	f.Must(approver.Create(f.Context(), late))
	f.Eventually(func() error {
		if err := approver.Get(f.Context(), client.ObjectKeyFromObject(late), late); err != nil {
			return err
		}
		if late.Status.Answer != v1alpha1.AnswerRefused || !late.Status.Outdated {
			return fmt.Errorf("want the late promotion to be refused as outdated, got %+v", late.Status)
		}
		return nil
	})
	f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking)
	if got := f.outcome(3, v1alpha1.OutcomeInProgress).Actions; len(got) != 2 {
		t.Errorf("want one promotion and one approval in the history, got %+v", got)
	}
	f.Must(suite.Contains(f.Do("flotilla", "history", f.name), "promote, by bound-approver", "approve --set bound-prod, by bound-approver"))
}

func TestDenialsAgreeWithAdmission(t *testing.T) {
	f := newFleet(t, "denials", "member1", "member1")
	f.deploy("")
	all := []v1alpha1.Action{
		v1alpha1.ActionApprove, v1alpha1.ActionPromote, v1alpha1.ActionPause, v1alpha1.ActionResume,
		v1alpha1.ActionRetry, v1alpha1.ActionRestart, v1alpha1.ActionRollback,
	}
	for role, allowed := range map[string][]v1alpha1.Action{"viewer": nil, "approver": all[:2], "operator": all} {
		hub := f.clientWithRole(role)
		denials, err := steer.NewClient(hub).Denials(f.Context(), f.appKey())
		f.Must(err)
		for _, action := range all {
			request := &v1alpha1.RolloutRequest{
				ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, GenerateName: f.name + "-"},
				Spec:       v1alpha1.RolloutRequestSpec{Application: f.name, Revision: f.revision(1), Action: action, User: f.name + "-" + role},
			}
			if action == v1alpha1.ActionApprove {
				request.Spec.Set = f.name + "-prod"
			}
			err := hub.Create(f.Context(), request.DeepCopy(), client.DryRunAll)
			if want := slices.Contains(allowed, action); (err == nil) != want || (denials[action] == nil) != want {
				t.Errorf("%s as %s: want allowed to be %t, got the denial %v and the error %v", action, role, want, denials[action], err)
			}
			request.Spec.User = "someone-else"
			if err := hub.Create(f.Context(), request, client.DryRunAll); !apierrors.IsForbidden(err) {
				t.Errorf("%s as %s: want another user's name to be forbidden, got %v", action, role, err)
			}
		}
	}
}
