package delivery

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Drift is a change to an object, made behind the Application's back, that has been undone.
type Drift struct {
	Object v1alpha1.ObjectReference
	// Step is the one that deployed it.
	Step string
	// Fields are the paths that were put back. There are none if the object had been deleted.
	Fields []string
	// Managers are the clients that had set them. One that only removes a field leaves no trace.
	Managers []string
}

// String names no value, since the object may be a Secret.
func (d Drift) String() string {
	switch {
	case len(d.Fields) == 0:
		return d.Object.String() + " had been deleted, and was created again"
	case len(d.Managers) == 0:
		return fmt.Sprintf("%s: put back %s, removed by a client that left no name", d.Object, input.SomeNames(d.Fields))
	}
	return fmt.Sprintf("%s: put back %s, changed by %s", d.Object, input.SomeNames(d.Fields), strings.Join(d.Managers, " and "))
}

// repair puts back what others have changed of an applied object, and returns that as it then is.
func (o placed) repair(ctx context.Context, live *unstructured.Unstructured, how claim) (*unstructured.Unstructured, *Drift, error) {
	rules := o.planned.Rules
	paths := rules.appliedOnce(true)
	switch {
	case rules.ReadOnly || o.ApplyOnce || o.planned.Sealed != nil || slices.Contains(paths, wholeObject) || live == nil && paths != nil:
		return live, nil, nil
	case live != nil && live.GetDeletionTimestamp() != nil:
		return live, nil, nil
	case how == shares:
		shared, err := o.share(ctx, live)
		return shared, nil, err
	}
	if live == nil {
		if err := o.admit(); err != nil {
			return nil, nil, err
		}
		created, err := o.create(ctx)
		return created, &Drift{Object: o.entry.ObjectReference, Step: o.component.Step}, err
	}
	manifest, err := o.manifestOver(ctx, live, how, paths)
	if err != nil {
		return nil, nil, err
	}
	// The server writes some values in another form, and adds to some lists. Only it can
	// tell that from drift, and it is asked once for each state of the object.
	state := func(object *unstructured.Unstructured) string {
		return digest([]any{o.entry.Digest, withoutBookkeeping(object)})
	}
	if contains(withoutBookkeeping(live), withoutBookkeeping(manifest)) || o.memory.isSettled(o.entry.ObjectReference, state(live)) {
		return live, nil, nil
	}
	if err := o.admit(); err != nil {
		return nil, nil, err
	}
	repaired, err := o.write(ctx, manifest, live)
	if err != nil {
		return nil, nil, err
	}
	o.memory.settle(o.entry.ObjectReference, state(repaired))
	if fields := changedFields("", withoutBookkeeping(live), withoutBookkeeping(repaired)); len(fields) > 0 {
		return repaired, &Drift{o.entry.ObjectReference, o.component.Step, fields, overruled(live, repaired)}, nil
	}
	return repaired, nil, nil
}

// withoutBookkeeping returns a copy of an object without what the server and its controllers keep in it.
func withoutBookkeeping(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	delete(fields, "status")
	if metadata, ok := fields["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, name := range []string{"resourceVersion", "generation", "managedFields", "uid", "creationTimestamp"} {
			delete(metadata, name)
		}
		fields["metadata"] = metadata
	}
	return (&unstructured.Unstructured{Object: fields}).DeepCopy().Object
}

// contains reports whether a live value has all of a wanted one. Maps may have more keys.
func contains(live, wanted any) bool {
	switch w := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		has, _ := live.(map[string]any)
		for key, value := range w {
			if !contains(has[key], value) {
				return false
			}
		}
		return true
	case []any:
		has, _ := live.([]any)
		return slices.EqualFunc(has, w, contains)
	}
	// Servers leave out what is empty.
	return live == wanted || live == nil && (wanted == "" || wanted == false)
}

// changedFields returns the paths at which two values differ.
func changedFields(path string, before, after any) []string {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	var paths []string
	wasMap, _ := before.(map[string]any)
	isMap, _ := after.(map[string]any)
	wasList, _ := before.([]any)
	isList, _ := after.([]any)
	switch {
	case isMap != nil:
		keys := slices.Concat(slices.Collect(maps.Keys(wasMap)), slices.Collect(maps.Keys(isMap)))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			paths = append(paths, changedFields(strings.TrimPrefix(path+"."+key, "."), wasMap[key], isMap[key])...)
		}
	case len(isList) > 0 && len(isList) == len(wasList):
		for i := range isList {
			paths = append(paths, changedFields(fmt.Sprintf("%s[%d]", path, i), wasList[i], isList[i])...)
		}
	default:
		paths = []string{path}
	}
	return paths
}

// overruled names the managers that have lost fields to a repair.
func overruled(before, after *unstructured.Unstructured) []string {
	var names []string
	for _, was := range before.GetManagedFields() {
		kept := slices.ContainsFunc(after.GetManagedFields(), func(is metav1.ManagedFieldsEntry) bool {
			return is.Manager == was.Manager && reflect.DeepEqual(is.FieldsV1, was.FieldsV1)
		})
		if !kept && was.Manager != FieldManager && was.Subresource != "status" && !slices.Contains(names, was.Manager) {
			names = append(names, was.Manager)
		}
	}
	return names
}
