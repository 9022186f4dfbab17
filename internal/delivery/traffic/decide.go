package traffic

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// Input is everything that the routing of one Service depends on.
type Input struct {
	Order rollout.TrafficOrder
	// Component is the ID of the component that the order is for, and AppRevision is its revision of the Application.
	Component, AppRevision string
	RollingBack            bool
	// Changing is true until the Service has the template and the settings that its turn gives it.
	Changing bool
	// OwnTraffic is true if the Application sets the Service's spec.traffic itself.
	OwnTraffic bool
	Service    *servingv1.Service
	// Revisions has those of RevisionsNeeded that exist.
	Revisions map[string]*servingv1.Revision
	// Copies are needed for the settings that the Stable revision reads, and that are about to change.
	Copies []Copy
}

// An Action is the write that a Service needs.
type Action int

// The actions.
const (
	None Action = iota
	// SetRoute writes the Pin and the Route.
	SetRoute
	// Unpin deletes the Pin's copies, and then removes the pin and the route.
	Unpin
)

// A Decision is the next thing to do for a Service. Deciding again after any part of it has been done is safe.
type Decision struct {
	Action Action
	Pin    Pin
	Route  Route
	// StartTwin asks, after the Action, for the Input's copies and for the Twin of the stable revision as the template.
	StartTwin bool
	// AwaitsTwin forbids changes to the Service and to its settings, because the twin does not have the requests yet.
	AwaitsTwin bool
	// Problem is why requests cannot return to the stable revision.
	Problem  string
	Observed rollout.ObservedTraffic
	// Unfinished is true if Knative is expected to act soon.
	Unfinished bool
}

