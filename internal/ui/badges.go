package ui

import (
	"cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// A badge shows a state by an icon, a word and a colour, so that it never depends on the colour.
type badge struct {
	State, Label string
	// Tone is a class in the style sheet. Icon is a symbol in icons.html.
	Tone, Icon string
}

var toneIcons = map[string]string{"good": "check", "busy": "progress", "attention": "warning", "bad": "cross", "neutral": "pending"}

// healthIcons are for the states that have a more telling icon than their tone's.
var healthIcons = map[view.Health]string{
	view.HealthRolledBack:       "undo",
	view.HealthRollingBack:      "undo",
	view.HealthUnreachable:      "offline",
	view.HealthAwaitingApproval: "flag",
	view.HealthPaused:           "pause",
	view.HealthExpiring:         "clock",
	view.HealthExpiresSoon:      "clock",
	view.HealthDrifted:          "drift",
	view.HealthAsleep:           "moon",
	view.HealthWaiting:          "pending",
}

func healthBadge(h view.Health) badge {
	tone := string(h.Tone())
	return badge{string(h), h.Label(), tone, cmp.Or(healthIcons[h], toneIcons[tone])}
}

// looksLike returns a badge with its own words, and the icon and colour of a health.
func looksLike(h view.Health, state, label string) badge {
	b := healthBadge(h)
	b.State, b.Label = state, label
	return b
}

func checkBadge(s v1alpha1.CheckState) badge {
	like := map[v1alpha1.CheckState]view.Health{
		v1alpha1.CheckRunning: view.HealthProgressing, v1alpha1.CheckPassed: view.HealthHealthy, v1alpha1.CheckFailed: view.HealthFailed,
	}
	return looksLike(cmp.Or(like[s], view.HealthWaiting), string(s), string(s))
}

func outcomeBadge(o v1alpha1.Outcome) badge {
	like, label := view.HealthWaiting, string(o)
	switch o {
	case v1alpha1.OutcomeInProgress:
		like, label = view.HealthProgressing, "In progress"
	case v1alpha1.OutcomeCompleted:
		like = view.HealthHealthy
	case v1alpha1.OutcomeFailed:
		like = view.HealthFailed
	case v1alpha1.OutcomeRolledBack:
		like, label = view.HealthRolledBack, "Rolled back"
	}
	return looksLike(like, string(o), label)
}
