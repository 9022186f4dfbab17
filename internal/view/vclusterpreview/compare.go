package vclusterpreview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
)

// An Action is what an edit would do to a vCluster.
type Action string

// The actions.
const (
	// Deleted means that the vCluster and all of its data are deleted.
	Deleted Action = "deleted"
	// Detached means that it leaves the fleet but keeps running, because its deletionPolicy is Orphan.
	Detached Action = "detached"
	Created  Action = "created"
	Changed  Action = "changed"
)

// Actions lists the actions, the most serious first.
var Actions = []Action{Deleted, Detached, Created, Changed}

// A Change is what an edit would do to one vCluster.
type Change struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Fields are those of its VClusterEnvironment that would change, or be set.
	Fields []diff.Field `json:"fields,omitempty"`
	// Effects describe what its users would notice.
	Effects []string `json:"effects,omitempty"`
}

// A Side is an Application before or after an edit, with its VClusterEnvironments.
type Side struct {
	Application  *v1beta1.Application
	Environments []*unstructured.Unstructured
	// unapplied are the environments that no step creates. An earlier revision may have created them.
	unapplied []*unstructured.Unstructured
}

// SideOf returns the Side for an Application and its rendered vClusters.
func SideOf(app *v1beta1.Application, vclusters []VCluster) Side {
	s := Side{Application: app}
	for _, v := range vclusters {
		if v.Applied {
			s.Environments = append(s.Environments, v.Environment)
		} else {
			s.unapplied = append(s.unapplied, v.Environment)
		}
	}
	return s
}

func (s Side) find(name string) *unstructured.Unstructured {
	if i := slices.IndexFunc(s.Environments, func(e *unstructured.Unstructured) bool { return e.GetName() == name }); i >= 0 {
		return s.Environments[i]
	}
	return nil
}

// Compare returns the changes that an edit would make, the most serious first.
func Compare(before, after Side) []Change {
	var changes []Change
	for _, old := range slices.Concat(before.Environments, before.unapplied) {
		name := old.GetName()
		if how := admission.DropReason(before.Application, after.Application, name); how != "" {
			changes = append(changes, removal(old, how))
		} else if updated := after.find(name); updated != nil && before.find(name) != nil {
			if fields := compareSpecs(old, updated); len(fields) > 0 {
				changes = append(changes, Change{Name: name, Action: Changed, Fields: fields, Effects: effects(old, updated)})
			}
		}
	}
	for _, updated := range after.Environments {
		if before.find(updated.GetName()) == nil {
			changes = append(changes, Change{Name: updated.GetName(), Action: Created, Fields: compareSpecs(&unstructured.Unstructured{}, updated)})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(Actions, a.Action), slices.Index(Actions, b.Action)), cmp.Compare(a.Name, b.Name))
	})
	return changes
}

func removal(old *unstructured.Unstructured, how string) Change {
	if readSpec(old, spec{}).DeletionPolicy == "Orphan" {
		return Change{Name: old.GetName(), Action: Detached, Effects: []string{"it leaves the fleet, and keeps running with its data: " + how}}
	}
	return Change{Name: old.GetName(), Action: Deleted, Effects: []string{"its workloads and all of its data are lost: " + how}}
}

func compareSpecs(old, updated *unstructured.Unstructured) []diff.Field {
	stateOf := func(environment *unstructured.Unstructured) diff.State {
		written, _ := environment.Object["spec"].(map[string]any)
		written = maps.Clone(written)
		delete(written, "crossplane") // Crossplane writes this field itself.
		return diff.State{"": {{Content: map[string]any{"spec": written}}}}
	}
	groups := diff.Compare(stateOf(old), stateOf(updated)).Groups
	if len(groups) == 0 {
		return nil
	}
	return groups[0].Objects[0].Fields
}

func effects(old, updated *unstructured.Unstructured) []string {
	defaults := spec{Expose: "ClusterIP"}
	oldSpec, newSpec := readSpec(old, defaults), readSpec(updated, defaults)
	all := slices.Concat(publishingEffects(accessOf(old), accessOf(updated)), isolationEffects(accessOf(old), accessOf(updated)))
	add := func(applies bool, format string, args ...any) {
		if applies {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	add(oldSpec.ClusterSet != newSpec.ClusterSet || !maps.Equal(oldSpec.Labels, newSpec.Labels), "Applications that select clusters by set or label may start or stop deploying to it")
	add(oldSpec.Expose != newSpec.Expose || oldSpec.Host != newSpec.Host || accessOf(old).Spec.Port != accessOf(updated).Spec.Port, "it restarts, and its API server moves to another address")

	installed, _, _ := unstructured.NestedString(old.Object, "status", "version")
	installed = cmp.Or(installed, oldSpec.Version)
	downgrade := isDowngrade(installed, newSpec.Version)
	add(downgrade, "it stays as it is, and its step fails: vCluster cannot take its data back from %s to %s", installed, newSpec.Version)
	add(!downgrade && newSpec.Version != "" && newSpec.Version != installed, "it restarts, with version %s in place of the one that it has", newSpec.Version)

	for _, name := range slices.Sorted(maps.Keys(newSpec.AddOns)) {
		add(newSpec.AddOns[name].off() && !oldSpec.AddOns[name].off(), "add-on %s is uninstalled, if it is installed", name)
	}
	for _, name := range slices.Sorted(maps.Keys(oldSpec.AddOns)) {
		_, named := newSpec.AddOns[name]
		add(!named && !oldSpec.AddOns[name].off(), "add-on %s is uninstalled, unless it is on by default or comes with another", name)
	}
	return all
}

// isDowngrade reports whether the wanted version is of an earlier minor release than the installed one.
func isDowngrade(installed, wanted string) bool {
	from, errFrom := version.ParseGeneric(installed)
	to, errTo := version.ParseGeneric(wanted)
	return errFrom == nil && errTo == nil && to.WithPatch(0).LessThan(from.WithPatch(0))
}
