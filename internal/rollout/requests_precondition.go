package rollout

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A precondition is checked in the decision that applies its request, and one write stores the effect together
// with the next Record.Sequence. So nothing can come between the check and the effect.

// meets reports whether the rollouts are still as the author of a request saw them. It returns true for nil.
func (d *decision) meets(p *v1alpha1.Precondition) bool {
	return p == nil || p.ApplicationUID == d.Record.Parent && p.Sequence == d.Record.Sequence
}

func (d *decision) refuseOutdated(r Request) answer {
	switch {
	case r.Precondition.ApplicationUID != d.Record.Parent:
		return outdated("the request is for an earlier Application with the same name")
	case r.Revision != "" && r.Revision != d.Latest.Name:
		return outdated("the request is for revision " + r.Revision + ", but the latest is " + d.Latest.Name)
	}
	return outdated("another request, a rollback or a failed restart came first")
}

func outdated(why string) answer {
	a := refuse("%s; review the rollout, and ask again", why)
	a.Outdated = true
	return a
}

// allowsWait reports whether a promotion with a precondition may end a turn's current wait.
func allowsWait(p *v1alpha1.Precondition, turn Turn) bool {
	return p == nil || p.WaitsStartedBy == nil || !waitStart(turn).After(p.WaitsStartedBy.Time)
}

// waitStart returns when a turn's current wait began, as precisely as the API stores it.
func waitStart(turn Turn) metav1.MicroTime {
	return metav1.NewMicroTime(turn.HealthySince.Truncate(time.Microsecond))
}

// setbacks are the events that change what a request means, though no user has caused them.
type setbacks struct{ rolledBack, restartFailed bool }

func (r Record) setbacks() setbacks {
	return setbacks{rolledBack: r.hasRollback(), restartFailed: r.Run.Restart.failed()}
}
