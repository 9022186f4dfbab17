package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// Health sums up an Application, a step, a wave or a cluster in one word.
type Health string

// The values of Health.
const (
	HealthFailed           Health = "failed"
	HealthRolledBack       Health = "rolledBack"
	HealthInvalid          Health = "invalid"
	HealthUnreachable      Health = "unreachable"
	HealthAwaitingApproval Health = "awaitingApproval"
	HealthPaused           Health = "paused"
	// HealthExpiresSoon and HealthExpiryBlocked are about an Application's expiry policy.
	HealthExpiresSoon   Health = "expiresSoon"
	HealthExpiryBlocked Health = "expiryBlocked"
	// HealthDegraded means that the revision has succeeded, although a part of it is not healthy.
	HealthDegraded    Health = "degraded"
	HealthExpiring    Health = "expiring"
	HealthDrifted     Health = "drifted"
	HealthRollingBack Health = "rollingBack"
	HealthDeleting    Health = "deleting"
	HealthProgressing Health = "progressing"
	// HealthWaiting is a wait that ends by itself, such as for a turn or a deployment window.
	HealthWaiting Health = "waiting"
	// HealthStale means that no status describes the Application's latest change yet.
	HealthStale   Health = "stale"
	HealthHealthy Health = "healthy"
	// HealthAsleep is for a vCluster that sleeps, or is on its way to or from sleep.
	HealthAsleep Health = "asleep"
	// HealthJoined is for a cluster of which no rollout shows whether it is reachable.
	HealthJoined   Health = "joined"
	HealthDeparted Health = "departed"
)

// Healths lists every Health, the most urgent first.
var Healths = []Health{
	HealthFailed, HealthRolledBack, HealthInvalid, HealthUnreachable, HealthExpiresSoon, HealthExpiryBlocked,
	HealthAwaitingApproval, HealthPaused, HealthDegraded, HealthExpiring,
	HealthDrifted, HealthRollingBack, HealthDeleting, HealthProgressing, HealthWaiting, HealthStale, HealthHealthy, HealthAsleep, HealthJoined, HealthDeparted,
}

// A Tone groups the values of Health that look alike.
type Tone string

// The tones.
const (
	ToneBad       Tone = "bad"
	ToneAttention Tone = "attention"
	ToneBusy      Tone = "busy"
	ToneNeutral   Tone = "neutral"
	ToneGood      Tone = "good"
)

var healthWords = map[Health]struct {
	label string
	tone  Tone
}{
	HealthFailed:           {"Failed", ToneBad},
	HealthRolledBack:       {"Rolled back", ToneBad},
	HealthInvalid:          {"Invalid", ToneBad},
	HealthUnreachable:      {"Unreachable", ToneBad},
	HealthExpiresSoon:      {"Expires soon", ToneAttention},
	HealthExpiryBlocked:    {"Cannot expire", ToneAttention},
	HealthAwaitingApproval: {"Waiting for approval", ToneAttention},
	HealthPaused:           {"Paused", ToneAttention},
	HealthDegraded:         {"Degraded", ToneAttention},
	HealthExpiring:         {"Credentials expiring", ToneAttention},
	HealthDrifted:          {"Drift repaired", ToneAttention},
	HealthRollingBack:      {"Rolling back", ToneBusy},
	HealthDeleting:         {"Deleting", ToneBusy},
	HealthProgressing:      {"In progress", ToneBusy},
	HealthWaiting:          {"Waiting", ToneNeutral},
	HealthStale:            {"Not up to date", ToneNeutral},
	HealthHealthy:          {"Healthy", ToneGood},
	HealthAsleep:           {"Asleep", ToneNeutral},
	HealthJoined:           {"Joined", ToneNeutral},
	HealthDeparted:         {"Departed", ToneNeutral},
}

// Label returns the words to show.
func (h Health) Label() string { return healthWords[h].label }

// Tone returns how good or bad the health is.
func (h Health) Tone() Tone { return healthWords[h].tone }

func (h Health) needsPerson() bool { return h.Tone() == ToneBad || h.Tone() == ToneAttention }

// compareHealth orders the more urgent first, and an empty Health last.
func compareHealth(a, b Health) int {
	switch {
	case a == b:
		return 0
	case a == "":
		return 1
	case b == "":
		return -1
	}
	return slices.Index(Healths, a) - slices.Index(Healths, b)
}

func worse(a, b Health) Health {
	if compareHealth(b, a) < 0 {
		return b
	}
	return a
}