// RevisionsNeeded returns the names of the revisions that a decision about a Service may depend on.
func RevisionsNeeded(service *servingv1.Service) []string {
	pin, _ := recoveredPin(service)
	names := []string{
		pin.Stable, pin.Passed, service.Status.LatestCreatedRevisionName, service.Status.LatestReadyRevisionName,
		Route(service.Spec.Traffic).tagged().RevisionName, Route(service.Status.Traffic).busiest(),
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// recoveredPin is like PinOf, but takes the stable revision from the route if the annotation no longer has it.
// The busiest revision would not do, because at a late step that is the new one.
func recoveredPin(service *servingv1.Service) (pin Pin, pinned bool) {
	if pin, pinned = PinOf(service); pinned && pin.Stable == "" {
		pin.Stable = Route(service.Spec.Traffic).untagged()
	}
	return pin, pinned
}

// Stable returns the revision that requests return to. It is "" if the Service should not be pinned.
func (in Input) Stable() string {
	pin, pinned := recoveredPin(in.Service)
	begins := in.pins() && in.Changing
	switch {
	case in.pins() && !in.RollingBack && pin.PassedIn != in.AppRevision && in.isReady(pin.Passed):
		return pin.Passed
	case pinned && pin.Stable != "" && (!begins || !in.isLost(pin.Stable)):
		return pin.Stable
	case !pinned && !begins:
		return ""
	}
	for _, name := range []string{Route(in.Service.Status.Traffic).busiest(), in.Service.Status.LatestReadyRevisionName} {
		if !in.isLost(name) {
			return name
		}
	}
	return "" // Nothing serves requests, so there is nothing to protect, as on a first install.
}

// Decide returns the next thing to do for a Service.
func Decide(in Input) Decision {
	old, pinned := PinOf(in.Service)
	d := Decision{Pin: Pin{Stable: in.Stable(), Component: in.Component, Copies: old.Copies}}
	switch {
	case d.Pin.Stable == "" && !pinned:
		return Decision{}
	case d.Pin.Stable == "":
		return Decision{Action: Unpin, Pin: old, Unfinished: true}
	case in.OwnTraffic && !in.Changing:
		return in.unpinOnceRouted(old)
	case in.Order.Release && !in.Changing && in.latest() != "":
		// The copies can go only when the revision that reads them gets no more requests.
		d.Pin.Stable, d.Route, d.Unfinished = in.latest(), Route{toRevision(in.latest(), 100, "")}, true
		if len(old.Copies) == 0 || d.Route.equal(in.Service.Spec.Traffic) {
			return in.unpinOnceRouted(old)
		}
	default:
		in.keepSettings(&d)
		in.split(&d)
	}
	if !reflect.DeepEqual(d.Pin, old) || !d.Route.equal(in.Service.Spec.Traffic) {
		d.Action = SetRoute
	}
	if d.Action == SetRoute || !isRouted(in.Service) {
		d.Unfinished, d.Observed.Percent, d.Observed.Meanwhile = true, -1, ServedShare(in.Service)
		d.AwaitsTwin = d.AwaitsTwin || in.pins() && isTwin(in.Service.Spec.Template.Annotations)
	}
	if !d.Observed.Split {
		d.Observed = rollout.ObservedTraffic{}
	}
	return d
}

// ReturnsDuringPause reports whether a decision may be carried out on a paused cluster: it only takes requests from
// a new revision, by a route that nobody else has edited. That stays true until Knative has followed.
func (in Input) ReturnsDuringPause(d Decision) bool {
	hasRequests := CandidateShare(in.Service) > 0 || d.Action == None && !isRouted(in.Service)
	return in.Order.Return && hasRequests && hasOurRoute(in.Service) && d.Action != Unpin && d.Problem == ""
}

func (in Input) unpinOnceRouted(pin Pin) Decision {
	if len(pin.Copies) > 0 && !isRouted(in.Service) {
		return Decision{Pin: pin, Unfinished: true}
	}
	return Decision{Action: Unpin, Pin: pin, Unfinished: true}
}

// keepSettings replaces the stable revision with a twin that reads copies, if its settings are about to change.
func (in Input) keepSettings(d *Decision) {
	if len(in.Copies) == 0 {
		return
	}
	for _, c := range in.Copies {
		if !slices.Contains(d.Pin.Copies, c) {
			d.Pin.Copies = append(slices.Clip(d.Pin.Copies), c)
		}
	}
	d.AwaitsTwin, d.Unfinished = true, true
	wanted, latest := twinID(d.Pin.Stable, in.Copies), Candidate(in.Service)
	switch {
	case in.Service.Spec.Template.Annotations[annotationTwin] != wanted:
		d.StartTwin = true
	case in.isReady(latest) && in.Revisions[latest].Annotations[annotationTwin] == wanted:
		d.Pin.Stable = latest
	}
}

// split shares the requests between the stable revision and the new one.
//
// Knative ignores a whole route if any target is not ready, even one at 0%. So a
// target that could keep requests from returning is left out.
func (in Input) split(d *Decision) {
	stable, candidate, percent := d.Pin.Stable, in.candidate(d.Pin.Stable), in.percent()
	latest := in.Service.Status.LatestCreatedRevisionName
	d.Observed.Split = latest != stable && !isTwin(in.Service.Spec.Template.Annotations)
	switch {
	case candidate != "" && percent == 100:
		if old, _ := PinOf(in.Service); old.Passed == candidate {
			d.Pin.Passed, d.Pin.PassedIn = candidate, old.PassedIn
		} else if !in.Order.Pin && !in.Order.Release {
			d.Pin.Passed, d.Pin.PassedIn = candidate, in.AppRevision
		}
		// A target at 0% keeps the revision's minimum scale, and keeps Knative from collecting it.
		if in.isReady(stable) {
			d.Route = Route{toRevision(stable, 0, "")}
		}
		d.Route, d.Observed.Percent = append(d.Route, toRevision(candidate, 100, Tag)), 100
		return
	case in.isLost(stable):
		in.withoutStable(d)
		return
	case candidate != "" && (in.Order.Pin || percent > 0):
		d.Route, d.Observed.Percent = Route{toRevision(stable, 100-percent, ""), toRevision(candidate, percent, Tag)}, percent
		return
	}
	d.Route = Route{toRevision(stable, 100, "")}
	// Knative ignores the minimum and initial scale of a revision that no route leads to, even while it starts.
	starting := in.changes() || Candidate(in.Service) == "" && slices.ContainsFunc(in.Service.Spec.Traffic, followsLatest)
	if in.Order.Pin && starting && in.isReady(in.Service.Status.LatestReadyRevisionName) {
		d.Route = append(d.Route, toLatest(0))
	}
}

// withoutStable routes the requests when the stable revision has failed or has been deleted.
func (in Input) withoutStable(d *Decision) {
	stable, fate := d.Pin.Stable, "has failed"
	if in.Revisions[stable] == nil {
		fate = "has been deleted"
	}
	d.Route = Route{toRevision(stable, 100, "")}
	outcome := "no other revision is ready"
	if latest := in.Service.Status.LatestReadyRevisionName; in.isReady(latest) || in.Revisions[stable] == nil {
		d.Route, d.Observed.Percent, outcome = Route{toLatest(100)}, 100, "the latest ready revision gets all requests"
	}
	// A turn that releases the pin is the remedy, and must not fail for this.
	if !in.Order.Release {
		d.Problem = fmt.Sprintf("its stable revision %s %s, so requests cannot return to it, and %s; roll back, or deploy a new revision", stable, fate, outcome)
	}
}

// candidate returns the ready revision that gets the order's share, or "".
func (in Input) candidate(stable string) string {
	if in.pins() && in.changes() {
		return "" // The latest revision is still an earlier turn's.
	}
	// Each change of the route makes the status out of date for a moment. The tag then still shows the right revision.
	name := Route(in.Service.Spec.Traffic).tagged().RevisionName
	if !in.Changing {
		name = cmp.Or(in.latest(), name)
	}
	if name == stable || !in.isReady(name) {
		return ""
	}
	return name
}

// percent returns the new revision's share.
func (in Input) percent() int {
	switch {
	case !in.Order.Release:
		return in.Order.Percent
	case !in.RollingBack && percentOf(Route(in.Service.Spec.Traffic).tagged()) == 100:
		return 100
	}
	return 0
}

// latest returns the revision that has the Service's template if it is ready, and is not a twin.
func (in Input) latest() string {
	if name := Candidate(in.Service); in.isReady(name) && !isTwin(in.Revisions[name].Annotations) {
		return name
	}
	return ""
}

func (in Input) pins() bool { return in.Order.Pin && !in.OwnTraffic }

func (in Input) changes() bool { return in.Changing || len(in.Copies) > 0 }

func (in Input) isReady(name string) bool {
	return !in.isLost(name) && in.Revisions[name].IsReady()
}

func (in Input) isLost(name string) bool {
	revision := in.Revisions[name]
	return revision == nil || revision.DeletionTimestamp != nil || revision.IsFailed()
}
