package render

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Variants often differ only in values that their templates copy without inspecting them, such as an image, or a
// variable with the cluster's name. Such variants are rendered once, with placeholders for those values. The result is
// their outline, and filling it in gives each variant's objects. Only reading a template shows that it merely copies a
// value. So this is done only for built-in definitions, which are recognized by their text. The tests compare every
// entry of the tables with a plain rendering.

var podProperties = []string{"image", "cmd.*", "args.*", "env.*.value", "labels.*", "annotations.*"}

// copiedProperties lists, for each built-in component, the properties that it only copies. A * matches any key or
// index.
var copiedProperties = map[string][]string{
	"cron-task": podProperties, "daemon": podProperties, "statefulset": podProperties, "task": podProperties, "worker": podProperties,
	// webservice may be an alias of knative-service, which has neither cmd nor env.
	Webservice:     slices.Concat(podProperties, []string{"command.*", "environment.*"}),
	KnativeService: {"image", "command.*", "args.*", "environment.*", "labels.*", "annotations.*"},
	"k8s-objects": {
		"objects.*.data.*", "objects.*.stringData.*", "objects.*.metadata.labels.*", "objects.*.metadata.annotations.*", "objects.*.spec.replicas",
		"objects.*.spec.template.spec.containers.*.image", "objects.*.spec.template.spec.containers.*.env.*.value",
	},
}

// copiedTraitProperties lists the same for traits. It has only the traits that make no decision from a copied value.
var copiedTraitProperties = map[string][]string{
	"annotations": {"*"}, "labels": {"*"}, "env": {"env.*"}, "scaler": {"replicas"}, "sidecar": {"image", "env.*.value"},
	"affinity": nil, "cpuscaler": nil, "expose": nil, "gateway": nil, "hostalias": nil, "hpa": nil, "init-container": nil,
	"k8s-update-strategy": nil, "lifecycle": nil, "resource": nil, "service-account": nil, "storage": nil, "topologyspreadconstraints": nil,
}

// onlyCopies reports whether the two tables cover the component and all of its traits.
func (c *Component) onlyCopies() bool {
	unlisted := func(t common.ApplicationTrait) bool {
		_, listed := copiedTraitProperties[baseName(t.Type)]
		return !listed
	}
	// All variants share the health checks of the first, so those must not read a copied value.
	readsCopies := func(check HealthCheck) bool {
		copied, listed := copiedTraitProperties[check.Trait]
		return check.Parameter != nil && (!listed || len(copied) > 0)
	}
	return c.cheap && c.Opaque == "" && copiedProperties[baseName(c.Spec.Type)] != nil && !slices.ContainsFunc(c.Spec.Traits, unlisted) &&
		!slices.ContainsFunc(c.HealthChecks, readsCopies)
}

// A placeholder is the number firstPlaceholder plus the index of its value. For a string, that number follows a prefix.
// The first number is random, so that no user writes it, and small enough to be exact in a float64.
var firstPlaceholder = 1<<50 + rand.Int64N(1<<50) //nolint:gosec // It is no secret.

const placeholderPrefix = "stand-in-"

// withPlaceholders returns a spec with placeholders for the values that are only copied, and those values.
func withPlaceholders(spec common.ApplicationComponent) (common.ApplicationComponent, []any) {
	var values []any
	replace := func(raw *runtime.RawExtension, patterns []string) *runtime.RawExtension {
		if raw == nil || len(patterns) == 0 {
			return raw
		}
		properties := exactProperties(raw)
		for _, pattern := range patterns {
			extract(properties, pattern, &values)
		}
		data, _ := json.Marshal(properties) // They were decoded from JSON.
		return &runtime.RawExtension{Raw: data}
	}
	spec.Properties, spec.Traits = replace(spec.Properties, copiedProperties[baseName(spec.Type)]), slices.Clone(spec.Traits)
	for i, trait := range spec.Traits {
		spec.Traits[i].Properties = replace(trait.Properties, copiedTraitProperties[baseName(trait.Type)])
	}
	return spec, values
}

