package v1alpha1

// The conditions of a ClusterSetRollout. All three have the same reason and message.
const (
	// ConditionReady is true while every selected cluster is complete, except for
	// the failures that maxFailures allows.
	ConditionReady = "Ready"
	// ConditionStalled is true while the rollout cannot finish unless someone intervenes.
	ConditionStalled = "Stalled"
	// ConditionRolledBack is true once the fleet is back at an earlier revision.
	// It is absent until a rollback begins.
	ConditionRolledBack = "RolledBack"
)

// Reasons that are used both for a ClusterSetRollout's conditions and for its clusters.
const (
	ReasonPending          = "Pending"
	ReasonDisabled         = "Disabled"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonOutsideWindow    = "OutsideWindow"
	ReasonPaused           = "Paused"
	ReasonClusterPaused    = "ClusterPaused"
	ReasonProgressing      = "Progressing"
	ReasonHealthy          = "Healthy"
	ReasonInvalidPlan      = "InvalidPlan"
	ReasonPreflightFailed  = "PreflightFailed"
	ReasonSkipped          = "Skipped"
	ReasonRollingBack      = "RollingBack"
	ReasonRolledBack       = "RolledBack"
	ReasonRollbackFailed   = "RollbackFailed"
	ReasonTrafficReturned  = "TrafficReturned"
	ReasonRestarting       = "Restarting"
	ReasonRestartFailed    = "RestartFailed"
)

// Reasons that are used only for conditions.
const (
	ReasonFailuresTolerated = "FailuresTolerated"
	ReasonClustersFailed    = "ClustersFailed"
	ReasonTimedOut          = "TimedOut"
	ReasonRecordLost        = "RecordLost"
	ReasonDeleting          = "Deleting"
)

// Reasons that are used only for clusters.
const (
	ReasonSoaking          = "Soaking"
	ReasonChecking         = "Checking"
	ReasonCheckFailed      = "CheckFailed"
	ReasonShiftingTraffic  = "ShiftingTraffic"
	ReasonHalted           = "Halted"
	ReasonApplyFailed      = "ApplyFailed"
	ReasonUnhealthy        = "Unhealthy"
	ReasonUnreachable      = "Unreachable"
	ReasonDeadlineExceeded = "DeadlineExceeded"
	ReasonPruning          = "Pruning"
	ReasonDeparted         = "Departed"
	ReasonAsleep           = "Asleep"
	ReasonWaking           = "Waking"
)

// The reasons of a ClusterRegistration's condition CredentialsExpiring.
const (
	ReasonNoKnownExpiry = "NoKnownExpiry"
	ReasonNotDue        = "NotDue"
	ReasonExpiresSoon   = "ExpiresSoon"
	ReasonExpired       = "Expired"
)

// ReasonDriftRepaired is the reason of the Event that reports that Flotilla reverted a change which was
// made directly on a cluster.
const ReasonDriftRepaired = "DriftRepaired"

// ReasonTrafficShifted is the reason of the Event that reports a new share of requests for a new Knative revision.
const ReasonTrafficShifted = "TrafficShifted"
