package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// stageTick is long enough for a simulation to span several deployment windows.
const stageTick = 2 * time.Minute

// stageEpoch is two hours before Berlin changes to summer time.
var stageEpoch = time.Date(2026, 3, 28, 23, 0, 0, 0, time.UTC)

var nightlyFreeze = v1alpha1.DeploymentWindow{
	ObjectMeta: metav1.ObjectMeta{Name: "nightly"},
	Spec: v1alpha1.DeploymentWindowSpec{
		ClusterSets: []string{"windowed"},
		Deny:        []v1alpha1.WindowPeriod{{Schedule: "30 0,4 * * *", Duration: "1h", TimeZone: "Europe/Berlin"}},
	},
}

// A liveRoute is the real routing of a pinned Knative Service.
type liveRoute struct {
	// stable is a digest. passed is true if the latest revision has all traffic after its turn.
	stable    string
	passed    bool
	percent   int
	changedAt int
}

// A stageModel adds Knative's routes, a runner of checks and deployment windows to a simulation.
type stageModel struct {
	*simulation
	// percents, soak, timeout and maxFailures are those of each step. No check fails if lenient is true.
	percents      []int
	soak, timeout time.Duration
	maxFailures   int
	lenient       bool
	// windowed lists the clusters that nightlyFreeze applies to. frozen lists those that are always closed.
	windowed, frozen []string
	// failsAt has, by cluster and digest, the share of traffic from which content fails its checks.
	failsAt map[string]int
	// silent is a cluster whose knative check has no data.
	silent string

	// routes are by cluster and object name, and results by cluster and CheckOrder.ID.
	routes  map[string]map[string]liveRoute
	results map[string]map[string]CheckResult
	// cleared has, by cluster and digest, the highest share of traffic at which content has passed all checks.
	cleared map[string]int
	// waited has, by step, how long its status has said that it waits for a window.
	waited map[string]time.Duration
	last   Result
}

// withStages replaces a simulation's Application with one that has checks and traffic steps. Nothing is published yet.
func withStages(s *simulation, steps ...draftStep) *stageModel {
	s.stages = &stageModel{
		simulation: s, percents: []int{0, 10, 50}, failsAt: map[string]int{}, cleared: map[string]int{}, waited: map[string]time.Duration{},
		routes: map[string]map[string]liveRoute{}, results: map[string]map[string]CheckResult{},
	}
	s.revisions, s.draft.steps, s.patience = nil, steps, 600
	s.draft.components = map[string][]string{"web": {"web"}, "worker": {"worker"}}
	return s.stages
}

func (m *stageModel) plan(step *Step) {
	step.Traffic = TrafficSteps{Percents: m.percents, Interval: 2 * stageTick}
	step.Schedule.Deadline, step.Schedule.Soak, step.Schedule.Timeout, step.Schedule.MaxFailures = 10*stageTick, m.soak, m.timeout, m.maxFailures
	limit := "at least 99% succeed"
	if m.lenient {
		limit = "anything"
	}
	for cluster, p := range step.Placements {
		p.Checks = []Check{
			{Name: "home", Interval: stageTick, Count: 1, Limit: limit, HTTP: &HTTPCheck{}},
			{Name: "errors", Interval: stageTick, Count: 2, FailureLimit: 1, Limit: limit, Knative: &KnativeCheck{}},
		}
		for _, c := range p.Components {
			c.Objects[0].APIVersion, c.Objects[0].Kind = "serving.knative.dev/v1", "Service"
		}
		step.Placements[cluster] = p
	}
}

// spoil makes the draft's version of a component fail its checks on a cluster, from a share of traffic.
func (m *stageModel) spoil(cluster, component string, percent int) {
	m.failsAt[fmt.Sprint(cluster, component, ".", component, ".", m.draft.versions[component])] = percent
}

func (m *stageModel) addTo(in Input) {
	windows := NewWindows([]v1alpha1.DeploymentWindow{nightlyFreeze}, in.Now)
	for name, c := range in.Clusters {
		c.CheckResults = m.results[name]
		if slices.Contains(m.windowed, name) {
			c.Window = windows.For(nightlyFreeze.Spec.ClusterSets)
		}
		if slices.Contains(m.frozen, name) {
			c.Window = Window{Closed: "DeploymentWindow freeze denies deployments now"}
		}
		in.Clusters[name] = c
	}
}

// isClosed is nightlyFreeze worked out by hand: 00:30 is still winter time, and 04:30 is summer time.
func (m *stageModel) isClosed(cluster string) bool {
	during := func(start time.Duration) bool {
		since := m.now().Sub(stageEpoch.Add(start))
		return since >= 0 && since < time.Hour
	}
	return slices.Contains(m.frozen, cluster) || slices.Contains(m.windowed, cluster) && (during(30*time.Minute) || during(210*time.Minute))
}

func (m *stageModel) digestOf(cluster, object string) string {
	for ref, live := range m.clusters[cluster].objects {
		if ref.Name == object {
			return live.digest
		}
	}
	return ""
}

// share returns the percentage of a Service's requests that its latest revision gets, and whether the Service is split.
func (m *stageModel) share(cluster, object string) (percent int, split bool) {
	if route, pinned := m.routes[cluster][object]; pinned && route.stable != m.digestOf(cluster, object) {
		return route.percent, true
	}
	return allTraffic, false
}

