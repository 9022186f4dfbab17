// Package rollout decides what happens next to an Application's clusters, and
// says how they stand. It touches nothing: Decide is a pure function of the
// plan, the record, what is observed of the clusters, and the time.
//
// The unit of work is the Application, not the step, because its objects
// belong to it whichever step deploys them.
package rollout

import (
	"time"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Input is everything that the decisions about one Application rest on.
type Input struct {
	Now         time.Time
	Application Application
	// Latest is the Application's latest revision. It is nil while the Application is being deleted.
	Latest *Revision
	// LastGood is the revision that Record.LastGood names, with only the steps that ran.
	// It may be nil if the latest has completed and there is no request.
	LastGood *Revision
	// Targets has the same, by ID, of the kept revisions that requests name.
	Targets map[string]*Revision
	Record  Record
	// Clusters has, by name, at least those that are selected or have an inventory.
	Clusters map[string]Cluster
}

// Application is how the Application stands, and what people ask of it.
type Application struct {
	Name       string
	Generation int64
	// Deleting says that it is being deleted, and Orphaning that its workloads are to stay.
	Deleting, Orphaning bool
	// EditPending says that KubeVela has yet to make a revision of an edit.
	EditPending bool
	// ParseError is why KubeVela cannot make one, if it has tried.
	ParseError string
	// GarbageCollect is its policy of that type.
	GarbageCollect velav1alpha1.GarbageCollectPolicySpec
	Workflow       Workflow
	// Requests are those that show no answer yet, oldest first.
	Requests []Request
}

// Workflow is how the workflow of the latest revision stands.
type Workflow struct {
	Finished, Succeeded bool
	// Steps has, by name, those that KubeVela has reached.
	Steps map[string]WorkflowStep
}

// A WorkflowStep is how one step stands.
type WorkflowStep struct {
	// ID changes when the step runs again.
	ID    string
	Phase StepPhase
	// FailedByAction says that the step failed by its own action, not by a timeout or by being terminated.
	FailedByAction bool
}

// A StepPhase is KubeVela's word for how far a step has come.
type StepPhase string

// The phases that bear on a rollout.
const (
	StepRunning    StepPhase = "running"
	StepSuspending StepPhase = "suspending"
	StepSucceeded  StepPhase = "succeeded"
	StepFailed     StepPhase = "failed"
	StepSkipped    StepPhase = "skipped"
)

// A Request is a RolloutRequest.
type Request struct {
	UID types.UID
	v1alpha1.RolloutRequestSpec
}
