package expiry_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

var created = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

func withPolicies(t *testing.T, policies string) *v1beta1.Application {
	t.Helper()
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", CreationTimestamp: metav1.NewTime(created)}}
	if err := yaml.Unmarshal([]byte("["+policies+"]"), &app.Spec.Policies); err != nil {
		t.Fatal(err)
	}
	return app
}

// application has the policy ttl with the given properties, or no policy if they are empty.
func application(t *testing.T, properties string) *v1beta1.Application {
	t.Helper()
	if properties == "" {
		return withPolicies(t, "")
	}
	return withPolicies(t, fmt.Sprintf("{name: ttl, type: flotilla-expiry, properties: {%s}}", properties))
}

func expectText(t *testing.T, reason, got, want string) {
	t.Helper()
	if (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("%s\ngot  %q\nwant %q", reason, got, want)
	}
}

func TestBadPoliciesAreRefused(t *testing.T) {
	one := func(properties string) string {
		return "{name: ttl, type: flotilla-expiry, properties: {" + properties + "}}"
	}
	for policies, want := range map[string]string{
		"{name: ttl, type: flotilla-expiry}":         "has no time",
		one(`warnBefore: 1h`):                        "has no time",
		one(`at: "2030-02-01T00:00:00Z", after: 1h`): `both at "2030-02-01T00:00:00Z" and after "1h"`,
		one(`at: tomorrow`):                          `"tomorrow" is not an RFC 3339 time`,
		one(`at: "2030-02-01T00:00:00"`):             "(at spec.policies[0].properties.at)",
		one(`at: "2030-02-31T00:00:00Z"`):            "not an RFC 3339 time",
		one(`after: 7d`):                             `"7d" is not a positive duration`,
		one(`after: 0s`):                             `"0s" is not a positive duration`,
		one(`after: -1h`):                            `"-1h" is not a positive duration`,
		one(`after: 9999999h`):                       `"9999999h" is not a positive duration`,
		one(`after: 3600`):                           "expected a string, found the number 3600",
		one(`after: 1h, warnBefore: soon`):           "(at spec.policies[0].properties.warnBefore)",
		one(`after: 1h, warnBefor: 1m`):              `"warnBefore"`,
		one(`after: 1h`) + "," + one(`after: 2h`):    `already has the expiry policy "ttl"`,

		"{name: ttl, type: flotilla-expiry@v1, properties: {after: 1h}}": `remove the version from "flotilla-expiry@v1"`,
	} {
		policy, problems := expiry.Read(withPolicies(t, policies))
		expectText(t, policies, problems.Error(), want)
		if policy != nil {
			t.Errorf("%s: an invalid policy must delete nothing, got %+v", policies, policy)
		}
	}
}

func TestTimes(t *testing.T) {
	for properties, want := range map[string]struct{ warnAt, deadline time.Duration }{
		`after: 48h`:                      {36 * time.Hour, 2 * day},
		`after: 720h`:                     {29 * day, 30 * day},
		`after: 48h, warnBefore: 1h`:      {47 * time.Hour, 2 * day},
		`after: 1h, warnBefore: 2h`:       {-time.Hour, time.Hour},
		`after: 3500ms`:                   {3 * time.Second, 4 * time.Second},
		`at: "2030-01-01T06:00:00+02:00"`: {3 * time.Hour, 4 * time.Hour},
		`at: "2030-01-01 06:00:00+02:00"`: {3 * time.Hour, 4 * time.Hour},
	} {
		s := expiry.StatusOf(application(t, properties), created)
		if s.WarnAt.Sub(created) != want.warnAt || s.At.Sub(created) != want.deadline {
			t.Errorf("%s: got a warning after %s and the deletion after %s, want %+v", properties, s.WarnAt.Sub(created), s.At.Sub(created), want)
		}
	}
}

