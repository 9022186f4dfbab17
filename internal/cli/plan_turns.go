package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// plannedTurns is what the clusters of a step with checks or traffic steps do in their turns.
type plannedTurns struct {
	Name    string          `json:"name"`
	Traffic *plannedTraffic `json:"traffic,omitempty"`
	Checks  []plannedCheck  `json:"checks,omitempty"`

	clusters int
}

type plannedTraffic struct {
	// Steps end with 100.
	Steps    []int    `json:"steps"`
	Interval span     `json:"interval"`
	Clusters []string `json:"clusters"`
}

type plannedCheck struct {
	checkSettings
	Clusters []string `json:"clusters"`
}

// checkSettings is what clusters must have in common to share a plannedCheck.
type checkSettings struct {
	Name         string `json:"name"`
	Type         string `json:"type"`
	Subject      string `json:"subject"`
	Limit        string `json:"limit"`
	Interval     span   `json:"interval"`
	Count        int    `json:"count"`
	FailureLimit int    `json:"failureLimit"`
}

// A span is a duration that is printed as people write it, such as 2m for 2m0s.
type span time.Duration

func (s span) String() string {
	text := time.Duration(s).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func (s span) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// summarizeTurns groups the turns of a step, which are keyed by cluster.
func summarizeTurns(step string, turns map[string]plan.Turn) plannedTurns {
	summary := plannedTurns{Name: step, clusters: len(turns)}
	index := map[checkSettings]int{}
	for _, cluster := range slices.Sorted(maps.Keys(turns)) {
		if traffic := turns[cluster].Traffic; len(traffic.Percents) > 0 {
			if summary.Traffic == nil {
				summary.Traffic = &plannedTraffic{Steps: append(slices.Clone(traffic.Percents), 100), Interval: span(traffic.Interval)}
			}
			summary.Traffic.Clusters = append(summary.Traffic.Clusters, cluster)
		}
		for _, check := range turns[cluster].Checks {
			settings := settingsOf(check)
			if _, known := index[settings]; !known {
				index[settings], summary.Checks = len(summary.Checks), append(summary.Checks, plannedCheck{checkSettings: settings})
			}
			shared := &summary.Checks[index[settings]]
			shared.Clusters = append(shared.Clusters, cluster)
		}
	}
	// The forms that a check has on different clusters go next to each other.
	position := map[string]int{}
	for i, check := range slices.Backward(summary.Checks) {
		position[check.Name] = i
	}
	slices.SortStableFunc(summary.Checks, func(a, b plannedCheck) int { return position[a.Name] - position[b.Name] })
	return summary
}

func settingsOf(c rollout.Check) checkSettings {
	s := checkSettings{Name: c.Name, Limit: c.Limit, Interval: span(c.Interval), Count: c.Count, FailureLimit: c.FailureLimit}
	switch {
	case c.HTTP != nil:
		s.Type, s.Subject = "http", "GET "+c.HTTP.Path+" from "+describeCheckTarget(c.HTTP.Target)
	case c.Knative != nil:
		s.Type, s.Subject = "knative", fmt.Sprintf("%d or more requests to %s", c.Knative.MinRequests, describeCheckTarget(c.Knative.Target))
	case c.Prometheus != nil:
		if s.Type, s.Subject = "prometheus", c.Prometheus.Query; c.Prometheus.Source != "" {
			s.Subject += " from " + c.Prometheus.Source
		}
	case c.Job != nil:
		if s.Type, s.Subject = "job", c.Job.Image; c.Job.Target != nil {
			s.Subject += " with the URL of " + describeCheckTarget(*c.Job.Target)
		}
	}
	return s
}

func describeCheckTarget(t rollout.CheckTarget) string {
	if t.Knative {
		return t.Namespace + "/" + t.Name
	}
	return fmt.Sprintf("%s/%s:%d", t.Namespace, t.Name, t.Port)
}

func describeTurns(p *page, step plannedTurns) {
	only := func(clusters []string) string {
		if len(clusters) == step.clusters {
			return ""
		}
		return ", only on " + input.AbbreviateList(clusters)
	}
	if traffic := step.Traffic; traffic != nil {
		var percents []string
		for _, percent := range traffic.Steps[:len(traffic.Steps)-1] {
			percents = append(percents, fmt.Sprintf("%d%%", percent))
		}
		p.line(plain, "")
		p.line(bold, "Traffic in step %s:", step.Name)
		p.line(plain, "   %s, then 100%%, with at least %s at each step%s", strings.Join(percents, ", "), traffic.Interval, only(traffic.Clusters))
	}
	if len(step.Checks) > 0 {
		p.line(plain, "")
		p.line(bold, "Checks in step %s:", step.Name)
	}
	for _, c := range step.Checks {
		p.line(plain, "   %s (%s): %s%s", c.Name, c.Type, strings.Join(strings.Fields(c.Subject), " "), only(c.Clusters))
		p.line(plain, "     limit: %s; measured every %s, %d must pass and %d may fail", c.Limit, c.Interval, c.Count, c.FailureLimit)
	}
}

func describeLeastTime(p *page, result plannedWaves) {
	p.line(plain, "")
	p.line(bold, "The rollout takes at least %s.", result.LeastTime)
	p.line(plain, "That leaves out the time to start pods, and waits for approvals and deployment windows.")
	if slices.ContainsFunc(result.Steps, func(s plannedTurns) bool { return s.Traffic != nil }) {
		p.line(plain, "A cluster skips its traffic steps if it has no older Knative revision, as on a first install.")
	}
}
