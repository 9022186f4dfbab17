package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// windowsOf returns the windows w0, w1 and so on, from the fields of their specs. The default set is prod.
func windowsOf(t *testing.T, specs ...string) []v1alpha1.DeploymentWindow {
	t.Helper()
	windows := make([]v1alpha1.DeploymentWindow, len(specs))
	for i, spec := range specs {
		windows[i].Name, windows[i].Spec.ClusterSets = fmt.Sprintf("w%d", i), []string{"prod"}
		if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &windows[i].Spec); err != nil {
			t.Fatal(err)
		}
	}
	return windows
}

func utcMinute(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestWindowsOpenAndClose(t *testing.T) {
	const office = `allow: [{schedule: "0 9 * * mon-fri", duration: 8h}]`
	berlin := func(list, schedule, duration string) []string {
		return []string{fmt.Sprintf("%s: [{schedule: %q, duration: %s, timeZone: Europe/Berlin}]", list, schedule, duration)}
	}
	// 2030-01-07 is a Monday. Berlin's clocks change at 01:00 UTC on 2030-03-31 and 2030-10-27.
	for name, c := range map[string]struct {
		windows   []string
		now, want string
	}{
		"NoWindow":            {nil, "2030-01-07 12:00", "open"},
		"StartIsIncluded":     {[]string{office}, "2030-01-07 09:00", "open until 2030-01-07 17:00"},
		"EndIsExcluded":       {[]string{office}, "2030-01-11 17:00", "closed until 2030-01-14 09:00"},
		"OverMidnight":        {[]string{`allow: [{schedule: "0 22 * * sun", duration: 4h}]`}, "2030-01-07 01:00", "open until 2030-01-07 02:00"},
		"DenyWins":            {[]string{office + `, deny: [{schedule: "0 12 * * *", duration: 1h}]`}, "2030-01-07 12:30", "closed until 2030-01-07 13:00"},
		"AdjacentAllows":      {[]string{`allow: [{schedule: "0 9 * * *", duration: 1h}, {schedule: "0 10 * * *", duration: 1h}]`}, "2030-01-07 09:30", "open until 2030-01-07 11:00"},
		"OverlappingStarts":   {[]string{`deny: [{schedule: "0 9-11 * * *", duration: 90m}]`}, "2030-01-07 09:00", "closed until 2030-01-07 12:30"},
		"AllWindowsMustAllow": {[]string{office, `allow: [{schedule: "0 16 * * *", duration: 4h}]`}, "2030-01-07 12:00", "closed until 2030-01-07 16:00"},
		"LastDayIsIncluded":   {[]string{`deny: [{from: 2030-01-07, to: 2030-01-07, timeZone: Asia/Tokyo}]`}, "2030-01-06 15:00", "closed until 2030-01-07 15:00"},
		"FreezeAhead":         {[]string{`deny: [{from: "2030-06-01T18:30"}]`}, "2030-01-07 12:00", "open until 2030-06-01 18:30"},
		"FreezeOver":          {[]string{`deny: [{to: 2030-01-06}]`}, "2030-01-07 00:00", "open"},
		"FreezeWithoutEnd":    {[]string{`deny: [{from: 2030-01-01}]`}, "2030-01-07 12:00", "closed"},
		"FreezesThenWeekend":  {[]string{office, `deny: [{to: 2030-01-09}, {from: 2030-01-10, to: 2030-01-11}]`}, "2030-01-07 12:00", "closed until 2030-01-14 09:00"},
		"EveryMinuteForMonths": {
			[]string{`allow: [{schedule: "*/2 * * * *", duration: 1m}], deny: [{schedule: "* * * 1-6 *", duration: 1m}]`}, "2030-01-07 12:00", "closed until 2030-07-01 00:00",
		},
		"LeapDay":             {[]string{`allow: [{schedule: "0 0 29 2 *", duration: 1h}]`}, "2028-03-01 00:00", "closed until 2032-02-29 00:00"},
		"LastDayOfALeapYear":  {berlin("allow", "0 9 2 1 *", "1h"), "2040-12-31 12:00", "closed until 2041-01-02 08:00"},
		"NeverOpens":          {[]string{office + `, deny: [{schedule: "0 8 * * *", duration: 10h}]`}, "2030-01-07 12:00", "closed"},
		"IntoSummerTime":      {berlin("allow", "0 9 * * *", "8h"), "2030-03-30 16:00", "closed until 2030-03-31 07:00"},
		"OutOfSummerTime":     {berlin("allow", "0 9 * * *", "8h"), "2030-10-26 15:00", "closed until 2030-10-27 08:00"},
		"StartIsSkipped":      {berlin("deny", "30 2 * * *", "2h"), "2030-03-31 00:00", "open until 2030-03-31 01:00"},
		"SkippedStartsEnd":    {berlin("deny", "30 2 * * *", "2h"), "2030-03-31 01:00", "closed until 2030-03-31 02:30"},
		"WholePeriodSkipped":  {berlin("allow", "15 2 * * *", "30m"), "2030-03-31 00:00", "closed until 2030-04-01 00:15"},
		"StartIsRepeated":     {berlin("deny", "15 2 * * *", "30m"), "2030-10-27 00:45", "open until 2030-10-27 01:15"},
		"LongDayLeavesNoGap":  {berlin("deny", "0 0 * * sat,sun", "24h"), "2030-10-26 12:00", "closed until 2030-10-27 23:00"},
		"FreezeEndIsSkipped":  {[]string{`deny: [{to: "2030-03-31T02:30", timeZone: Europe/Berlin}]`}, "2030-03-30 12:00", "closed until 2030-03-31 01:00"},
		"FreezeStartRepeated": {[]string{`deny: [{from: "2030-10-27T02:30", timeZone: Europe/Berlin}]`}, "2030-10-26 12:00", "open until 2030-10-27 00:30"},
	} {
		t.Run(name, func(t *testing.T) {
			window := NewWindows(windowsOf(t, c.windows...), utcMinute(t, c.now)).For([]string{"prod"})
			got := "open"
			if window.Closed != "" {
				got = "closed"
			}
			if !window.ChangesAt.IsZero() {
				got += " until " + window.ChangesAt.Format("2006-01-02 15:04")
			}
			if got != c.want {
				t.Errorf("at %s the cluster is %s, want %s: %s", c.now, got, c.want, window.Closed)
			}
		})
	}
}

func TestAClosedWindowSaysWhy(t *testing.T) {
	windows := NewWindows(windowsOf(t,
		`clusterSets: [prod, staging], allow: [{schedule: "0 9 * * *", duration: 8h}]`,
		`clusterSets: [eu], description: stocktaking, deny: [{to: 2030-01-08}]`,
		`clusterSets: [old], deny: [{from: 2030-01-01}]`,
		`clusterSets: [typo], deny: [{to: 2020-01-01, timeZone: Berlin}]`,
	), utcMinute(t, "2030-01-07 08:00"))
	for sets, want := range map[string]string{
		"":             "",
		"dev":          "",
		"dev prod":     "DeploymentWindow w0 allows deployments only at other times; the next window opens at 2030-01-07T09:00:00Z",
		"prod staging": "DeploymentWindow w0 allows deployments only at other times; the next window opens at 2030-01-07T09:00:00Z",
		"prod eu":      "DeploymentWindow w1 (stocktaking) denies deployments now; the next window opens at 2030-01-09T09:00:00Z",
		"old":          "DeploymentWindow w2 denies deployments now; no later opening was found, so ask an administrator to check the cluster's windows",
		"typo prod": "DeploymentWindow w3 is closed until an administrator corrects it: spec.deny[0].timeZone: " +
			"the time zone is unknown; use an IANA name, such as Europe/Berlin or UTC",
	} {
		if got := windows.For(strings.Fields(sets)).Closed; got != want {
			t.Errorf("a member of %q is told\n%q, want\n%q", sets, got, want)
		}
	}
}

func TestAWindowSearchThatReachesItsLimitIsRepeatedLater(t *testing.T) {
	windows := windowsOf(t, `allow: [{schedule: "*/2 * * * *", duration: 1m}, {from: 2030-01-12}], deny: [{schedule: "*/2 * * * *", duration: 1m}]`)
	now, opens := utcMinute(t, "2030-01-07 00:00"), utcMinute(t, "2030-01-12 00:01")
	first := NewWindows(windows, now).For([]string{"prod"})
	if !strings.Contains(first.Closed, "no later opening was found") || !first.ChangesAt.After(now) || !first.ChangesAt.Before(opens) {
		t.Fatalf("want a time to search again before %s, got %+v", opens, first)
	}
	if second := NewWindows(windows, first.ChangesAt).For([]string{"prod"}); !second.ChangesAt.Equal(opens) {
		t.Errorf("want the second search to find %s, got %+v", opens, second)
	}
}

func TestClustersWithTheSameWindowsShareOneSearch(t *testing.T) {
	windows := NewWindows(windowsOf(t, `clusterSets: [prod, eu], deny: [{from: 2030-01-01}]`), utcMinute(t, "2030-01-07 00:00"))
	for i := range 500 {
		windows.For([]string{"prod", "eu", fmt.Sprint("site-", i)})
		windows.For([]string{"eu", "prod"})
	}
	if len(windows.results) != 1 {
		t.Errorf("there were %d searches, want 1", len(windows.results))
	}
}

func TestInvalidWindowsAreExplained(t *testing.T) {
	for period, want := range map[string][2]string{
		``:                                      {"spec", "has no period"},
		`{}`:                                    {"spec.deny[0]", "set either"},
		`{schedule: "@daily", to: 2030-01-01}`:  {"spec.deny[0]", "set either"},
		`{schedule: "@daily"}`:                  {"spec.deny[0].duration", "from 1m"},
		`{schedule: "@daily", duration: 0m}`:    {"spec.deny[0].duration", "from 1m"},
		`{schedule: "@daily", duration: 8785h}`: {"spec.deny[0].duration", "to 8784h"},
		`{schedule: "0 0 9 * * *", duration: 1h}`:    {"spec.deny[0].schedule", "use five fields"},
		`{schedule: "0 24 * * *", duration: 1h}`:     {"spec.deny[0].schedule", "above maximum (23)"},
		`{schedule: "0 0 30 2 *", duration: 1h}`:     {"spec.deny[0].schedule", "never starts"},
		`{schedule: ", 0 * * *", duration: 1h}`:      {"spec.deny[0].schedule", "never starts"},
		`{schedule: "@every 1h", duration: 1h}`:      {"spec.deny[0].schedule", "no fixed start"},
		`{schedule: "TZ=UTC", duration: 1h}`:         {"spec.deny[0].schedule", "move that to timeZone"},
		`{to: 2030-01-01, timeZone: Local}`:          {"spec.deny[0].timeZone", "IANA"},
		`{from: "2030-02-30", to: 2030-01-01}`:       {"spec.deny[0].from", "no such date"},
		`{from: 2030-01-01, to: "2030-01-02T25:00"}`: {"spec.deny[0].to", "no such date"},
		`{from: 2030-01-02, to: 2030-01-01}`:         {"spec.deny[0].to", "make to later"},
	} {
		problems := ValidateWindow(&windowsOf(t, "deny: ["+period+"]")[0])
		if len(problems) != 1 || problems[0].Field != want[0] || !strings.Contains(problems[0].Detail, want[1]) {
			t.Errorf("%s has the problems %v, want one at %s that says %q", period, problems, want[0], want[1])
		}
	}
}
