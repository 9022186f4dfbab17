package override

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// reservedPrefix starts the labels and annotations by which KubeVela tracks and routes objects.
const reservedPrefix = "app.oam.dev/"

var metadataMaps = []string{"labels", "annotations"}

func isReserved(key string) bool { return strings.HasPrefix(key, reservedPrefix) }

func reservedError(key string) error {
	return fmt.Errorf("%s belongs to KubeVela, and overrides cannot change it; leave the %s* keys as they are", key, reservedPrefix)
}

// metadataMap returns an object's labels or annotations. The result is not a copy.
func metadataMap(object map[string]any, name string) map[string]any {
	found, _, _ := unstructured.NestedFieldNoCopy(object, "metadata", name)
	values, _ := found.(map[string]any)
	return values
}

// sharesMetadataMaps reports whether an edit has left the labels and annotations untouched, so that they need no check.
func sharesMetadataMaps(before, after map[string]any) bool {
	return !slices.ContainsFunc(metadataMaps, func(name string) bool {
		found, _, _ := unstructured.NestedFieldNoCopy(after, "metadata", name)
		values, isMap := found.(map[string]any)
		return found != nil && !isMap || reflect.ValueOf(values).UnsafePointer() != reflect.ValueOf(metadataMap(before, name)).UnsafePointer()
	})
}

// checkReserved refuses a change to KubeVela's own labels and annotations.
func checkReserved(rendered, changed map[string]any) error {
	for _, name := range metadataMaps {
		before, after := metadataMap(rendered, name), metadataMap(changed, name)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if was, _ := before[key].(string); isReserved(key) && after[key] != was {
				return reservedError(key)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(after)) {
			if _, had := before[key]; isReserved(key) && !had {
				return reservedError(key)
			}
		}
	}
	return nil
}

// checkMetadata refuses a change that makes labels or annotations invalid. If even one value is not a string,
// KubeVela silently drops them all.
func checkMetadata(before, after map[string]any) error {
	for _, name := range metadataMaps {
		found, _, _ := unstructured.NestedFieldNoCopy(after, "metadata", name)
		if problems := input.CheckFields(found, reflect.TypeFor[map[string]string](), field.NewPath("metadata", name)); len(problems) > 0 {
			return fmt.Errorf("%s: %s", problems[0].Path, problems[0].Message)
		}
		values, old := metadataMap(after, name), metadataMap(before, name)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			value, isText := values[key].(string)
			if !isText {
				return fmt.Errorf("metadata.%s.%s is null; give it a value, or remove it", name, key)
			}
			if old[key] == value {
				continue
			}
			if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
				return fmt.Errorf("%q cannot be a key of %s; use at most 63 letters, digits, '-', '_' and '.', after an optional prefix/", key, name)
			}
			if name == "labels" && len(validation.IsValidLabelValue(value)) > 0 {
				return fmt.Errorf("%q cannot be the value of label %s; use at most 63 letters, digits, '-', '_' and '.', or make it an annotation", value, key)
			}
		}
	}
	return nil
}

// replace returns the replacement manifest. It keeps the object's apiVersion, kind, name, namespace and reserved
// metadata, unless the replacement sets them.
func replace(object, replacement map[string]any) (map[string]any, error) {
	kept := [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}
	for _, name := range metadataMaps {
		for key := range metadataMap(object, name) {
			if isReserved(key) {
				kept = append(kept, []string{"metadata", name, key})
			}
		}
	}
	for _, path := range kept {
		value, had, _ := unstructured.NestedFieldNoCopy(object, path...)
		if _, given, _ := unstructured.NestedFieldNoCopy(replacement, path...); had && !given {
			var err error
			if replacement, err = with(replacement, value, path...); err != nil {
				return nil, err
			}
		}
	}
	return replacement, nil
}

func (m *Metadata) apply(object map[string]any) (_ map[string]any, err error) {
	for name, value := range map[string]string{"name": m.Name, "namespace": m.Namespace} {
		if value == "" {
			continue
		}
		if object, err = with(object, value, "metadata", name); err != nil {
			return nil, err
		}
	}
	for name, values := range map[string]map[string]*string{"labels": m.Labels, "annotations": m.Annotations} {
		for key, value := range values {
			if value == nil {
				object = without(object, "metadata", name, key)
			} else if object, err = with(object, *value, "metadata", name, key); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}
