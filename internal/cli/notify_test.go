package cli

import (
	"encoding/json"
	"net/http"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const targetsPath = "/apis/flotilla.oam.dev/v1alpha1/notificationtargets"

// A targetHub serves the NotificationTarget releases, whose status has the result of an earlier test.
type targetHub struct {
	// control plays the controller, from the second read on. It returns what the hub answers.
	control func(target *v1alpha1.NotificationTarget) any

	mutex  sync.Mutex
	target v1alpha1.NotificationTarget
	reads  int
}

func (h *targetHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case r.URL.Query().Has("watch"):
		reply(w, map[string]any{"type": "ADDED", "object": metadata("releases", nil)})
	case r.URL.Path != targetsPath+"/releases":
		http.NotFound(w, r)
	case r.Method == http.MethodPatch:
		h.target.Status.LastTest = &v1alpha1.NotificationTest{Request: "earlier", Delivered: true}
		_ = json.NewDecoder(r.Body).Decode(&h.target)
		reply(w, h.target)
	default:
		if h.reads++; h.reads == 1 {
			reply(w, h.target)
			return
		}
		reply(w, h.control(&h.target))
	}
}

func TestNotifyTest(t *testing.T) {
	t.Parallel()
	type target = v1alpha1.NotificationTarget
	answer := func(kind v1alpha1.NotificationTargetType, problem string) func(*target) any {
		return func(t *target) any {
			t.Spec.Type = kind
			t.Status.LastTest = &v1alpha1.NotificationTest{Request: t.Annotations[v1alpha1.AnnotationTestRequest], Delivered: problem == "", Message: problem}
			return t
		}
	}
	cases := map[string]struct {
		reason, flags string
		control       func(*target) any
		want          result
	}{
		"Delivered": {"It says so.", "", answer(v1alpha1.TargetSlack, ""), result{0, "releases accepted the test message\n", ""}},
		"Teams":     {"Accepted does not mean posted.", "", answer(v1alpha1.TargetTeams, ""), result{0, "see the workflow's run history", ""}},
		"Failed": {
			"The earlier success is not taken for this test's result.", "", answer(v1alpha1.TargetSlack, "status 404"),
			result{1, "", "the test message to releases was not delivered: status 404\n"},
		},
		"ControllerDown": {
			"The user must know that it may still be sent.", "--timeout 3s", func(t *target) any { return t },
			result{1, "", "the controller did not answer within 3s; check it with flotilla doctor. It will send"},
		},
		"HubDown": {
			"The controller is not blamed for the hub.", "--timeout 5s", func(*target) any { return apierrors.NewServiceUnavailable("it is down") },
			result{1, "", "not known: it is down"},
		},
		"Replaced": {
			"No result will come.", "", func(t *target) any { t.Annotations[v1alpha1.AnnotationTestRequest] = "later"; return t },
			result{1, "", "replaced the request"},
		},
		"Deleted": {
			"Nor here.", "", func(*target) any {
				return apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("notificationtargets").GroupResource(), "releases")
			},
			result{1, "", "was deleted"},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runAgainst(t, &targetHub{control: c.control}, "notify test HUB releases "+c.flags).check(t, c.reason, c.want)
		})
	}
}

func TestNotifyTestBeforeItAsks(t *testing.T) {
	t.Parallel()
	staticHub{targetsPath: "items: [{metadata: {name: releases}}, {metadata: {name: audit}}]"}.runCases(t, map[string]staticCase{
		"Missing": {reason: "A wrong name fails at once.", line: "notify test HUB release", want: result{1, "", `there is no NotificationTarget "release"`}},
		"Forbidden": {
			reason: "The error names the role.", line: "notify test HUB releases",
			changes: staticHub{targetsPath + "/releases": forbidden}, want: result{1, "", "ClusterRole flotilla-fleet-administrator"},
		},
		"NoName":     {reason: "It is a usage error.", line: "notify test HUB", want: result{2, "", "give the name of one NotificationTarget"}},
		"Completion": {reason: "The shell offers the targets.", line: "__complete notify test HUB r", want: result{0, "releases\n:4", ""}},
	})
}
