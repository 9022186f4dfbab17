package registration

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func in(d time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(d))) }

func TestStartTry(t *testing.T) {
	gaveUp := progress{Try: "one", StartedAt: in(-time.Hour), Stage: v1alpha1.StageAPI, Message: "503", Failed: true, FailedAttempts: 3}
	cases := map[string]struct {
		reason string
		at     progress
		try    string
		want   progress
	}{
		"First":   {"The clock starts with the first reconcile.", progress{}, "one", progress{Try: "one", StartedAt: in(0), Stage: v1alpha1.StageCredentials}},
		"SameTry": {"A restarted controller grants no more attempts.", gaveUp, "one", gaveUp},
		"NewTry":  {"A change forgets the failure.", gaveUp, "two", progress{Try: "two", StartedAt: in(0), Stage: v1alpha1.StageCredentials}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, startTry(tc.at, tc.try, now)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestMayProbe(t *testing.T) {
	cases := map[string]struct {
		reason string
		at     progress
		want   bool
	}{
		"Fresh":       {"Nothing stands in the way.", progress{}, true},
		"BackingOff":  {"Polling must not spend the attempts.", progress{NextAttemptAt: in(time.Second)}, false},
		"BackoffOver": {"The attempt is due.", progress{NextAttemptAt: in(0)}, true},
		"GaveUp":      {"A failed join waits for a change.", progress{Failed: true}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := mayProbe(tc.at, now); got != tc.want {
				t.Errorf("%s\nwant %t, got %t", tc.reason, tc.want, got)
			}
		})
	}
}

func TestPollInterval(t *testing.T) {
	cases := map[string]struct {
		reason string
		at     progress
		want   time.Duration
	}{
		"WaitingForDNS": {"A name is noticed soon after it appears.", progress{Stage: v1alpha1.StageDNS}, pollJoining},
		"BackingOff":    {"Nothing is due before the next attempt.", progress{Stage: v1alpha1.StageAPI, NextAttemptAt: in(4 * time.Second)}, 4 * time.Second},
		"Overdue":       {"An interval of zero would end the polling.", progress{Stage: v1alpha1.StageAPI, NextAttemptAt: in(0)}, pollJoining},
		"GaveUp":        {"A watch brings what would start it again.", progress{Stage: v1alpha1.StageAPI, Failed: true}, pollIdle},
		"StartingUp":    {"A step may be waiting for the checks.", progress{Stage: v1alpha1.StageJoined, StartedAt: in(-time.Minute)}, pollChecks},
		"Unhealthy":     {"A cluster that is down for long is asked less often.", progress{Stage: v1alpha1.StageJoined, StartedAt: in(-time.Hour)}, pollUnhealthy},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := &v1alpha1.ClusterRegistration{Status: v1alpha1.ClusterRegistrationStatus{AtProvider: tc.at}}
			if got := pollInterval(r, now); got != tc.want {
				t.Errorf("%s\nwant %s, got %s", tc.reason, tc.want, got)
			}
		})
	}
}

func TestRecordProblem(t *testing.T) {
	const dns, api = v1alpha1.StageDNS, v1alpha1.StageAPI
	limits := v1alpha1.ClusterRegistrationParameters{DNSTimeout: &metav1.Duration{Duration: 5 * time.Minute}, Attempts: 100}
	unknown, busy := problemAt(dns, waitForEndpoint, "no name").withFix(fixAddress), problemAt(api, retryWithBackoff, "503").withFix(fixServer)
	cases := map[string]struct {
		reason  string
		at      progress
		problem *joinProblem
		want    progress
	}{
		"NoKubeconfigYet": {
			reason: "The kubeconfig is waited for without limit.",
			at:     progress{StartedAt: in(-time.Hour)}, problem: problemAt(v1alpha1.StageCredentials, waitForever, "no key"),
			want: progress{StartedAt: in(-time.Hour), Stage: v1alpha1.StageCredentials, Message: "no key"},
		},
		"WaitingForDNS": {
			reason: "Waiting for a name spends no attempt.",
			at:     progress{StartedAt: in(-299 * time.Second)}, problem: unknown,
			want: progress{StartedAt: in(-299 * time.Second), Stage: dns, Message: "no name"},
		},
		"DNSTimeout": {
			reason: "The wait ends at dnsTimeout.",
			at:     progress{StartedAt: in(-5 * time.Minute)}, problem: unknown,
			want: progress{StartedAt: in(-5 * time.Minute), Stage: dns, Failed: true, Message: "no name after 5m0s; check the address, or raise dnsTimeout"},
		},
		"FirstAttempt": {
			reason: "A temporary error is tried again after a backoff.", problem: busy,
			want: progress{Stage: api, Message: "attempt 1 of 100: 503", FailedAttempts: 1, NextAttemptAt: in(2 * time.Second)},
		},
		"ThirdAttempt": {
			reason: "The backoff doubles.", at: progress{FailedAttempts: 2}, problem: busy,
			want: progress{Stage: api, Message: "attempt 3 of 100: 503", FailedAttempts: 3, NextAttemptAt: in(8 * time.Second)},
		},
		"LongestBackoff": {
			reason: "The backoff is capped, and does not overflow.", at: progress{FailedAttempts: 70}, problem: busy,
			want: progress{Stage: api, Message: "attempt 71 of 100: 503", FailedAttempts: 71, NextAttemptAt: in(time.Minute)},
		},
		"LastAttempt": {
			reason: "The join fails with its last attempt.", at: progress{FailedAttempts: 99, NextAttemptAt: in(0)}, problem: busy,
			want: progress{Stage: api, Message: "attempt 100 of 100: 503; check the API server, or raise attempts", FailedAttempts: 100, Failed: true},
		},
		"Permanent": {
			reason: "A problem that waiting cannot fix fails at once.", problem: problemAt(api, failAtOnce, "rejected"),
			want: progress{Stage: api, Message: "rejected", Failed: true},
		},
		"JoiningAgain": {
			reason: "A cluster that lost its Secret gets all its time and attempts again.",
			at:     progress{StartedAt: in(-time.Hour), Stage: v1alpha1.StageJoined, FailedAttempts: 99, PassedChecks: []string{"knative"}}, problem: unknown,
			want: progress{StartedAt: in(0), Stage: dns, Message: "no name"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, recordProblem(tc.at, tc.problem, limits, now)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