// extract replaces the values that match a pattern with placeholders, and appends them to values.
func extract(value any, pattern string, values *[]any) any {
	step, rest, _ := strings.Cut(pattern, ".")
	switch v := value.(type) {
	case map[string]any:
		if step != "*" {
			if child, found := v[step]; found && step != "" {
				v[step] = extract(child, rest, values)
			}
			break
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !strings.Contains(key, "oam.dev/") { // KubeVela reads its own labels and annotations.
				v[key] = extract(v[key], rest, values)
			}
		}
	case []any:
		for i := 0; step == "*" && i < len(v); i++ {
			v[i] = extract(v[i], rest, values)
		}
	case string:
		// knative-service orders variables by their $(REFERENCES).
		if pattern == "" && v != "" && !strings.Contains(v, "$(") {
			*values = append(*values, v)
			return placeholderPrefix + strconv.FormatInt(firstPlaceholder+int64(len(*values)-1), 10)
		}
	case int64:
		if pattern == "" && v >= 0 && v <= math.MaxInt32 {
			*values = append(*values, v)
			return firstPlaceholder + int64(len(*values)-1)
		}
	}
	return value
}

// fill returns a value with its placeholders replaced by values. It copies only the maps and lists that it changes.
func fill(value any, values []any) (_ any, changed bool) {
	var number int64
	switch v := value.(type) {
	case map[string]any:
		for key, child := range v {
			if filled, differs := fill(child, values); differs {
				if !changed {
					value, changed = maps.Clone(v), true
				}
				value.(map[string]any)[key] = filled
			}
		}
	case []any:
		for i, item := range v {
			if filled, differs := fill(item, values); differs {
				if !changed {
					value, changed = slices.Clone(v), true
				}
				value.([]any)[i] = filled
			}
		}
	case string:
		if digits, found := strings.CutPrefix(v, placeholderPrefix); found {
			number, _ = strconv.ParseInt(digits, 10, 64)
		}
	case int64:
		number = v
	}
	if number >= firstPlaceholder && number < firstPlaceholder+int64(len(values)) {
		return values[number-firstPlaceholder], true
	}
	return value, changed
}

// fillObjects fills in the placeholders of objects. Objects without a placeholder are not copied, so all variants share
// them.
func fillObjects(objects []Object, values []any) []Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if filled, changed := fill(o.Object, values); changed {
			objects[i].Unstructured = &unstructured.Unstructured{Object: filled.(map[string]any)}
		}
	}
	return objects
}

// An outline is the rendering that is shared by variants that differ only in copied values.
type outline struct {
	variants *Variants
	spec     common.ApplicationComponent
	// component has placeholders for the values. It is prepared when a second variant needs it.
	component *Component
	// first is the first variant, which is rendered in the normal way.
	first       *Variant
	firstValues []any
	// matches records whether filling in the outline gives the objects of the first variant. It does not if, for
	// example, a template uses the hash of its properties.
	matches map[viewpoint]bool
}

func (o *outline) render(ctx context.Context, v *Variant, cluster fleet.Cluster, namespace string) (_ []Object, err error) {
	if o.component == nil {
		if o.component, err = o.variants.prepare(o.spec); err != nil {
			return nil, err
		}
	}
	objects, err := o.component.Render(ctx, cluster, namespace)
	view := v.viewpointOn(cluster, namespace)
	matches, known := o.matches[view]
	if !known {
		want, wantErr := o.first.Render(ctx, cluster, namespace)
		matches = reflect.DeepEqual(err, wantErr) && reflect.DeepEqual(fillObjects(objects, o.firstValues), want)
		o.matches[view] = matches
	}
	if matches {
		return fillObjects(objects, v.values), err
	}
	own, err := o.variants.prepare(v.Spec)
	if err != nil {
		return nil, err
	}
	return own.Render(ctx, cluster, namespace)
}
