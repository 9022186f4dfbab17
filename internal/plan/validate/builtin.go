package validate

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate/apiserver"
	"github.com/flotilla-oam/flotilla/internal/plan/validate/openapi"
)

// mayBeEmpty lists the fields that a schema requires, although the API server gives them a default or accepts them
// empty.
var mayBeEmpty = []string{
	"CSINodeSpec.drivers", "EndpointSlice.endpoints", "HTTPHeader.value", "LimitRangeSpec.limits", "PodFailurePolicy.rules",
	"PodFailurePolicyOnPodConditionsPattern.status", "RoleRef.apiGroup", "Sysctl.value", "TokenRequest.audience", "TokenRequestSpec.audiences",
	"TypedLocalObjectReference.kind", "TypedLocalObjectReference.name",
}

// rulesFor returns the rules for a Go type. It builds them on first use.
func rulesFor(goType reflect.Type, partial bool) input.Validator {
	key := rulesKey{goType, partial}
	rules, made := ruleCache.Load(key)
	if !made {
		m := ruleBuilder{Validator: input.Validator{Fields: newerFields, Values: map[reflect.Type]apiserver.Rule{}}, partial: partial, seen: map[reflect.Type]bool{}, own: apiserver.Rules()}
		if goType == reflect.TypeFor[servingv1.Service]() {
			m.optional = knativeDefaults
			maps.Copy(m.own, knativeRules())
		}
		if partial {
			m.own = map[reflect.Type]apiserver.Rule{reflect.TypeFor[metav1.ObjectMeta](): apiserver.Metadata}
		}
		m.add(goType)
		rules, _ = ruleCache.LoadOrStore(key, m.Validator)
	}
	return rules.(input.Validator)
}

type rulesKey struct {
	goType  reflect.Type
	partial bool
}

var ruleCache sync.Map

// A ruleBuilder combines the OpenAPI constraints of each type with the rules in the API server's code.
type ruleBuilder struct {
	input.Validator
	partial bool
	// own has the API server's rules. optional lists more fields like those in mayBeEmpty.
	own      map[reflect.Type]apiserver.Rule
	optional []string
	seen     map[reflect.Type]bool
}

// add builds the rules for a type, after those for every type that it contains.
func (m ruleBuilder) add(t reflect.Type) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || m.seen[t] || input.HasOwnSyntax(t) {
		return
	}
	m.seen[t] = true
	constraints, fields := openapi.Of(schemaTypeOf(t)), maps.Clone(input.FieldsOf(t))
	maps.Copy(fields, newerFields[t])
	delete(fields, "status")
	var rules []apiserver.Rule
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		m.add(fields[name])
		if m.isRequired(t, name, fields[name], constraints) {
			rules = append(rules, apiserver.Required(name))
		}
		switch words := constraints.Enums[name]; {
		case words == nil:
		case fields[name].Kind() == reflect.Slice:
			rules = append(rules, apiserver.Each(name, apiserver.OneOf(words...)))
		case fields[name].Kind() == reflect.Pointer:
			rules = append(rules, apiserver.Present(name, apiserver.OneOf(words...)))
		default:
			rules = append(rules, apiserver.At(name, apiserver.OneOf(words...)))
		}
		if keys, keyed := constraints.Keys[name]; keyed && !m.partial {
			rules = append(rules, apiserver.At(name, distinct(keys)))
		}
	}
	if rule := schemaFirst(rules, m.own[t]); rule != nil {
		m.Values[t] = rule
	}
}

// isRequired reports whether the API server refuses an object without a field. After decoding, the server cannot
// distinguish a missing number from 0, or a missing struct from an empty one.
func (m ruleBuilder) isRequired(owner reflect.Type, name string, t reflect.Type, constraints openapi.Constraints) bool {
	switch field := owner.Name() + "." + name; {
	case m.partial || slices.Contains(mayBeEmpty, field) || slices.Contains(m.optional, field):
		return false
	case t.Kind() == reflect.Struct:
		return !input.HasOwnSyntax(t) && len(m.Check(map[string]any{}, t)) > 0
	}
	return slices.Contains(constraints.Required, name) && slices.Contains([]reflect.Kind{reflect.String, reflect.Slice, reflect.Pointer}, t.Kind())
}

// schemaFirst applies the API server's rule only to a value that fits its schema, so that one problem is reported once.
func schemaFirst(ofSchema []apiserver.Rule, own apiserver.Rule) apiserver.Rule {
	if len(ofSchema) == 0 {
		return own
	}
	first := apiserver.All(ofSchema...)
	return func(value any) []input.FieldError {
		if problems := first(value); len(problems) > 0 || own == nil {
			return problems
		}
		return own(value)
	}
}

// distinct is the rule for a list with keys. Server-side apply refuses a repeated key, even where kubectl create
// accepts it.
func distinct(keys []openapi.Key) apiserver.Rule {
	return func(value any) (problems []input.FieldError) {
		items, _ := value.([]any)
		seen := make(map[[2]any]bool, len(items))
		for i, item := range items {
			id := identify(item, keys)
			switch {
			case item == nil:
				problems = append(problems, input.NewFieldError(input.FieldPath{i}, "is null; remove it")...)
			case seen[id] && id[0] != "": // Knative names the containers that have no name.
				problems = append(problems, input.NewFieldError(input.FieldPath{i}, "an earlier item has %s too; keep one, or give each its own", describeKeys(id, keys))...)
			}
			seen[id] = true
		}
		return problems
	}
}

// identify returns the values of an item's keys. No list has more than two keys.
func identify(item any, keys []openapi.Key) (id [2]any) {
	fields, isMap := item.(map[string]any)
	if !isMap {
		return [2]any{item}
	}
	for i, key := range keys {
		if id[i] = fields[key.Name]; id[i] == nil {
			id[i] = key.Default
		}
	}
	return id
}

func describeKeys(id [2]any, keys []openapi.Key) string {
	if len(keys) == 0 {
		return "the value " + apiserver.Quote(id[0])
	}
	var named []string
	for i, key := range keys {
		named = append(named, "the "+key.Name+" "+apiserver.Quote(id[i]))
	}
	return strings.Join(named, " and ")
}
