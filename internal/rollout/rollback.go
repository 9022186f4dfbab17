package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const noLastGood = "there is no earlier revision that completed to roll back to"

// rollBackIfDue starts an automatic rollback if a step that asks for one has halted, or if its dry run was
// refused after earlier steps had changed clusters.
func (d *decision) rollBackIfDue() {
	for _, s := range d.steps {
		refusedLate := len(d.Record.Run.Refused[s.Name]) > 0 && len(d.Record.Touched) > 0 && len(d.Record.Run.Steps) > 0
		if s.RollbackOnFailure && d.LastGood != nil && (s.Halt != "" || refusedLate) {
			d.Record.Run.Rollback = new(s.failure())
			for _, s := range d.steps {
				*s = stepRollout{decision: d, Step: s.Step, revision: s.revision}
			}
			return
		}
	}
}

// rollbackProgress lists the touched clusters that are not back at the last good revision.
type rollbackProgress struct{ pending, failed []string }

func (p rollbackProgress) done() bool { return len(p.pending)+len(p.failed) == 0 }

func (d *decision) rollbackProgress() rollbackProgress {
	var p rollbackProgress
	for _, cluster := range slices.Sorted(maps.Keys(d.Record.Touched)) {
		c, served := d.lastGoodRollout.observed[cluster]
		switch phase := d.lastGoodRollout.Turns[cluster].Phase; {
		case !served && (d.Clusters[cluster].Inventory.Empty() || d.Clusters[cluster].Membership != Registered):
		case phase == TurnRunning || served && phase == "" && !c.HasContent:
			p.pending = append(p.pending, cluster)
		case phase == TurnFailed || len(d.notRestored(cluster)) > 0 || d.isWithheld(cluster):
			p.failed = append(p.failed, cluster)
		}
	}
	return p
}

// notRestored returns the components that a rollback leaves at a later revision, because the last good
// revision did not deploy them to that cluster.
func (d *decision) notRestored(cluster string) []v1alpha1.InventoryComponent {
	ch := d.lastGoodRollout.changes[cluster]
	return d.Clusters[cluster].componentsWhere(func(existing v1alpha1.InventoryComponent) bool {
		return !hasID(ch.put, existing.ID()) && !hasID(ch.drop, existing.ID()) &&
			(existing.Revision == d.Latest.Name || !existing.Departed && d.followsLastGood(existing.Revision))
	})
}

func (d *decision) notRestoredMessage(left []v1alpha1.InventoryComponent) string {
	return fmt.Sprintf("%s did not deploy %s here, so the rollback leaves that unchanged", d.LastGood.Name, strings.Join(namesOf(left), ", "))
}

// rollbackInProgress reports whether a turn at the last good revision is running. It reads the record,
// because requests are answered before any turn is decided.
func (d *decision) rollbackInProgress() bool {
	return anyValue(d.Record.Run.LastGood, inFlight)
}

// failure returns why the step has stopped and will not continue by itself. It is empty if the step has not.
func (s *stepRollout) failure() Rollback {
	switch refused := s.Record.Run.Refused[s.Name]; {
	case len(refused) > 0:
		return Rollback{Cause: refusalMessage(refused), Failures: refused}
	case s.Halt != "":
		clusters := s.clusterStatuses(nil)
		failure := Rollback{
			Cause:    Truncate(haltMessage(s.Halt, s.Schedule, clusters), maxConditionMessage/2),
			Failures: map[string]string{},
		}
		for _, c := range clusters {
			if c.State == v1alpha1.ClusterFailed {
				addFailure(failure.Failures, c.Name, c.Message)
			}
		}
		return failure
	case !s.started() && s.workflowStep().Phase != "" && !s.skipped() && s.invalidReason() != "":
		return Rollback{Cause: s.invalidReason()}
	}
	return Rollback{}
}

// addFailure records a cluster's failure. To limit the size of the record, only the first failures keep their messages.
func addFailure(failures map[string]string, cluster, message string) {
	const maxMessages = 20
	failures[cluster] = ""
	if len(failures) <= maxMessages {
		failures[cluster] = Truncate(message, maxClusterMessage)
	}
}