// pin does what delivery does before it changes a Service.
func (m *stageModel) pin(cluster, object string, order TrafficOrder) {
	route, pinned := m.routes[cluster][object]
	if digest := m.digestOf(cluster, object); order.Pin && digest != "" && (!pinned || route.passed && !m.record.hasRollback()) {
		route.stable, pinned = digest, true
	}
	if pinned {
		m.routes[cluster] = cloneMap(m.routes[cluster])
		m.routes[cluster][object] = liveRoute{stable: route.stable, changedAt: m.tick}
	}
}

// route follows a traffic order, and returns what the Service shows.
func (m *stageModel) route(cluster string, c v1alpha1.InventoryComponent, order Order, ready bool) ObservedTraffic {
	object, traffic := c.Objects[0].Name, order.Traffic[c.ID()]
	route, pinned := m.routes[cluster][object]
	switch before := route.percent; {
	case !pinned || order.ReadOnly && !traffic.Return:
	case traffic.Release && ready:
		m.released(cluster, object, order)
	default:
		if route.percent = traffic.Percent; route.percent != before {
			route.changedAt = m.tick
		}
		route.passed = route.percent == allTraffic && !traffic.Pin
		m.routes[cluster][object] = route
	}
	percent, split := m.share(cluster, object)
	switch {
	case !split:
		return ObservedTraffic{}
	case route.changedAt == m.tick:
		return ObservedTraffic{Split: true, Percent: -1}
	}
	return ObservedTraffic{Split: true, Percent: percent}
}

// released ends a pin. Outside a rollback, a Service that lacked traffic first gets all of it, so that checkShares sees that.
func (m *stageModel) released(cluster, object string, order Order) {
	route := m.routes[cluster][object]
	hasSteps := slices.ContainsFunc(m.last.decision.steps, func(s *stepRollout) bool { return len(s.Traffic.Percents) > 0 })
	if _, split := m.share(cluster, object); split && route.percent < allTraffic && hasSteps && !order.RollingBack {
		m.routes[cluster][object] = liveRoute{stable: route.stable, percent: allTraffic, changedAt: m.tick}
		return
	}
	delete(m.routes[cluster], object)
}

// measure does what the runner does in one tick.
func (m *stageModel) measure(cluster string, order Order) {
	results, byStep := map[string]CheckResult{}, map[string][]CheckOrder{}
	for _, check := range order.Checks {
		step, _, _ := strings.Cut(check.ID, "/")
		byStep[step] = append(byStep[step], check)
	}
	for step, checks := range byStep {
		objects, passed := m.latest().Step(step).Components, true
		for _, check := range checks {
			result, running := m.results[cluster][check.ID]
			if !running {
				result = check.Result
			}
			if !check.Failed(result) {
				result = result.With(m.measurement(cluster, objects, check.Check), m.now())
			}
			results[check.ID], passed = result, passed && check.Passed(result)
		}
		for _, object := range objects {
			if percent, _ := m.share(cluster, object); passed {
				key := cluster + m.digestOf(cluster, object)
				m.cleared[key] = max(m.cleared[key], percent)
			}
		}
	}
	m.results[cluster] = results
}

func (m *stageModel) measurement(cluster string, objects []string, check Check) Measurement {
	if m.tick < m.clusters[cluster].downUntil || check.Knative != nil && m.silent == cluster {
		return Measurement{Message: "too few requests"}
	}
	for _, object := range objects {
		from, spoiled := m.failsAt[cluster+m.digestOf(cluster, object)]
		if percent, _ := m.share(cluster, object); spoiled && percent >= from && check.Limit != "anything" && (from == 0 || check.needsUsers()) {
			return Measurement{Verdict: OutsideLimit, Value: "50% succeed"}
		}
	}
	return Measurement{Verdict: WithinLimit, Value: "100% succeed"}
}

// randomEvent sometimes makes an edit, a request, an outage or a crash. Edits are rare, because turns are long.
func (m *stageModel) randomEvent() {
	switch component := m.pick([]string{"web", "worker"}); m.IntN(200) {
	case 0, 1, 2, 3:
		m.draft.versions[component]++
		if m.lenient = false; m.oneIn(2) {
			m.spoil(m.pick(m.fleet()), component, []int{0, 10, 50, 100}[m.IntN(4)])
		}
		m.publish()
	case 4:
		m.lenient = true
		m.publish()
	case 5:
		m.draft.steps[0].clusters = m.some(m.fleet())
		m.publish()
	case 6:
		m.silent = m.pick(append(m.fleet(), "", "", ""))
	case 7, 8:
		m.clusters[m.pick(m.fleet())].downUntil = m.tick + 1 + m.IntN(12)
	case 9:
		m.request(v1alpha1.ActionPause)
	case 10, 11, 12, 13, 14, 15, 16, 17:
		m.request(v1alpha1.ActionResume)
	case 18, 19, 20, 21, 22, 23:
		m.request(v1alpha1.ActionRetry)
	case 24:
		m.request(v1alpha1.ActionRollback)
	case 25, 26, 27, 28:
		m.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPromote, Full: m.oneIn(4)})
	case 29, 30:
		m.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionBypass, Reason: "a hotfix"})
	case 31, 32, 33, 34, 35, 36:
		m.crash()
	case 37, 38, 39:
		m.request(v1alpha1.ActionPrune)
	}
	if m.oneIn(3) {
		m.sendRandomRequest()
	}
}

// pinned returns the names of a cluster's pinned Services.
func (m *stageModel) pinned(cluster string) []string {
	return slices.Sorted(maps.Keys(m.routes[cluster]))
}
