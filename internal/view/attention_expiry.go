package view

import (
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

// expiryAttention returns an item while someone can still keep an Application that is about to expire, or must find out
// why it has not.
func expiryAttention(s *expiry.Status) (item Attention, needed bool) {
	if s == nil {
		return item, false
	}
	item = Attention{Why: s.Message, Next: []string{s.Extend}}
	switch s.State {
	case v1alpha1.ExpirySoon:
		item.Health = HealthExpiresSoon
	case v1alpha1.ExpiryRefused, v1alpha1.ExpiryInvalid:
		item.Health, item.Since = HealthExpiryBlocked, s.At
	}
	return item, item.Health != ""
}
