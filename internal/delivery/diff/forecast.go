package diff

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// The controller calls the functions in this file, with the key of an Application's Secrets. Its
// reports go into a status, so they mask the values of those Secrets wherever they appear.

// Forecast compares what the clusters' inventories have with what they would get.
func Forecast(changes map[string]rollout.Change, key []byte) (Report, error) {
	before, after := State{}, State{}
	var components []v1alpha1.InventoryComponent
	for cluster, change := range changes {
		was, errWas := recordsOf(change.Before, key)
		is, errIs := recordsOf(change.After, key)
		if err := errors.Join(errWas, errIs); err != nil {
			return Report{}, fmt.Errorf("cluster %q: %w", cluster, err)
		}
		components = append(append(components, change.Before...), change.After...)
		for _, r := range was {
			before[cluster] = append(before[cluster], r.Item)
		}
		for _, r := range is {
			after[cluster] = append(after[cluster], r.Item)
		}
	}
	return compareMasked(before, after, secretsOf(components, key)), nil
}

// Forecast compares what one cluster really has with what it would get.
func (l Live) Forecast(ctx context.Context, cluster string, change rollout.Change, key []byte) (Report, error) {
	before, after, err := l.readCluster(ctx, cluster, change.Before, change.After, key)
	if err != nil {
		return Report{}, err
	}
	return compareMasked(State{cluster: before}, State{cluster: after}, secretsOf(slices.Concat(change.Before, change.After), key)), nil
}

// secretsOf returns the secret values of the components, including those that charts have put in other kinds.
func secretsOf(components []v1alpha1.InventoryComponent, key []byte) masking.Masker {
	byDigest := map[string]masking.Masker{}
	for _, c := range components {
		if _, known := byDigest[c.Digest]; !known || c.Digest == "" {
			content, _ := delivery.Decode(c, key) // It cannot fail: the caller has just decoded the same content.
			byDigest[c.Digest] = append(byDigest[c.Digest], content.Secrets()...)
		}
	}
	return masking.Join(slices.Collect(maps.Values(byDigest))...)
}

func compareMasked(before, after State, recorded masking.Masker) Report {
	distinct := map[string]map[string]any{}
	for _, state := range []State{before, after} {
		for _, item := range slices.Concat(slices.Collect(maps.Values(state))...) {
			if IsSecret(item.Content) {
				unstructured.RemoveNestedField(item.Content, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
				distinct[Text(item.Content)] = item.Content
			}
		}
	}
	report := Compare(before, after)
	report.Mask(masking.Join(recorded, masking.MaskerOf(slices.Collect(maps.Values(distinct))...)).Mask)
	return report
}

func (r *Report) changeValues(change func(any) any) {
	for _, g := range r.Groups {
		for i, o := range g.Objects {
			g.Objects[i].Manifest = change(o.Manifest)
			for j, f := range o.Fields {
				o.Fields[j].Old, o.Fields[j].New = change(f.Old), change(f.New)
			}
		}
	}
}

// Shorten reduces a report to at most limit bytes of JSON. It removes long values first, then the last objects of
// each group, and then the last groups. It returns a note on what it removed, or an empty string.
func (r *Report) Shorten(limit int) (leftOut string) {
	const longestValue = 200
	fits := func() bool { return len(Text(r)) <= limit }
	if fits() {
		return ""
	}
	r.changeValues(func(value any) any {
		if size := len(Text(value)); size > longestValue {
			return fmt.Sprintf("(%d bytes)", size)
		}
		return value
	})
	leftOut = "long values are left out"
	for !fits() && len(r.Groups) > 0 {
		leftOut = "long values, and some of the changes, are left out"
		if !slices.ContainsFunc(r.Groups, func(g Group) bool { return len(g.Objects) > 1 }) {
			r.Groups = r.Groups[:len(r.Groups)/2]
		}
		for i, g := range r.Groups {
			r.Groups[i].Objects = g.Objects[:(len(g.Objects)+1)/2]
		}
	}
	return leftOut
}
