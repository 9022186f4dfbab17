package ui

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

const confirmDisabled = `id="confirm" class="button primary" disabled`

func nextRevision() view.Records {
	records := awaitingProd()
	status, rollout := &records.Applications[0].Status, &records.Rollouts[0]
	status.LatestRevision.Name, status.Workflow.AppRevision, rollout.Spec.Revision = "shop-v3", "shop-v3", "shop-v3"
	rollout.Status.Steering.Sequence++
	return records
}

func TestAnActionIsDescribedAndThenTakenAsShown(t *testing.T) {
	f := &fake{snapshot: snapshotOf(awaitingProd())}
	s := serve(t, f)
	rollout, _ := f.snapshot.Rollout("default", "shop")
	offer := steer.OfferFor(rollout.Status, steer.Choice{Action: v1alpha1.ActionApprove})

	confirmation := s.get(attribute(t, s.get(shopPath).body, "action-approve", "href")).body
	expect(t, confirmation, "What will happen", offer.Title, "!"+confirmDisabled)
	if taken, _ := f.actions(); len(taken) > 0 {
		t.Fatalf("%v was taken before it was confirmed", taken)
	}

	f.set(snapshotOf(nextRevision()))
	expect(t, s.send(http.MethodPost, attribute(t, confirmation, "confirmation", "action"), nil).body, `data-page="rollout"`, "it is done")
	taken, shown := f.actions()
	if diff := cmp.Diff([]steer.Choice{{Action: v1alpha1.ActionApprove, Set: "prod"}}, taken); diff != "" || shown != offer.Shown {
		t.Errorf("taken as %s, want as %s; -want +got:\n%s", shown, offer.Shown, diff)
	}
}

func TestAConfirmationNeverMovesToANewerState(t *testing.T) {
	steered := awaitingProd()
	steered.Rollouts[0].Status.Steering.Sequence++
	for name, c := range map[string]struct {
		records view.Records
		want    string
	}{
		"NewRevision":    {nextRevision(), "for shop-v2, but the latest revision is now shop-v3"},
		"AnotherRequest": {steered, "has changed since you opened this page"},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fake{snapshot: snapshotOf(awaitingProd())}
			s := serve(t, f)
			tab := s.open(s.get(shopPath + "/approve").path)
			tab.await("What will happen")
			f.set(snapshotOf(c.records))
			page := tab.await(c.want)
			expect(t, page, confirmDisabled, "!What will happen", "!shown=")
			expect(t, s.get(attribute(t, page, "review", "href")).body, "What will happen")
		})
	}
}

func TestALinkFromAnOlderPageApprovesNothing(t *testing.T) {
	f := &fake{snapshot: snapshotOf(awaitingProd())}
	s := serve(t, f)
	approve := attribute(t, s.get(shopPath).body, "action-approve", "href")
	f.set(snapshotOf(nextRevision()))
	expect(t, s.get(approve).body, "the latest revision is now shop-v3", confirmDisabled)
}

func TestAPromotionStandsWhileOtherClustersBeginToWait(t *testing.T) {
	waiting := func(clusters ...string) view.Records {
		records := awaitingProd()
		steering := records.Rollouts[0].Status.Steering
		steering.Promote = v1alpha1.Prospect{Clusters: clusters, ClusterCount: int32(len(clusters))}
		steering.Waits = &v1alpha1.WaitTimes{
			FirstStartedAt: metav1.NewMicroTime(metav1.Unix(1, 0).Time), LastStartedAt: metav1.NewMicroTime(metav1.Unix(int64(len(clusters)), 0).Time),
		}
		return records
	}
	f := &fake{snapshot: snapshotOf(waiting("staging-1"))}
	s := serve(t, f)
	tab := s.open(s.get(shopPath + "/promote").path)
	before := attribute(t, tab.await("What will happen"), "confirmation", "action")

	// An outage is a change that shows on this page.
	later := snapshotOf(waiting("staging-1", "staging-2"))
	later.Lost = &live.Outage{}
	f.set(later)
	page := tab.await("hub-lost")
	expect(t, page, "staging-1", "!staging-2")
	if after := attribute(t, page, "confirmation", "action"); after != before {
		t.Errorf("the form leads to %s, want %s", after, before)
	}
}

func TestAnActionThatTheUserMayNotTakeNamesTheRight(t *testing.T) {
	denial := &steer.Denial{Verb: "approve", Resource: "rolloutrequests", Namespace: "default", Roles: "flotilla-approver"}
	s := serve(t, &fake{snapshot: snapshotOf(awaitingProd()), denials: map[v1alpha1.Action]*steer.Denial{v1alpha1.ActionApprove: denial}})
	expect(t, s.get(shopPath).body, `data-action="approve" data-set="prod" disabled`, "<strong>approve</strong> on rolloutrequests in namespace default", "flotilla-approver", `id="action-pause"`)
	expect(t, s.get(shopPath+"/approve").body, confirmDisabled, denial.String())
}

func TestARefusalIsShownWithItsStatus(t *testing.T) {
	for want, refusal := range map[int]error{
		http.StatusConflict:       fmt.Errorf("%w: shop-v3 has come", steer.ErrOutdated),
		http.StatusBadRequest:     fmt.Errorf("%w: load the page again", steer.ErrInvalid),
		http.StatusForbidden:      apierrors.NewForbidden(schema.GroupResource{Resource: "rolloutrequests"}, "", os.ErrPermission),
		http.StatusGatewayTimeout: steer.ErrUnanswered,
		http.StatusBadGateway:     os.ErrClosed,
	} {
		got := serve(t, &fake{snapshot: snapshotOf(awaitingProd()), refusal: refusal}).send(http.MethodPost, shopPath+"/approve?set=prod", nil)
		expect(t, got.body, refusal.Error(), confirmDisabled)
		if got.status != want {
			t.Errorf("%v: got the status %d, want %d", refusal, got.status, want)
		}
	}
}
