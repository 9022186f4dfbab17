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

// Variants often differ only in values that their templates copy without a look, such as an
// image or a variable with the cluster's name. Those are rendered once, with stand-ins for
// the values, and each variant's objects are that outline filled in.
//
// Nothing short of reading a template shows that it only copies a value, so this is for built-in
// definitions, which are known by their text. The tests hold every entry against a plain rendering.

var podProperties = []string{"image", "cmd.*", "args.*", "env.*.value", "labels.*", "annotations.*"}

// copiedProperties has the built-in components, each with the properties that it only copies. A star is any key or index.
var copiedProperties = map[string][]string{
	"cron-task": podProperties, "daemon": podProperties, "statefulset": podProperties, "task": podProperties, "worker": podProperties,
	// It may stand for knative-service, which has no cmd and no env.
	Webservice:     slices.Concat(podProperties, []string{"command.*", "environment.*"}),
	KnativeService: {"image", "command.*", "args.*", "environment.*", "labels.*", "annotations.*"},
	"k8s-objects": {
		"objects.*.data.*", "objects.*.stringData.*", "objects.*.metadata.labels.*", "objects.*.metadata.annotations.*", "objects.*.spec.replicas",
		"objects.*.spec.template.spec.containers.*.image", "objects.*.spec.template.spec.containers.*.env.*.value",
	},
}

// copiedTraitProperties has the same for traits, and only those that decide nothing by any copied value.
var copiedTraitProperties = map[string][]string{
	"annotations": {"*"}, "labels": {"*"}, "env": {"env.*"}, "scaler": {"replicas"}, "sidecar": {"image", "env.*.value"},
	"affinity": nil, "cpuscaler": nil, "expose": nil, "gateway": nil, "hostalias": nil, "hpa": nil, "init-container": nil,
	"k8s-update-strategy": nil, "lifecycle": nil, "resource": nil, "service-account": nil, "storage": nil, "topologyspreadconstraints": nil,
}

// onlyCopies reports whether the tables are true of the component.
func (c *Component) onlyCopies() bool {
	unlisted := func(t common.ApplicationTrait) bool {
		_, listed := copiedTraitProperties[baseName(t.Type)]
		return !listed
	}
	// Variants share the health checks of the first.
	readsCopies := func(check HealthCheck) bool {
		copied, listed := copiedTraitProperties[check.Trait]
		return check.Parameter != nil && (!listed || len(copied) > 0)
	}
	return c.cheap && c.Opaque == "" && copiedProperties[baseName(c.Spec.Type)] != nil && !slices.ContainsFunc(c.Spec.Traits, unlisted) &&
		!slices.ContainsFunc(c.HealthChecks, readsCopies)
}

// A stand-in is the number firstStandIn plus the index of its value, or for a string that number after
// a prefix. The number is random, so that nobody writes it, and small enough for a float64.
var firstStandIn = 1<<50 + rand.Int64N(1<<50) //nolint:gosec // It is no secret.

const standInPrefix = "stand-in-"

// withStandIns returns a spec with stand-ins in place of the values that are only copied, and those values.
func withStandIns(spec common.ApplicationComponent) (common.ApplicationComponent, []any) {
	var values []any
	replace := func(raw *runtime.RawExtension, patterns []string) *runtime.RawExtension {
		if raw == nil || len(patterns) == 0 {
			return raw
		}
		properties := exactProperties(raw)
		for _, pattern := range patterns {
			takeOut(properties, pattern, &values)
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

// takeOut moves what a pattern leads to from a value to values, and leaves stand-ins.
func takeOut(value any, pattern string, values *[]any) any {
	step, rest, _ := strings.Cut(pattern, ".")
	switch v := value.(type) {
	case map[string]any:
		if step != "*" {
			if child, found := v[step]; found && step != "" {
				v[step] = takeOut(child, rest, values)
			}
			break
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !strings.Contains(key, "oam.dev/") { // KubeVela reads its own labels and annotations.
				v[key] = takeOut(v[key], rest, values)
			}
		}
	case []any:
		for i := 0; step == "*" && i < len(v); i++ {
			v[i] = takeOut(v[i], rest, values)
		}
	case string:
		// knative-service orders variables by their $(REFERENCES).
		if pattern == "" && v != "" && !strings.Contains(v, "$(") {
			*values = append(*values, v)
			return standInPrefix + strconv.FormatInt(firstStandIn+int64(len(*values)-1), 10)
		}
	case int64:
		if pattern == "" && v >= 0 && v <= math.MaxInt32 {
			*values = append(*values, v)
			return firstStandIn + int64(len(*values)-1)
		}
	}
	return value
}

// fill returns a value with values in place of their stand-ins. It copies only what it changes.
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
		if digits, found := strings.CutPrefix(v, standInPrefix); found {
			number, _ = strconv.ParseInt(digits, 10, 64)
		}
	case int64:
		number = v
	}
	if number >= firstStandIn && number < firstStandIn+int64(len(values)) {
		return values[number-firstStandIn], true
	}
	return value, changed
}

// fillObjects leaves those that have no stand-in as they are, for all variants to share.
func fillObjects(objects []Object, values []any) []Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if filled, changed := fill(o.Object, values); changed {
			objects[i].Unstructured = &unstructured.Unstructured{Object: filled.(map[string]any)}
		}
	}
	return objects
}

// An outline is what the variants have in common that differ only in copied values.
type outline struct {
	variants *Variants
	spec     common.ApplicationComponent
	// component has the stand-ins. It is prepared when a second variant needs it.
	component *Component
	// first is rendered like any component.
	first       *Variant
	firstValues []any
	// holds says whether filling in gives what the first has. It does not if, say, a template uses the hash of its properties.
	holds map[viewpoint]bool
}

func (o *outline) render(ctx context.Context, v *Variant, cluster fleet.Cluster, namespace string) (_ []Object, err error) {
	if o.component == nil {
		if o.component, err = o.variants.prepare(o.spec); err != nil {
			return nil, err
		}
	}
	objects, err := o.component.Render(ctx, cluster, namespace)
	view := v.viewpointOn(cluster, namespace)
	holds, known := o.holds[view]
	if !known {
		want, wantErr := o.first.Render(ctx, cluster, namespace)
		holds = reflect.DeepEqual(err, wantErr) && reflect.DeepEqual(fillObjects(objects, o.firstValues), want)
		o.holds[view] = holds
	}
	if holds {
		return fillObjects(objects, v.values), err
	}
	own, err := o.variants.prepare(v.Spec)
	if err != nil {
		return nil, err
	}
	return own.Render(ctx, cluster, namespace)
}
