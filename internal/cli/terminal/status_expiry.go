package terminal

import (
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// expiryLines says when an Application expires, and how to change that once the time is near.
func expiryLines(s *expiry.Status) []Line {
	if s == nil {
		return nil
	}
	tone := Bad
	switch s.State {
	case v1alpha1.ExpiryScheduled, v1alpha1.ExpiryExpired:
		return []Line{line(Plain, "Expiry: %s", s.Message)}
	case v1alpha1.ExpirySoon:
		tone = Waiting
	}
	return []Line{line(tone, "Expiry: %s", s.Message), line(tone, "  %s", s.Extend)}
}
