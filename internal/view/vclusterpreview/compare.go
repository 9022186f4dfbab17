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
	// Deleted takes all of its data along.
	Deleted Action = "deleted"
	// Detached leaves it running, as deletionPolicy Orphan asks.
	Detached Action = "detached"
	Created  Action = "created"
	Changed  Action = "changed"
)

// Actions lists the gravest first.
var Actions = []Action{Deleted, Detached, Created, Changed}

// A Change is what an edit would do to one vCluster.
type Change struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Fields are those of its VClusterEnvironment that would change, or be set.
	Fields []diff.Field `json:"fields,omitempty"`
	// Effects say what people would notice.
	Effects []string `json:"effects,omitempty"`
}

// A Side is an Application before or after an edit, with its VClusterEnvironments.
type Side struct {
	Application  *v1beta1.Application
	Environments []*unstructured.Unstructured
	// unapplied are those that no step creates. An earlier revision may have.
	unapplied []*unstructured.Unstructured
}

// SideOf returns what an Application asks for.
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

// Compare returns the changes that an edit would make, the gravest first.
func Compare(before, after Side) []Change {
	var changes []Change
	for _, old := range slices.Concat(before.Environments, before.unapplied) {
		name := old.GetName()
		if how := admission.HowDropped(before.Application, after.Application, name); how != "" {
			changes = append(changes, removal(old, how))
		} else if now := after.find(name); now != nil && before.find(name) != nil {
			if fields := compareSpecs(old, now); len(fields) > 0 {
				changes = append(changes, Change{Name: name, Action: Changed, Fields: fields, Effects: effects(old, now)})
			}
		}
	}
	for _, now := range after.Environments {
		if before.find(now.GetName()) == nil {
			changes = append(changes, Change{Name: now.GetName(), Action: Created, Fields: compareSpecs(&unstructured.Unstructured{}, now)})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(Actions, a.Action), slices.Index(Actions, b.Action)), cmp.Compare(a.Name, b.Name))
	})
	return changes
}

func removal(old *unstructured.Unstructured, how string) Change {
	if read(old, spec{}).DeletionPolicy == "Orphan" {
		return Change{Name: old.GetName(), Action: Detached, Effects: []string{"it leaves the fleet, and keeps running with its data: " + how}}
	}
	return Change{Name: old.GetName(), Action: Deleted, Effects: []string{"its workloads and all of its data are lost: " + how}}
}

func compareSpecs(old, now *unstructured.Unstructured) []diff.Field {
	stateOf := func(environment *unstructured.Unstructured) diff.State {
		written, _ := environment.Object["spec"].(map[string]any)
		written = maps.Clone(written)
		delete(written, "crossplane") // Crossplane keeps its own records there.
		return diff.State{"": {{Content: map[string]any{"spec": written}}}}
	}
	groups := diff.Compare(stateOf(old), stateOf(now)).Groups
	if len(groups) == 0 {
		return nil
	}
	return groups[0].Objects[0].Fields
}

func effects(old, now *unstructured.Unstructured) []string {
	defaults := spec{Expose: "ClusterIP"}
	was, is := read(old, defaults), read(now, defaults)
	all := slices.Concat(publishingEffects(accessOf(old), accessOf(now)), isolationEffects(accessOf(old), accessOf(now)))
	add := func(holds bool, format string, args ...any) {
		if holds {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	add(was.ClusterSet != is.ClusterSet || !maps.Equal(was.Labels, is.Labels), "Applications that select clusters by set or label may start or stop deploying to it")
	add(was.Expose != is.Expose || was.Host != is.Host || accessOf(old).Spec.Port != accessOf(now).Spec.Port, "it restarts, and its API server moves to another address")

	installed, _, _ := unstructured.NestedString(old.Object, "status", "version")
	installed = cmp.Or(installed, was.Version)
	back := goesBack(installed, is.Version)
	add(back, "it stays as it is, and its step fails: vCluster cannot take its data back from %s to %s", installed, is.Version)
	add(!back && is.Version != "" && is.Version != installed, "it restarts, with version %s in place of the one that it has", is.Version)

	for _, name := range slices.Sorted(maps.Keys(is.AddOns)) {
		add(is.AddOns[name].off() && !was.AddOns[name].off(), "add-on %s is uninstalled, if it is installed", name)
	}
	for _, name := range slices.Sorted(maps.Keys(was.AddOns)) {
		_, named := is.AddOns[name]
		add(!named && !was.AddOns[name].off(), "add-on %s is uninstalled, unless it is on by default or comes with another", name)
	}
	return all
}

// goesBack reports whether a version is of an earlier minor release than the installed one.
func goesBack(installed, wanted string) bool {
	from, errFrom := version.ParseGeneric(installed)
	to, errTo := version.ParseGeneric(wanted)
	return errFrom == nil && errTo == nil && to.WithPatch(0).LessThan(from.WithPatch(0))
}
