// Package apiserver holds the validation rules that exist only in the API server's code, and in no schema. Each rule is
// attached to the Go type in k8s.io/api that it checks. The package is pure: it calls no API. A rule belongs here only
// if every API server has it, whatever its feature gates and flags. A test on the hub compares the rules with a real
// server's dry run.
package apiserver

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Rule checks a value that already has the right type. Messages leave out values where they can, so that one problem
// has the same message on every cluster.
type Rule = func(value any) []input.FieldError

// Rules returns all rules, by the type that each one checks.
func Rules() map[reflect.Type]Rule {
	rules := map[reflect.Type]Rule{}
	for _, some := range []map[reflect.Type]Rule{
		metadataRules(), containerRules(), volumeRules(), podRules(), schedulingRules(), workloadRules(), jobRules(), serviceRules(), otherRules(),
	} {
		maps.Copy(rules, some)
	}
	return rules
}

// All combines rules.
func All(rules ...Rule) Rule {
	return func(value any) (problems []input.FieldError) {
		for _, rule := range rules {
			problems = append(problems, rule(value)...)
		}
		return problems
	}
}

// get returns the value at a path such as a.b, or nil.
func get(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

func text(value any, path string) string {
	found, _ := get(value, path).(string)
	return found
}

func number(value any, path string) int64 {
	found, _ := get(value, path).(int64)
	return found
}

func list(value any, path string) []any {
	found, _ := get(value, path).([]any)
	return found
}

func mapAt(value any, path string) map[string]any {
	found, _ := get(value, path).(map[string]any)
	return found
}

// hasValue reports whether the API server treats a value as set. An empty map is set, but "" and an empty list are not.
func hasValue(value any) bool {
	items, isList := value.([]any)
	return value != nil && value != "" && (!isList || len(items) > 0)
}

func stepsOf(path string) (steps input.FieldPath) {
	for key := range strings.SplitSeq(path, ".") {
		steps = append(steps, key)
	}
	return steps
}

func problemAt(path, format string, args ...any) []input.FieldError {
	return input.NewFieldError(stepsOf(path), format, args...)
}

func under(problems []input.FieldError, steps ...any) []input.FieldError {
	for i := range problems {
		problems[i].Path = slices.Concat(steps, problems[i].Path)
	}
	return problems
}

// At checks the field at a path, if it is set.
func At(path string, rules ...Rule) Rule {
	rule, steps := All(rules...), stepsOf(path)
	return func(value any) []input.FieldError {
		if field := get(value, path); hasValue(field) {
			return under(rule(field), steps...)
		}
		return nil
	}
}

// Present is like At, for a field where the API server distinguishes "" from not set.
func Present(key string, rule Rule) Rule {
	return func(value any) []input.FieldError {
		if field := get(value, key); field != nil {
			return under(rule(field), key)
		}
		return nil
	}
}

// Each checks every item of the list at a path.
func Each(path string, rules ...Rule) Rule {
	rule := All(rules...)
	return func(value any) (problems []input.FieldError) {
		for i, item := range list(value, path) {
			if found := rule(item); len(found) > 0 {
				problems = append(problems, under(found, append(stepsOf(path), i)...)...)
			}
		}
		return problems
	}
}

// entries checks the keys and the values of a map.
func entries(keyRule, valueRule Rule) Rule {
	return func(value any) (problems []input.FieldError) {
		fields, _ := value.(map[string]any)
		for key, item := range fields {
			found := keyRule(key)
			if len(found) == 0 && item != nil {
				found = valueRule(item)
			}
			if len(found) > 0 {
				problems = append(problems, under(found, key)...)
			}
		}
		return sorted(problems)
	}
}

func sorted(problems []input.FieldError) []input.FieldError {
	slices.SortStableFunc(problems, func(a, b input.FieldError) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return problems
}

// A condition reports whether a rule applies to a value.
type condition func(value any) bool

func has(path string) condition { return func(value any) bool { return hasValue(get(value, path)) } }

// is returns the condition that a field has one of some values. "" also matches a field that is not set.
func is(path string, values ...any) condition {
	return func(value any) bool {
		field := get(value, path)
		if field == nil {
			field = ""
		}
		return slices.Contains(values, field)
	}
}

func not(c condition) condition { return func(value any) bool { return !c(value) } }

func when(c condition, rules ...Rule) Rule {
	rule := All(rules...)
	return func(value any) []input.FieldError {
		if c(value) {
			return rule(value)
		}
		return nil
	}
}

// refuse reports a problem with a field, whatever its value.
func refuse(path, message string) Rule {
	return func(any) []input.FieldError { return problemAt(path, "%s", message) }
}

// Required is the rule for a field that must be set.
func Required(path string) Rule { return when(not(has(path)), refuse(path, "is required; set it")) }

// neededFor is like Required, for a field that another setting makes necessary.
func neededFor(cause, path string) Rule {
	return when(not(has(path)), refuse(path, "is required with "+cause+"; set it"))
}

// forbidden is the rule for fields that must not be set in some place.
func forbidden(where string, paths ...string) Rule {
	var rules []Rule
	for _, path := range paths {
		rules = append(rules, when(has(path), refuse(path, "cannot be set "+where+"; remove it")))
	}
	return All(rules...)
}

// atMostOne is the rule for fields that are alternatives.
func atMostOne(names ...string) Rule {
	return func(value any) []input.FieldError {
		fields, _ := value.(map[string]any)
		first := ""
		for _, name := range names {
			if !hasValue(fields[name]) {
				continue
			} else if first != "" {
				return input.NewFieldError(nil, "has both %s and %s, which are alternatives; remove one", first, name)
			}
			first = name
		}
		return nil
	}
}

func exactlyOne(names ...string) Rule {
	notSeveral := atMostOne(names...)
	return func(value any) []input.FieldError {
		if !slices.ContainsFunc(names, func(name string) bool { return hasValue(get(value, name)) }) {
			return input.NewFieldError(nil, "needs one of %s; set one", strings.Join(names, ", "))
		}
		return notSeveral(value)
	}
}

// alternativesIn returns the field names of a struct whose fields are all alternatives, followed by newer.
func alternativesIn[T any](newer ...string) []string {
	return append(slices.Sorted(maps.Keys(input.FieldsOf(reflect.TypeFor[T]()))), newer...)
}

// unique is the rule for a key whose value must differ among all the items of some lists.
func unique(key string, lists ...string) Rule {
	return func(value any) (problems []input.FieldError) {
		seen := map[any]bool{}
		for _, path := range lists {
			for i, item := range list(value, path) {
				if id := get(item, key); seen[id] {
					problems = append(problems, input.NewFieldError(append(stepsOf(path), i, key), "an earlier item has the %s %s too; give each its own", key, Quote(id))...)
				} else if hasValue(id) && id != int64(0) {
					seen[id] = true
				}
			}
		}
		return problems
	}
}

// Quote formats a string or a number for a message.
func Quote(value any) string {
	if word, isText := value.(string); isText {
		return fmt.Sprintf("%q", word)
	}
	return fmt.Sprint(value)
}

// OneOf is the rule for a string that must be one of some values.
func OneOf(words ...string) Rule {
	return func(value any) []input.FieldError {
		if word, _ := value.(string); !slices.Contains(words, word) {
			return input.NewFieldError(nil, "%q is not valid here%s", word, input.Suggest(word, words))
		}
		return nil
	}
}
