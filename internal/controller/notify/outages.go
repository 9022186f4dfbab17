package notify

import (
	"fmt"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

const (
	// minOutage is how long a cluster must stay unreachable to cause a message.
	minOutage = 10 * time.Second
	// minRecovery is how long a cluster that was reported must stay reachable before its next outage is news.
	minRecovery = 15 * time.Minute
)

// An outage is a time in which a cluster is unreachable.
type outage struct {
	From time.Time `json:"from"`
	// Until is zero while the cluster is unreachable.
	Until    time.Time `json:"until,omitzero"`
	Reported bool      `json:"reported,omitempty"`
}

// updateOutages brings the outages up to date. Nothing changes for a cluster that has not been probed since
// the controller started.
func (o *outbox) updateOutages(clusters []cluster, now time.Time) {
	outages := map[string]outage{}
	for _, c := range clusters {
		out, known := o.Outages[c.name]
		switch {
		case c.reach.Down != "" && !known:
			out.From = now
		case c.reach.Down != "":
			out.Until = time.Time{}
		case !known:
			continue
		case c.reach.Up && out.Until.IsZero():
			out.Until = now
		}
		tooShort, recovered := !out.Reported && out.Until.Sub(out.From) < minOutage, out.Reported && now.Sub(out.Until) >= minRecovery
		if !c.reach.Up || !tooShort && !recovered {
			outages[c.name] = out
		}
	}
	o.Outages = outages
}

// takeOutages returns at most one message, for all outages that have not been reported.
func (o *outbox) takeOutages(clusters []cluster, now time.Time) []notification.Message {
	o.updateOutages(clusters, now)
	var down, back, lines []string
	first := now
	for _, c := range clusters {
		out, known := o.Outages[c.name]
		switch {
		case !known || out.Reported:
			continue
		case c.reach.Down != "":
			down, lines = append(down, c.name), append(lines, c.name+": "+c.reach.Down)
		case c.reach.Up: // The pace has held its message back.
			back = append(back, c.name)
		default:
			continue
		}
		if out.From.Before(first) {
			first = out.From
		}
	}
	if now.Sub(first) < minOutage || !o.OutagePace.allows(now) {
		return nil
	}
	o.OutagePace = o.OutagePace.afterMessage(now, maxGap)
	for _, name := range back {
		lines = append(lines, fmt.Sprintf("%s: unreachable from %s until %s", name, o.Outages[name].From.Format(time.RFC3339), o.Outages[name].Until.Format(time.RFC3339)))
		delete(o.Outages, name)
	}
	for _, name := range down {
		o.Outages[name] = outage{From: o.Outages[name].From, Reported: true}
	}
	return []notification.Message{aboutClusters(notification.Message{
		ID:    notification.NewID(string(o.Target), string(v1alpha1.EventClusterUnreachable), now.Format(time.RFC3339Nano)),
		Event: v1alpha1.EventClusterUnreachable, Time: first,
		Summary: outageSummary(down, back), Cause: firstLines(lines),
	}, slices.Concat(down, back))}
}

func outageSummary(down, back []string) string {
	switch {
	case len(back) == 0:
		return "Flotilla cannot reach " + nameClusters(down)
	case len(down) == 0:
		return "Flotilla could not reach " + nameClusters(back) + " for a while"
	}
	return fmt.Sprintf("Flotilla cannot reach %s, and could not reach %s for a while", nameClusters(down), nameClusters(back))
}