func TestEdits(t *testing.T) {
	const passed, future, later = `at: "2030-01-02T00:00:00Z"`, `at: "2030-03-01T00:00:00Z"`, `at: "2030-04-01T00:00:00Z"`
	for name, tc := range map[string]struct {
		reason           string
		before, after    string
		isNew, deleting  bool
		refusal, warning string
	}{
		"AfterOnAnOldApplication": {
			reason: "A duration counts from the creation, which is a month ago.",
			after:  "after: 1h", refusal: `"1h" counts from the Application's creation at 2030-01-01T00:00:00Z, and has passed`,
		},
		"AfterOnANewApplication": {reason: "A new Application's duration starts now.", isNew: true, after: "after: 1h"},
		"PassedOnANewApplication": {
			reason: "A pipeline must not bring back an Application that has expired.",
			isNew:  true, after: passed, refusal: `"2030-01-02T00:00:00Z" has passed`,
		},
		"TheZeroTime": {reason: "It is a time like any other.", after: `at: "0001-01-01T00:00:00Z"`, refusal: "has passed"},
		"Now":         {reason: "It would be due at once.", after: `at: "2030-01-31T00:00:00Z"`, refusal: "has passed"},
		"RolledBack":  {reason: "KubeVela's rollback writes an old spec.", before: future, after: passed, refusal: "deleted at once"},
		"TooShortAnExtension": {
			reason: "Its user would believe that the Application is safe.",
			before: passed, after: `at: "2030-01-03T00:00:00Z"`, refusal: "has passed",
		},
		"OverdueAndUnchanged": {reason: "An Application whose deletion is refused can be edited.", before: passed, after: "after: 24h, warnBefore: 1h"},
		"OverdueAndExtended":  {reason: "It can be extended until it is deleted.", before: passed, after: future},
		"Removed":             {reason: "Removing the policy keeps the Application.", before: passed},
		"Added":               {reason: "The user is told.", after: future, warning: "will delete the Application at 2030-03-01T00:00:00Z"},
		"Shortened":           {reason: "The user is told.", before: later, after: future, warning: "no longer at 2030-04-01T00:00:00Z"},
		"ExtendedTooLate":     {reason: "A deletion cannot be undone.", deleting: true, before: passed, after: future, refusal: expiry.TooLate},
		"RemovedTooLate":      {reason: "A deletion cannot be undone.", deleting: true, before: passed, refusal: expiry.TooLate},
		"Finalized":           {reason: "Finalizers must still be removed.", deleting: true, before: passed, after: passed},
	} {
		t.Run(name, func(t *testing.T) {
			old, now := application(t, tc.before), created.Add(30*day)
			if tc.isNew {
				old = &v1beta1.Application{}
			}
			if tc.deleting {
				old.DeletionTimestamp = &metav1.Time{Time: now}
			}
			edit := expiry.EditOf(old, application(t, tc.after), now)
			expectText(t, tc.reason, edit.Refusals().Error(), tc.refusal)
			if tc.refusal == "" {
				expectText(t, tc.reason, edit.Warning(), tc.warning)
			}
		})
	}
}

func TestStatus(t *testing.T) {
	const (
		edit   = "kubectl edit applications.core.oam.dev shop -n team"
		advice = `to keep it, set a later time in policy "ttl", or remove the policy`
		plain  = "the Application will be deleted at 2030-01-05T00:00:00Z"
	)
	type shown struct {
		State           v1alpha1.ExpiryState
		Message, Extend string
		Due             bool
	}
	refusal := expiry.StatusOf(application(t, "after: 96h"), created).Refused(errors.New("it is in use")).Message
	expired := &shown{State: v1alpha1.ExpiryExpired, Message: "the Application expired at 2030-01-05T00:00:00Z, and is being deleted"}
	for name, tc := range map[string]struct {
		age, deletedAt time.Duration
		refused        bool
		want           *shown
	}{
		"BeforeTheWarning": {age: 3*day - 1, want: &shown{v1alpha1.ExpiryScheduled, plain, edit, false}},
		"AtTheWarning":     {age: 3 * day, want: &shown{v1alpha1.ExpirySoon, plain + "; " + advice, edit, false}},
		"JustBefore":       {age: 4*day - 1, want: &shown{v1alpha1.ExpirySoon, plain + "; " + advice, edit, false}},
		"Due":              {age: 4 * day, want: &shown{v1alpha1.ExpirySoon, plain + "; " + advice, edit, true}},
		"Refused": {age: 5 * day, refused: true, want: &shown{v1alpha1.ExpiryRefused,
			"the Application expired at 2030-01-05T00:00:00Z, but cannot be deleted: it is in use. Flotilla keeps trying; " + advice, edit, true}},
		"ExtendedAfterARefusal": {age: day, refused: true, want: &shown{v1alpha1.ExpiryScheduled, plain, edit, false}},
		"Deleted":               {age: 5 * day, deletedAt: 4 * day, refused: true, want: expired},
		"DeletedByASlowClock":   {age: 4 * day, deletedAt: 4*day - time.Second, want: expired},
		"DeletedEarlierByHand":  {age: 5 * day, deletedAt: day},
	} {
		app, now := application(t, "after: 96h"), created.Add(tc.age)
		if tc.deletedAt > 0 {
			app.DeletionTimestamp = &metav1.Time{Time: created.Add(tc.deletedAt)}
		}
		if tc.refused {
			app.Status.SetConditions(condition.Condition{Type: v1alpha1.ConditionExpiring, Reason: condition.ConditionReason(v1alpha1.ExpiryRefused), Message: refusal})
		}
		var got *shown
		if s := expiry.StatusOf(app, now); s != nil {
			got = &shown{s.State, s.Message, s.Extend, s.Due(now)}
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAPreviewIsExtendedWithItsOwnCommand(t *testing.T) {
	app := application(t, "after: 48h")
	app.Labels = map[string]string{v1alpha1.LabelPreview: "pr-7"}
	expectText(t, "An edit of its Application would be undone.", expiry.StatusOf(app, created).Extend, "flotilla preview extend pr-7 -n team")
}
