package child_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/child"
)

// epoch is when the workflows of these tests start and end.
var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// withStatus returns a child at generation 2 and version new.
func withStatus(t *testing.T, status string) *v1beta1.Application {
	t.Helper()
	app := &v1beta1.Application{}
	text := "metadata: {generation: 2, annotations: {app.oam.dev/publishVersion: new}}\nstatus: {latestRevision: {name: c-v2}, " + status + "}"
	if err := yaml.UnmarshalStrict([]byte(text), app); err != nil {
		t.Fatal(err)
	}
	return app
}

func current(step, more string) string {
	return `observedGeneration: 2, workflow: {appRevision: new, startTime: "2026-01-01T00:00:00Z", steps: [{name: web, ` + step + `}], ` + more + "}, "
}

func TestObserve(t *testing.T) {
	const healthy = "services: [{name: web, healthy: true}]"
	notApplied := func(message string) child.Health {
		return child.Health{State: v1alpha1.ComponentNotApplied, Message: message}
	}
	amiss := func(message string) child.Health {
		return child.Health{State: v1alpha1.ComponentNonCompliant, Message: message}
	}
	cases := map[string]struct {
		reason, status string
		want           child.Health
	}{
		"Healthy":       {"The step ended and the service is well.", current("phase: succeeded", "") + healthy, child.Health{State: v1alpha1.ComponentCompliant}},
		"New":           {"There is no workflow yet.", "", notApplied("waiting for KubeVela")},
		"OldGeneration": {"Old health does not count.", "observedGeneration: 1, workflow: {appRevision: new}, " + healthy, notApplied("waiting for KubeVela")},
		"OldVersion":    {"Not even at the new generation.", "observedGeneration: 2, workflow: {appRevision: old}, " + healthy, notApplied("waiting for KubeVela")},
		"Unparsed":      {"KubeVela's reason is passed on.", "conditions: [{type: Parsed, status: 'False', reason: ReconcileError, message: no trait}]", notApplied("no trait")},
		"Refused":       {"A failed step beats a stale service.", current("phase: failed, message: forbidden", "") + healthy, notApplied("forbidden")},
		"Wrapped": {
			"CUE's wrapping may quote the whole component.",
			current(`phase: failed, message: "function call error for : forbidden (value: {password: x})"`, ""), notApplied("forbidden"),
		},
		"Pending":     {"It waits for another component.", current("phase: pending, message: after db", ""), notApplied("after db")},
		"StepRunning": {"Health counts once the step has seen it.", current("phase: running", "") + healthy, amiss("not healthy")},
		"Broken":      {"Health is followed after the workflow.", current("phase: succeeded", "") + "services: [{name: web, message: crash}]", amiss("crash")},
		"Trait": {
			"Traits count.", current("phase: succeeded", "") + "services: [{name: web, healthy: true, traits: [{type: gateway, message: no address}]}]",
			amiss("trait gateway: no address"),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, child.Observe(withStatus(t, tc.status), "web")); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRetriesAndNudges(t *testing.T) {
	failed := current("phase: failed", `finished: true, endTime: "2026-01-01T00:00:00Z"`) + "status: workflowFailed, "
	waiting := current("phase: running", "") + "status: runningWorkflow, "
	const woken = `conditions: [{type: WokenByFlotilla, lastTransitionTime: "2026-01-01T00:01:40Z"}]`
	type needs struct{ Retry, Nudge bool }
	cases := map[string]struct {
		reason, status string
		after          time.Duration
		want           needs
	}{
		"JustFailed": {"A retry waits a little.", failed, 9 * time.Second, needs{}},
		"Failed":     {"Then it is due.", failed, 10 * time.Second, needs{Retry: true}},
		"Scheduled":  {"It is asked for once.", failed + `workflowRestartScheduledAt: "2026-01-01T00:00:10Z"`, time.Hour, needs{}},
		"Outdated":   {"A new spec restarts by itself.", "status: workflowFailed, observedGeneration: 2, workflow: {appRevision: old, finished: true}", time.Hour, needs{}},
		"NoWorkflow": {"There is nothing to hurry.", "status: runningWorkflow, observedGeneration: 2", time.Minute, needs{}},
		"Fresh":      {"KubeVela polls often at first.", waiting, 4 * time.Second, needs{}},
		"Waiting":    {"Then it backs off.", waiting, 5 * time.Second, needs{Nudge: true}},
		"JustWoken":  {"The gap is a tenth of the wait.", waiting + woken, 110 * time.Second, needs{}},
		"WokenOnce":  {"After it another nudge is due.", waiting + woken, 112 * time.Second, needs{Nudge: true}},
		"LongWait":   {"KubeVela's own polling is as good by now.", waiting, 10 * time.Minute, needs{}},
		"Erring":     {"A nudge would spend a retry.", current("phase: failed", "") + "status: runningWorkflow", time.Minute, needs{}},
		"Running":    {"A finished child is left alone.", current("phase: succeeded", "finished: true") + "status: running", time.Minute, needs{}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			app, now := withStatus(t, tc.status), epoch.Add(tc.after)
			if diff := cmp.Diff(tc.want, needs{child.NeedsRetry(app, now), child.NeedsNudge(app, now)}); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
