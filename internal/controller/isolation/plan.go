package isolation

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

type verb string

const verbCreate, verbUpdate, verbDelete verb = "create", "update", "delete"

// A write is one change to a namespace's policies. The writes of a plan must be made in order, so that traffic
// which is allowed both before and after the plan is never interrupted.
type write struct {
	verb   verb
	policy policy
}

// planIsolation returns the writes that isolate a namespace. wasIsolated is true if the namespace has been
// isolated before, even if its policies have been deleted since.
func planIsolation(isolation v1alpha1.Isolation, h hubInfo, existing []policy, wasIsolated bool) (writes []write, problems []string) {
	own, others := partition(existing, isOwn)
	synced, _ := partition(others, isSynced)
	wanted, problems := wantedPolicies(isolation, h, synced)

	var transition []policy
	if !wasIsolated && find(own, baseName) == nil {
		_, inEffect := partition(others, isInactive)
		transition = transitionPolicies(inEffect)
	}
	writes = createOrRestore(slices.Concat(transition, wanted), existing)
	for _, p := range synced {
		if !isInactive(p) && find(wanted, p.Name) == nil {
			writes = append(writes, write{verbUpdate, deactivated(p)})
		}
	}
	return append(writes, deleteUnwanted(own, transition, wanted)...), problems
}

// planRemoval returns the writes that end a namespace's isolation. It activates the synced policies again. It must
// not delete them, because vCluster would then delete the originals too.
func planRemoval(existing []policy) []write {
	own, others := partition(existing, isOwn)
	var transition []policy
	if len(own) > 0 {
		transition = transitionPolicies(others)
	}
	writes := createOrRestore(transition, existing)
	for _, p := range others {
		if isSynced(p) && isInactive(p) {
			writes = append(writes, write{verbUpdate, activated(p)})
		}
	}
	return append(writes, deleteUnwanted(own, transition, nil)...)
}

// createOrRestore returns the writes that create the missing policies and restore the edited ones.
func createOrRestore(wanted, existing []policy) (writes []write) {
	for _, want := range wanted {
		got := find(existing, want.Name)
		if got == nil {
			writes = append(writes, write{verbCreate, want})
			continue
		}
		// Labels and annotations that others add are left alone.
		restored := got.DeepCopy()
		restored.Spec, restored.Labels, restored.Annotations = want.Spec, labels.Merge(got.Labels, want.Labels), labels.Merge(got.Annotations, want.Annotations)
		delete(restored.Labels, v1alpha1.LabelSyncedBy)
		if !equality.Semantic.DeepEqual(got, restored) {
			writes = append(writes, write{verbUpdate, *restored})
		}
	}
	return writes
}

// deleteUnwanted returns the deletions of the controller's policies that are no longer wanted. Transition policies
// are deleted last, because they keep traffic flowing until then.
func deleteUnwanted(own, transition, wanted []policy) (writes []write) {
	unwanted, _ := partition(own, func(p policy) bool { return find(wanted, p.Name) == nil && find(transition, p.Name) == nil })
	leftOver, outdated := partition(unwanted, func(p policy) bool { return p.Labels[labelRole] == roleTransition })
	for _, p := range slices.Concat(outdated, leftOver, transition) {
		writes = append(writes, write{verbDelete, p})
	}
	return writes
}

func find(policies []policy, name string) *policy {
	for i := range policies {
		if policies[i].Name == name {
			return &policies[i]
		}
	}
	return nil
}

func partition[T any](items []T, test func(T) bool) (passed, failed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}
