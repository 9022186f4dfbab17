package rollout

import (
	"time"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Input is everything that the decisions about one Application depend on.
type Input struct {
	Now         time.Time
	Application Application
	// Latest is the Application's latest revision. It is nil while the Application is being deleted.
	Latest *Revision
	// LastGood is the revision that Record.LastGood returns, with only the steps that ran. It may be nil if
	// the latest revision has completed and there is no request.
	LastGood *Revision
	// Targets has the kept revisions that rollback requests name, by ID, with only the steps that ran.
	Targets map[string]*Revision
	Record  Record
	// Clusters has at least the clusters that are selected or have an inventory, by name.
	Clusters map[string]Cluster
}

// Application is the state of the Application, and the requests that users have made about it.
type Application struct {
	Name       string
	Generation int64
	// Deleting is true if the Application is being deleted. Orphaning is true if its workloads should then stay.
	Deleting, Orphaning bool
	// EditPending is true if the Application was edited and KubeVela has not made a revision of the edit yet.
	EditPending bool
	// ParseError is why KubeVela failed to make a revision, if it did.
	ParseError string
	// GarbageCollect is the Application's garbage-collect policy.
	GarbageCollect velav1alpha1.GarbageCollectPolicySpec
	Workflow       Workflow
	// Requests has the requests whose status has no answer yet, oldest first.
	Requests []Request
}

// Workflow is the state of the latest revision's workflow.
type Workflow struct {
	Finished, Succeeded bool
	// Steps has the steps that KubeVela has reached, by name.
	Steps map[string]WorkflowStep
}

// A WorkflowStep is the state of one step of the workflow.
type WorkflowStep struct {
	// ID changes when the step runs again.
	ID    string
	Phase StepPhase
	// FailedByAction is true if the step's own action failed it, and false if it timed out or was terminated.
	FailedByAction bool
}

// A StepPhase is the phase of a workflow step, as KubeVela reports it.
type StepPhase string

// The phases that affect a rollout.
const (
	StepRunning    StepPhase = "running"
	StepSuspending StepPhase = "suspending"
	StepSucceeded  StepPhase = "succeeded"
	StepFailed     StepPhase = "failed"
	StepSkipped    StepPhase = "skipped"
)

// A Request is the UID and spec of a RolloutRequest.
type Request struct {
	UID types.UID
	v1alpha1.RolloutRequestSpec
}
