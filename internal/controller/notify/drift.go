package notify

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// maxDriftGap is the limit of one Application's pace. Another controller may change its objects again and again.
const maxDriftGap = time.Hour

// maxStatusLag is how much older than a taken repair another may be, and still be news. An Application's rollouts are
// written one after another, so a stopped controller or a conflict can delay one of them.
const maxStatusLag = time.Minute

// A drift has the repairs of an Application that have not been taken, newest first.
type drift struct {
	app     application
	repairs []v1alpha1.DriftRecord
}

// takeDrift returns a message for each Application with new repairs, or one message if there are many.
func (o *outbox) takeDrift(s selection, applications []application, now time.Time) []notification.Message {
	var due []drift
	for _, app := range applications {
		c := o.Cursors[app.String()]
		repairs := c.newRepairs(app)
		selected := s.hasEvent(v1alpha1.EventDriftRepaired) && s.hasApplication(app)
		// A deleted Application has no more to group, and its tombstone does not wait.
		waits := app.tombstone == "" && (!o.DriftPace.allows(now) || !c.DriftPace.allows(now))
		if len(repairs) == 0 || selected && waits {
			continue
		}
		if selected {
			due, c.DriftPace = append(due, drift{app, repairs}), c.DriftPace.afterMessage(now, maxDriftGap)
		}
		o.Cursors[app.String()] = c.afterRepairs(repairs)
	}
	if len(due) == 0 {
		return nil
	}
	o.DriftPace = o.DriftPace.afterMessage(now, maxGap)
	if len(due) > maxLines {
		return []notification.Message{driftDigest(due)}
	}
	var messages []notification.Message
	for _, d := range due {
		messages = append(messages, d.message())
	}
	return messages
}

func repairKey(r v1alpha1.DriftRecord) string { return r.Cluster + "/" + r.Object }

func (c cursor) newRepairs(app application) []v1alpha1.DriftRecord {
	var repairs []v1alpha1.DriftRecord
	for _, status := range app.statuses {
		for _, r := range status.Drift {
			if at := r.RepairedAt.Time; !at.Before(c.Repair) && at.After(c.Repaired[repairKey(r)]) {
				repairs = append(repairs, r)
			}
		}
	}
	slices.SortStableFunc(repairs, func(a, b v1alpha1.DriftRecord) int { return b.RepairedAt.Compare(a.RepairedAt.Time) })
	return repairs
}

func (c cursor) afterRepairs(repairs []v1alpha1.DriftRecord) cursor {
	repaired := map[string]time.Time{}
	maps.Copy(repaired, c.Repaired)
	for _, r := range slices.Backward(repairs) {
		repaired[repairKey(r)] = r.RepairedAt.UTC()
	}
	c.Repair, c.Repaired = later(c.Repair, repairs[0].RepairedAt.Add(-maxStatusLag).UTC()), repaired
	maps.DeleteFunc(repaired, func(_ string, at time.Time) bool { return at.Before(c.Repair) })
	return c
}

func (c cursor) lastRepair() time.Time {
	last := c.Repair
	for _, at := range c.Repaired {
		last = later(last, at)
	}
	return last
}

func (d drift) message() notification.Message {
	var lines, clusters []string
	for _, r := range d.repairs {
		lines, clusters = append(lines, "cluster "+r.Cluster+": "+r.Message), append(clusters, r.Cluster)
	}
	newest := d.repairs[0]
	m := notification.Message{
		ID:    notification.NewID(string(d.app.uid), newest.RepairedAt.UTC().Format(time.RFC3339), repairKey(newest)),
		Event: v1alpha1.EventDriftRepaired, Time: newest.RepairedAt.UTC(), Subject: d.app.subject(""),
		Summary: d.app.String() + ": Flotilla has reverted changes that were made directly on a cluster",
		Cause:   firstLines(lines),
		Command: d.app.command("status"),
	}
	// A status lists only the latest repairs, so many of them do not tell how many clusters had drifted.
	if len(d.repairs) <= maxClusters {
		m.Clusters = slices.Compact(slices.Sorted(slices.Values(clusters)))
	}
	return m
}

func driftDigest(all []drift) notification.Message {
	m := notification.Message{
		Event: v1alpha1.EventDriftRepaired, Subject: notification.Subject{Kind: "Application"},
		Summary: fmt.Sprintf("Flotilla has reverted changes to %d Applications that were made directly on clusters", len(all)),
		Command: "kubectl get events --all-namespaces --field-selector reason=" + v1alpha1.ReasonDriftRepaired,
	}
	var ids, lines []string
	for _, d := range all {
		own := d.message()
		m.Time, ids = later(m.Time, own.Time), append(ids, own.ID)
		lines = append(lines, fmt.Sprintf("%s on cluster %s: %s", d.app, d.repairs[0].Cluster, d.repairs[0].Message))
	}
	m.ID, m.Cause = notification.NewID(ids...), firstLines(lines)
	return m
}
