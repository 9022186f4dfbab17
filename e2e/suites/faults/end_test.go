package faults

import (
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/fleet"
)

// An endState is what an update has left, in terms that do not depend on the run's name.
type endState struct {
	Phase      common.ApplicationPhase
	Outcomes   []v1alpha1.Outcome
	Conditions map[string]condition
	Clusters   map[string]cluster
	// Objects has every object on the members, so one that is left over shows.
	Objects map[string]object
}

type condition struct {
	Status metav1.ConditionStatus
	Reason string
}

type cluster struct {
	State            v1alpha1.ClusterState
	Reason, Revision string
	// NewSpecs is how many its child has been given since the old revision.
	NewSpecs int64
}

type object struct {
	Data map[string]string
	// These two compare it with the object that the old revision made.
	SameUID, Written bool
}

func (r *run) state() endState {
	r.Helper()
	parent, err := r.User.Application(r.Context(), r.app.Application)
	r.Must(err)
	generations, err := r.app.Generations(r.Context())
	r.Must(err)
	status := r.rollout().Status

	s := endState{Phase: parent.Status.Phase, Conditions: map[string]condition{}, Clusters: map[string]cluster{}, Objects: map[string]object{}}
	for _, record := range status.History {
		s.Outcomes = append(s.Outcomes, record.Outcome)
	}
	for _, c := range status.Conditions {
		s.Conditions[c.Type] = condition{c.Status, c.Reason}
	}
	for _, c := range status.AllClusters() {
		s.Clusters[c.Name] = cluster{c.State, c.Reason, strings.TrimPrefix(c.Revision, parent.Name+"-"), generations[c.Name] - r.oldGenerations[c.Name]}
	}
	objects, err := fleet.Objects(r.Context(), r.User, parent.Name)
	r.Must(err)
	for key, now := range objects {
		old := r.oldObjects[key]
		s.Objects[key] = object{Data: now.Data, SameUID: now.UID == old.UID, Written: now.ResourceVersion != old.ResourceVersion}
	}
	return s
}

// awaitEnd waits for the state that is wanted. It may come after the rollout has
// ended, for KubeVela has yet to end the workflow and to collect objects.
func (r *run) awaitEnd(wanted func(got endState) endState) endState {
	r.Helper()
	var got endState
	r.Eventually(func() error {
		got = r.state()
		if diff := cmp.Diff(wanted(got), got); diff != "" {
			return fmt.Errorf("the end state differs (-want +got):\n%s", diff)
		}
		return nil
	})
	return got
}
