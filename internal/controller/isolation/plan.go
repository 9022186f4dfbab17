package isolation

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

type verb string

const verbCreate, verbUpdate, verbDelete verb = "create", "update", "delete"

// A write is one change to a namespace's policies. Those of a plan must be made in
// order: then traffic that is allowed both before and after is never interrupted.
type write struct {
	verb   verb
	policy policy
}

// planIsolation returns the writes that isolate a namespace. wasIsolated
// says whether it has been, even if its policies have been deleted since.
func planIsolation(isolation v1alpha1.Isolation, h hub, existing []policy, wasIsolated bool) (writes []write, problems []string) {
	own, others := partition(existing, isOwn)
	synced, _ := partition(others, isSynced)
	wanted, problems := wantedPolicies(isolation, h, synced)

	var transition []policy
	if !wasIsolated && find(own, baseName) == nil {
		_, inEffect := partition(others, isInactive)
		transition = transitionPolicies(inEffect)
	}
	writes = ensure(slices.Concat(transition, wanted), existing)
	for _, p := range synced {
		if !isInactive(p) && find(wanted, p.Name) == nil {
			writes = append(writes, write{verbUpdate, deactivated(p)})
		}
	}
	return append(writes, deleteUnwanted(own, transition, wanted)...), problems
}

// planRemoval returns the writes that end a namespace's isolation. Synced policies get their
// own effect back. They must not be deleted, as vCluster would delete the originals too.
func planRemoval(existing []policy) []write {
	own, others := partition(existing, isOwn)
	var transition []policy
	if len(own) > 0 {
		transition = transitionPolicies(others)
	}
	writes := ensure(transition, existing)
	for _, p := range others {
		if isSynced(p) && isInactive(p) {
			writes = append(writes, write{verbUpdate, activated(p)})
		}
	}
	return append(writes, deleteUnwanted(own, transition, nil)...)
}

// ensure creates the policies that are missing, and puts back those that were edited.
func ensure(wanted, existing []policy) (writes []write) {
	for _, want := range wanted {
		got := find(existing, want.Name)
		if got == nil {
			writes = append(writes, write{verbCreate, want})
			continue
		}
		// Labels and annotations that others add are left alone.
		restored := got.DeepCopy()
		restored.Spec, restored.Labels, restored.Annotations = want.Spec, merged(got.Labels, want.Labels), merged(got.Annotations, want.Annotations)
		delete(restored.Labels, labelSynced)
		if !equality.Semantic.DeepEqual(got, restored) {
			writes = append(writes, write{verbUpdate, *restored})
		}
	}
	return writes
}

// deleteUnwanted deletes the transition's policies last.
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

func partition(policies []policy, test func(policy) bool) (passed, failed []policy) {
	for _, p := range policies {
		if test(p) {
			passed = append(passed, p)
		} else {
			failed = append(failed, p)
		}
	}
	return passed, failed
}

func merged(base, over map[string]string) map[string]string {
	m := map[string]string{}
	maps.Copy(m, base)
	maps.Copy(m, over)
	return m
}
