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
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Drift is a change that another client made to an object, and that delivery has reverted.
type Drift struct {
	Object v1alpha1.ObjectReference
	// Step is the step that deployed the object.
	Step string
	// Fields are the paths that were restored. It is empty if the object had been deleted.
	Fields []string
	// Managers are the field managers that had set those fields. A client that only removes a field is not recorded.
	Managers []string
}

// String describes the drift without any values, because the object may be a Secret.
func (d Drift) String() string {
	switch {
	case len(d.Fields) == 0:
		return d.Object.String() + " had been deleted, and was created again"
	case len(d.Managers) == 0:
		return fmt.Sprintf("%s: put back %s, removed by an unknown client", d.Object, input.AbbreviateList(d.Fields))
	}
	return fmt.Sprintf("%s: put back %s, changed by %s", d.Object, input.AbbreviateList(d.Fields), strings.Join(d.Managers, " and "))
}

// repair reverts the changes that other clients have made to an applied object, and returns the resulting object.
func (o objectClient) repair(ctx context.Context, live *unstructured.Unstructured, how ownership) (*unstructured.Unstructured, *Drift, error) {
	rules := o.planned.Rules
	paths := rules.appliedOnce(true)
	switch {
	case rules.ReadOnly || o.ApplyOnce || o.planned.Sealed != nil || slices.Contains(paths, wholeObject) || live == nil && paths != nil:
		return live, nil, nil
	case live != nil && (live.GetDeletionTimestamp() != nil || traffic.HasTwinTemplate(live)):
		return live, nil, nil
	case how == shares:
		shared, err := o.share(ctx, live)
		return shared, nil, err
	}
	if live == nil {
		if err := o.admit(); err != nil {
			return nil, nil, err
		}
		if _, err := o.asDryRun().create(ctx); err != nil {
			return nil, nil, err
		}
		drift := Drift{Object: o.entry.ObjectReference, Step: o.component.Step}
		o.BeforeRepair(ctx, drift)
		created, err := o.create(ctx)
		return created, &drift, err
	}
	manifest, err := o.manifestOver(ctx, live, how, paths)
	if err != nil {
		return nil, nil, err
	}
	// The server normalizes some values and adds items to some lists. Only a dry run can tell that
	// from drift, so make one for each state of the object, and cache the result.
	state := func(object *unstructured.Unstructured) string {
		return digest([]any{o.entry.Digest, withoutServerFields(object)})
	}
	if contains(withoutServerFields(live), withoutServerFields(manifest)) || o.cache.isInSync(o.entry.ObjectReference, state(live)) {
		return live, nil, nil
	}
	if err := o.admit(); err != nil {
		return nil, nil, err
	}
	drift, err := o.findDrift(ctx, manifest, live)
	if err != nil {
		return nil, nil, err
	}
	if drift != nil {
		o.BeforeRepair(ctx, *drift)
		if live, err = o.write(ctx, manifest, live); err != nil {
			return nil, nil, err
		}
	}
	o.cache.markInSync(o.entry.ObjectReference, state(live))
	return live, drift, nil
}

func (o objectClient) asDryRun() objectClient {
	o.dryRun = []string{metav1.DryRunAll}
	return o
}

// findDrift returns what writing a manifest would put back, or nil if it would change nothing.
func (o objectClient) findDrift(ctx context.Context, manifest, live *unstructured.Unstructured) (*Drift, error) {
	// The dry run of a write leaves the strategy as it is.
	switched, err := o.asDryRun().patchStrategy(ctx, manifest, live)
	if err != nil {
		return nil, err
	}
	written, err := o.asDryRun().write(ctx, manifest, live)
	if err != nil {
		return nil, err
	}
	var fields, managers []string
	for _, result := range []*unstructured.Unstructured{switched, written} {
		fields = append(fields, changedFields("", withoutServerFields(live), withoutServerFields(result))...)
		managers = append(managers, overwrittenManagers(live, result)...)
	}
	if len(fields) == 0 {
		return nil, nil
	}
	return &Drift{o.entry.ObjectReference, o.component.Step, sets.List(sets.New(fields...)), sets.List(sets.New(managers...))}, nil
}

// withoutServerFields returns a copy of an object without its status and the metadata that the API server maintains.
func withoutServerFields(object *unstructured.Unstructured) map[string]any {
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

// contains reports whether a live value includes everything in a wanted value. Live maps may have extra keys.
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
	// The API server omits empty values.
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

// overwrittenManagers returns the field managers that lost fields in a repair.
func overwrittenManagers(before, after *unstructured.Unstructured) []string {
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
