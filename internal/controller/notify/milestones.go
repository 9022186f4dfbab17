package notify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// maxApprovals is as many as the milestones that a status lists.
const maxApprovals = 30

// takeMilestones returns a message for each new milestone of an Application. A milestone that still needs an
// approval is news to a target that has not had it, however old it is.
func (o *outbox) takeMilestones(s selection, app application) []notification.Message {
	var messages []notification.Message
	before := o.Cursors[app.String()]
	after := before
	for _, m := range app.milestones() {
		at := m.Time.UTC()
		isNew := at.After(before.Milestone) || len(m.Unapproved) > 0 && !slices.ContainsFunc(before.Approvals, at.Equal)
		after.Milestone = later(after.Milestone, at)
		if isNew && s.hasEvent(m.Event) && s.hasApplication(app) {
			messages = append(messages, milestoneMessage(app, m))
			if m.Event == v1alpha1.EventAwaitingApproval {
				after.Approvals = append(after.Approvals, at)
			}
		}
	}
	after.Approvals = after.Approvals[max(0, len(after.Approvals)-maxApprovals):]
	o.Cursors[app.String()] = after
	return messages
}

// milestones returns the Application's milestones, oldest first. Its rollouts may differ for a moment, because
// they are written one after another.
func (a application) milestones() []v1alpha1.Milestone {
	var all []v1alpha1.Milestone
	for _, status := range a.statuses {
		all = append(all, status.Milestones...)
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.Milestone) int { return a.Time.Compare(b.Time.Time) })
	return slices.CompactFunc(all, func(a, b v1alpha1.Milestone) bool { return a.Time.Equal(&b.Time) })
}

func milestoneMessage(app application, m v1alpha1.Milestone) notification.Message {
	message := notification.Message{
		ID:    notification.NewID(string(app.uid), strconv.FormatInt(m.Time.UnixMicro(), 10)),
		Event: m.Event, Time: m.Time.UTC(), Subject: app.subject(m.Revision),
		Cause: m.Message, Command: app.command("status"),
		Clusters: m.Clusters, ClusterCount: int(m.ClusterCount),
	}
	var happened string
	switch m.Event {
	case v1alpha1.EventStarted:
		happened = fmt.Sprintf("%s has started to roll out to %s", m.Revision, countClusters(message.ClusterCount))
		message.Cause = "it is the latest revision, and has passed its dry run"
		message.Command += " --watch"
	case v1alpha1.EventAwaitingApproval:
		happened, message.Cause, message.Command = describeApproval(app, m)
	case v1alpha1.EventSucceeded:
		happened = fmt.Sprintf("%s has been rolled out to %s", m.Revision, countClusters(message.ClusterCount))
		if m.Message == "" {
			message.Cause = "every cluster became healthy, and passed its checks"
		}
	case v1alpha1.EventRolledBack:
		happened = fmt.Sprintf("%s has been rolled back to %s", m.Revision, m.RolledBackTo)
		message.Cause += fmt.Sprintf("\nthe Application's spec is still that of %s; change it, or try it again with %s", m.Revision, app.request(v1alpha1.ActionRetry, m.Revision))
	case v1alpha1.EventFailed:
		happened = describeFailure(m)
	}
	message.Summary = app.String() + ": " + happened
	return message
}

func describeApproval(app application, m v1alpha1.Milestone) (happened, cause, command string) {
	waiter := m.Revision
	if m.Action == v1alpha1.ActionRestart {
		waiter = "the restart"
	}
	if len(m.Unapproved) == 0 {
		return fmt.Sprintf("%s was waiting for the approval of %s", waiter, input.AbbreviateList(m.Sets)),
			m.Message + "\nthe approval is no longer needed", app.command("status")
	}
	var commands []string
	for _, set := range m.Unapproved[:min(len(m.Unapproved), maxLines)] {
		commands = append(commands, app.request(v1alpha1.ActionApprove, m.Revision)+" --set "+set)
	}
	if len(m.Unapproved) > len(commands) {
		commands = append(commands, app.command("status"))
	}
	return fmt.Sprintf("%s is waiting for the approval of %s", waiter, input.AbbreviateList(m.Unapproved)), m.Message, strings.Join(commands, " && ")
}

func describeFailure(m v1alpha1.Milestone) string {
	switch {
	case m.Action == v1alpha1.ActionRestart:
		return "the restart has failed"
	case m.Action == v1alpha1.ActionRollback:
		return fmt.Sprintf("the rollback from %s to %s has failed on %s", m.Revision, m.RolledBackTo, countClusters(int(m.ClusterCount)))
	case m.RolledBackTo != "":
		return fmt.Sprintf("%s has failed, and a rollback to %s has begun", m.Revision, m.RolledBackTo)
	}
	return m.Revision + " has failed"
}
