package notify

import (
	"fmt"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// takeExpiries returns at most one message, for all credentials that are newly about to expire, or have newly
// expired. It ignores their dates, so a token that is renewed every hour is reported only once.
func (o *outbox) takeExpiries(clusters []cluster, now time.Time) []notification.Message {
	var expired, expiring, expiredLines, expiringLines []string
	reported := map[string]string{}
	for _, c := range clusters {
		last, line := o.Expiries[c.name], c.name+": "+c.expiry.message
		switch {
		case c.expiry.reason == "":
		case c.expiry.reason == last || !o.ExpiryPace.allows(now):
			reported[c.name] = last
		case c.expiry.reason == v1alpha1.ReasonExpired:
			reported[c.name], expired, expiredLines = c.expiry.reason, append(expired, c.name), append(expiredLines, line)
		default:
			reported[c.name], expiring, expiringLines = c.expiry.reason, append(expiring, c.name), append(expiringLines, line)
		}
	}
	o.Expiries = reported
	if len(expired)+len(expiring) == 0 {
		return nil
	}
	o.ExpiryPace = o.ExpiryPace.afterMessage(now, maxGap)
	return []notification.Message{aboutClusters(notification.Message{
		ID:    notification.NewID(string(o.Target), string(v1alpha1.EventCredentialsExpiring), now.Format(time.RFC3339Nano)),
		Event: v1alpha1.EventCredentialsExpiring, Time: now,
		Summary: expirySummary(expired, expiring), Cause: firstLines(slices.Concat(expiredLines, expiringLines)),
	}, slices.Concat(expired, expiring))}
}

func expirySummary(expired, expiring []string) string {
	switch {
	case len(expired) == 0:
		return "The credentials of " + nameClusters(expiring) + " expire soon"
	case len(expiring) == 0:
		return "The credentials of " + nameClusters(expired) + " have expired"
	}
	return fmt.Sprintf("The credentials of %s have expired, and those of %s expire soon", nameClusters(expired), nameClusters(expiring))
}