// reasonHealth has the reasons that mean the same for a step and for a cluster, unless that has failed.
var reasonHealth = map[string]Health{
	v1alpha1.ReasonAwaitingApproval:  HealthAwaitingApproval,
	v1alpha1.ReasonPaused:            HealthPaused,
	v1alpha1.ReasonClusterPaused:     HealthPaused,
	v1alpha1.ReasonRecordLost:        HealthPaused,
	v1alpha1.ReasonFailuresTolerated: HealthDegraded,
	v1alpha1.ReasonRollingBack:       HealthRollingBack,
	v1alpha1.ReasonDeleting:          HealthDeleting,
	v1alpha1.ReasonPending:           HealthWaiting,
	v1alpha1.ReasonDisabled:          HealthWaiting,
	v1alpha1.ReasonOutsideWindow:     HealthWaiting,
	v1alpha1.ReasonHalted:            HealthWaiting,
	v1alpha1.ReasonTrafficReturned:   HealthWaiting,
	v1alpha1.ReasonHealthy:           HealthHealthy,
	v1alpha1.ReasonSkipped:           HealthHealthy,
}

// healthFor returns the health that a reason of the step, or of one of its clusters, stands for.
func (r Rollout) healthFor(reason string) Health {
	// The reason is also Paused while the workflow or an earlier step holds this one back. A resume would not end that.
	if reason == v1alpha1.ReasonPaused && r.Steering != nil && !r.Steering.Paused {
		return HealthWaiting
	}
	return cmp.Or(reasonHealth[reason], HealthProgressing)
}

// health returns the health of a step.
func (r Rollout) health() Health {
	switch reason, _ := r.ReasonAndMessage(); {
	case !r.Current:
		return HealthStale
	case reason == v1alpha1.ReasonRolledBack:
		return HealthRolledBack
	case reason == v1alpha1.ReasonInvalidPlan:
		return HealthInvalid
	case reason == v1alpha1.ReasonClustersFailed && r.onlyUnreachableFailed():
		return HealthUnreachable
	case r.is(v1alpha1.ConditionStalled):
		return HealthFailed
	default:
		return r.healthFor(reason)
	}
}

func (r Rollout) onlyUnreachableFailed() bool {
	some := false
	for c := range r.eachCluster {
		if c.State == v1alpha1.ClusterFailed {
			if some = true; c.Reason != v1alpha1.ReasonUnreachable {
				return false
			}
		}
	}
	return some
}

// clusterHealth returns the health of one of a step's clusters.
func (r Rollout) clusterHealth(c *v1alpha1.ClusterStatus) Health {
	switch {
	case !r.Current:
		return HealthStale
	case hasDeparted(*c):
		return HealthDeparted
	case c.Reason == v1alpha1.ReasonUnreachable:
		return HealthUnreachable
	case c.Reason == v1alpha1.ReasonInvalidPlan:
		return HealthInvalid
	case c.Reason == v1alpha1.ReasonRolledBack:
		return HealthRolledBack
	case c.State == v1alpha1.ClusterFailed:
		return HealthFailed
	case c.Reason == v1alpha1.ReasonAsleep || c.Reason == v1alpha1.ReasonWaking && c.State == v1alpha1.ClusterComplete:
		return HealthAsleep
	case c.State == v1alpha1.ClusterComplete && c.Reason != v1alpha1.ReasonClusterPaused:
		return HealthHealthy
	}
	return r.healthFor(c.Reason)
}

// applicationHealth returns the health of an Application, and the reason for it.
func applicationHealth(app *v1beta1.Application, status Status) (Health, string) {
	switch {
	case status.deleting:
		return HealthDeleting, status.Message
	case app.Status.ObservedGeneration == app.Generation && waitingForKubeVela(app) != "" && kubevela.ParseFailure(app) != "":
		return HealthInvalid, "KubeVela cannot make a revision of the latest change: " + kubevela.ParseFailure(app)
	case waitingForKubeVela(app) != "":
		return HealthStale, status.Message
	}
	var worst Health
	var why string
	for _, r := range status.Rollouts {
		if health := r.health(); r.Current && compareHealth(health, worst) < 0 {
			_, message := r.ReasonAndMessage()
			worst, why = health, message
			if len(status.Rollouts) > 1 {
				why = joined(fmt.Sprintf("step %q", r.Step), message)
			}
		}
	}
	switch {
	case worst.Tone() == ToneBad, worst == HealthRollingBack:
		return worst, why
	case status.State == Failed:
		return HealthFailed, status.Message
	case app.Status.Workflow.Suspend && status.State != Succeeded:
		return HealthPaused, waitingForWorkflow(app)
	case worst == HealthAwaitingApproval, worst == HealthPaused, worst == HealthProgressing:
		return worst, why
	case status.State == InProgress && !status.upToDate:
		return HealthStale, joined("Flotilla's controller has not reported on the latest change yet", status.Message)
	case status.State == InProgress && worst == HealthWaiting:
		return worst, waitingFor(status)
	case status.State == InProgress:
		return HealthProgressing, waitingFor(status)
	case worst == HealthDegraded:
		return worst, why
	case len(deploySteps(app)) == 0 && app.Status.Phase == common.ApplicationUnhealthy:
		return HealthDegraded, fmt.Sprintf("KubeVela reports that a component is not healthy; see vela status %s -n %s", app.Name, app.Namespace)
	}
	return HealthHealthy, status.Message
}
