package traffic

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/apis"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func revision(ready corev1.ConditionStatus) *servingv1.Revision {
	r := &servingv1.Revision{}
	r.Status.Conditions = []apis.Condition{{Type: apis.ConditionReady, Status: ready}}
	return r
}

func split(percent int) Route {
	return Route{toRevision("old", 100-percent, ""), toRevision("new", percent, Tag)}
}

// midStep returns a pinned Service that gives its new revision 10%, as its order says.
func midStep() Input {
	service := &servingv1.Service{}
	service.Annotations = Pin{Stable: "old"}.Annotations()
	service.Spec.Traffic, service.Status.Traffic = split(10), split(10)
	service.Status.LatestCreatedRevisionName, service.Status.LatestReadyRevisionName = "new", "new"
	service.Status.Conditions = []apis.Condition{
		{Type: servingv1.ServiceConditionConfigurationsReady, Status: "True"}, {Type: servingv1.ServiceConditionRoutesReady, Status: "True"},
	}
	return Input{
		Order: rollout.TrafficOrder{Pin: true, Percent: 10}, AppRevision: "v2", Service: service,
		Revisions: map[string]*servingv1.Revision{"old": revision("True"), "new": revision("True")},
	}
}

func TestDecide(t *testing.T) {
	allOld, copies := Route{toRevision("old", 100, "")}, []Copy{{"Secret", "kept", "login"}}
	cases := map[string]struct {
		reason  string
		change  func(*Input)
		action  Action
		route   Route
		percent int
		problem bool
	}{
		"Steady": {reason: "Nothing is written while the route is right.", change: func(*Input) {}, route: split(10), percent: 10},
		"NextStep": {
			reason: "A share is not reported before Knative shows it.", change: func(in *Input) { in.Order.Percent = 50 },
			action: SetRoute, route: split(50), percent: -1,
		},
		"StatusOutOfDate": {
			reason: "The write of a route must not undo itself.", change: func(in *Input) { in.Service.Generation++ },
			route: split(10), percent: -1,
		},
		"Halted": {
			reason: "A target at 0% could still block the route.", change: func(in *Input) { in.Order = rollout.TrafficOrder{} },
			action: SetRoute, route: allOld, percent: -1,
		},
		"CandidateFailed": {
			reason: "Knative ignores a route with a target that is not ready.", change: func(in *Input) { in.Revisions["new"] = revision("False") },
			action: SetRoute, route: allOld, percent: -1,
		},
		"AnotherTurn": {
			reason: "The earlier turn's revision loses its share, and the next starts at its full scale.", change: func(in *Input) { in.Changing = true },
			action: SetRoute, route: Route{toRevision("old", 100, ""), toLatest(0)}, percent: -1,
		},
		"StableDeleted": {
			reason: "The route must lead somewhere.", change: func(in *Input) { delete(in.Revisions, "old") },
			action: SetRoute, route: Route{toLatest(100)}, percent: -1, problem: true,
		},
		"BothFailed": {
			reason: "There is nothing better than the stable revision.",
			change: func(in *Input) { in.Revisions["old"], in.Revisions["new"] = revision("False"), revision("False") },
			action: SetRoute, route: allOld, percent: -1, problem: true,
		},
		"StableUnknown": {
			reason: "A short problem must not send every request to an unproven revision.",
			change: func(in *Input) { in.Revisions["old"] = revision("Unknown") }, route: split(10), percent: 10,
		},
		"StableFailedAtTheEnd": {
			reason: "It must not block the route of a revision that has every request.",
			change: func(in *Input) { in.Order.Percent, in.Revisions["old"] = 100, revision("False") },
			action: SetRoute, route: split(100)[1:], percent: -1,
		},
		"TurnWithoutSteps": {
			reason: "A revision that has every request keeps them until the next is ready.",
			change: func(in *Input) {
				in.Order, in.Changing, in.Service.Spec.Traffic = rollout.TrafficOrder{Release: true}, true, split(100)
			},
			route: split(100), percent: 100,
		},
		"Rollback": {
			reason: "A rollback takes the requests back even from a revision that has them all.",
			change: func(in *Input) {
				in.Order, in.Changing, in.RollingBack, in.Service.Spec.Traffic = rollout.TrafficOrder{Release: true}, true, true, split(100)
			},
			action: SetRoute, route: allOld, percent: -1,
		},
		"Release": {reason: "Without copies it takes one write.", change: func(in *Input) { in.Order = rollout.TrafficOrder{Release: true} }, action: Unpin},
		"ReleaseWithCopies": {
			reason: "The revision that reads them must lose its requests first.",
			change: func(in *Input) {
				in.Order, in.Service.Annotations = rollout.TrafficOrder{Release: true}, Pin{Stable: "old", Copies: copies}.Annotations()
			},
			action: SetRoute, route: Route{toRevision("new", 100, "")},
		},
		"OwnTraffic": {reason: "The Application's route replaces the pin.", change: func(in *Input) { in.OwnTraffic = true }, action: Unpin},
		"NeverPinned": {
			reason: "A turn that does not change a Service leaves it alone.", change: func(in *Input) { in.Service.Annotations = nil },
		},
		"NothingServes": {
			reason: "There is nothing to protect.", change: func(in *Input) { in.Service.Annotations, in.Changing, in.Revisions = nil, true, nil },
		},
		"DamagedPin": {
			reason: "The route still shows the stable revision.", change: func(in *Input) { in.Service.Annotations[AnnotationPin] = "{" },
			action: SetRoute, route: split(10), percent: -1,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			in := midStep()
			c.change(&in)
			d := Decide(in)
			if diff := cmp.Diff([]any{c.action, c.route, c.percent, c.problem}, []any{d.Action, d.Route, d.Observed.Percent, d.Problem != ""}); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
			}
		})
	}
}

func TestThereIsNoCandidateUntilTheStatusDescribesTheSpec(t *testing.T) {
	for name, change := range map[string]func(*servingv1.Service){
		"NotObserved": func(s *servingv1.Service) { s.Generation++ },
		"NotReady":    func(s *servingv1.Service) { s.Status.Conditions[0].Status = "Unknown" },
		"NotReconciled": func(s *servingv1.Service) {
			s.Status.Conditions[1] = apis.Condition{Type: apis.ConditionReady, Status: "Unknown", Reason: "NewObservedGenFailure"}
		},
	} {
		service := midStep().Service
		before := Candidate(service)
		if change(service); before != "new" || Candidate(service) != "" {
			t.Errorf("%s: the candidate was %q, and is %q", name, before, Candidate(service))
		}
	}
}
