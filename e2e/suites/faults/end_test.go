package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
)

// An endState is the result of an update, in a form that does not depend on the run's name.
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
	// Turns is the number of turns that the cluster has had since the old revision.
	Turns int
	// Inventory has the components that the inventory lists, and says which are pending or dropped.
	Inventory []string
}

type object struct {
	Data map[string]string
	// These two fields compare the object with the one that the old revision created.
	SameUID, Written bool
}

func (r *run) state() endState {
	r.Helper()
	app, err := r.User.Application(r.Context(), r.app.Application)
	r.Must(err)
	inventories, err := r.app.Inventories(r.Context())
	r.Must(err)
	status := r.rollout().Status

	s := endState{Phase: app.Status.Phase, Conditions: map[string]condition{}, Clusters: map[string]cluster{}, Objects: map[string]object{}}
	for _, record := range status.History {
		s.Outcomes = append(s.Outcomes, record.Outcome)
	}
	for _, c := range status.Conditions {
		s.Conditions[c.Type] = condition{c.Status, c.Reason}
	}
	for _, c := range status.AllClusters() {
		inventory := inventories[c.Name]
		r.turns.addInventory(&inventory)
		s.Clusters[c.Name] = cluster{c.State, c.Reason, strings.TrimPrefix(c.Revision, app.Name+"-"), len(r.turns.begun[c.Name]), listed(inventory.Spec)}
	}
	objects, err := proxyfleet.Objects(r.Context(), r.User, app.Name)
	r.Must(err)
	for key, now := range objects {
		old := r.oldObjects[key]
		s.Objects[key] = object{Data: now.Data, SameUID: now.UID == old.UID, Written: now.ResourceVersion != old.ResourceVersion}
	}
	return s
}

func listed(inventory v1alpha1.ClusterInventorySpec) (components []string) {
	for _, c := range inventory.Components {
		if c.Pending() {
			c.Name += " (pending)"
		}
		components = append(components, c.Name)
	}
	for _, c := range inventory.Dropped {
		components = append(components, c.Name+" (dropped)")
	}
	slices.Sort(components)
	return components
}

// awaitEnd waits for the expected state. That may come after the rollout has ended, because the workflow must still
// end and dropped objects must still be deleted.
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
