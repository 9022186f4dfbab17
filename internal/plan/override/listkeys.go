package override

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/util"
)

// A listRule describes how a list is merged. The zero rule replaces the list.
type listRule struct {
	keys []listKey
	// strategic is set if kubectl merges the list too. If such a list has no keys, it holds plain values, and the
	// patch's values are added to it.
	strategic bool
	// entryType is nil in a custom kind.
	entryType reflect.Type
	// soleContainer and solePort are set in a Knative Service, where a list with one entry needs no key.
	soleContainer, solePort bool
}

// A listKey is one of the fields that together identify an entry.
type listKey struct {
	path []string
	// defaultValue is the field's default, or nil.
	defaultValue any
}

func (s shape) listRule() listRule {
	switch {
	case s.builtIn != nil:
		rule := s.builtIn.listRule()
		rule.soleContainer = s.knative && s.builtIn.name == "containers"
		rule.solePort = s.knative && s.builtIn.name == "ports"
		return rule
	case s.custom != nil:
		return customRule(s.custom)
	}
	return listRule{}
}

func customRule(list *structuralschema.Structural) (rule listRule) {
	if list.Items != nil {
		for _, key := range list.XListMapKeys {
			rule.keys = append(rule.keys, listKey{[]string{key}, list.Items.Properties[key].Default.Object})
		}
	}
	return rule
}

func builtInRule(f *goField) listRule {
	// Knative's own lists, such as traffic, have no merge keys and are replaced.
	if strings.HasPrefix(f.owner.PkgPath(), "knative.dev/") {
		return listRule{}
	}
	rule := listRule{strategic: strings.Contains(f.patchStrategy, "merge"), entryType: f.goType}
	switch {
	case f.goType.Kind() != reflect.Struct:
	case f.name == "volumeClaimTemplates":
		// Schemas call this list atomic, because they cannot express a nested key.
		rule.keys = []listKey{{path: []string{"metadata", "name"}}}
	case f.patchKey == "name":
		// If the patch key is the name, there is no other key. This saves most runs from parsing the schema.
		rule.keys = []listKey{{path: []string{"name"}}}
	default:
		rule.keys = schemaKeys(f)
	}
	return rule
}

// schemaKeys returns the keys by which server-side apply merges a list.
func schemaKeys(f *goField) (keys []listKey) {
	name := util.ToRESTFriendlyName(f.owner.PkgPath() + "." + f.owner.Name())
	types := applyconfigurations.NewTypeConverter(scheme.Scheme).TypeResolver.Type(name).Schema
	owner, _ := types.FindNamedType(name)
	if owner.Map == nil {
		return nil
	}
	field, _ := owner.FindField(f.name)
	list := field.Type.Inlined.List
	if list == nil {
		return nil
	}
	entry, _ := types.Resolve(list.ElementType)
	for _, key := range list.Keys {
		member, _ := entry.FindField(key)
		k := listKey{path: []string{key}}
		// The schema gives required fields their zero value as a default.
		if member.Default != nil && !reflect.ValueOf(member.Default).IsZero() {
			k.defaultValue = member.Default
		}
		keys = append(keys, k)
	}
	return keys
}

func (k listKey) String() string { return strings.Join(k.path, ".") }

func (k listKey) given(entry map[string]any) any {
	value, _, _ := unstructured.NestedFieldNoCopy(entry, k.path...)
	return value
}

func (k listKey) effective(entry map[string]any) any {
	if value := k.given(entry); value != nil {
		return value
	}
	return k.defaultValue
}

func (r listRule) keyNames() string {
	names := make([]string, len(r.keys))
	for i, key := range r.keys {
		names[i] = key.String()
	}
	return strings.Join(names, " and ")
}

// holdsPorts reports whether the entries are ports. A port's name identifies it as well as its key does.
func (r listRule) holdsPorts() bool {
	return slices.ContainsFunc(r.keys, func(k listKey) bool { return k.path[0] == "port" || k.path[0] == "containerPort" })
}

// hasKey reports whether a patch's item has enough of the key to look for an entry.
func (r listRule) hasKey(item map[string]any) bool {
	return !slices.ContainsFunc(r.keys, func(k listKey) bool { return k.defaultValue == nil }) ||
		slices.ContainsFunc(r.keys, func(k listKey) bool { return k.defaultValue == nil && k.given(item) != nil })
}

func (r listRule) sameKey(entry, item map[string]any) bool {
	return r.hasKey(item) && !slices.ContainsFunc(r.keys, func(k listKey) bool { return !equal(k.effective(entry), k.effective(item)) })
}

// fitsKey is like sameKey, but compares only the parts of the key that the item sets.
func (r listRule) fitsKey(entry, item map[string]any) bool {
	return r.hasKey(item) && !slices.ContainsFunc(r.keys, func(k listKey) bool {
		return k.given(item) != nil && !equal(k.effective(entry), k.given(item))
	})
}

func (r listRule) samePortName(entry, item map[string]any) bool {
	return r.holdsPorts() && item["name"] != nil && item["name"] != "" && equal(entry["name"], item["name"])
}

// A matcher reports whether a patch's item refers to an entry of the list.
type matcher func(r listRule, entry, item map[string]any) bool

// matchers are tried in this order, from the most certain to the least.
var matchers = []matcher{
	func(r listRule, entry, item map[string]any) bool {
		return r.samePortName(entry, item) && r.fitsKey(entry, item)
	},
	listRule.sameKey,
	// A port number without a protocol matches that port with any protocol, unless the names differ.
	func(r listRule, entry, item map[string]any) bool {
		return r.fitsKey(entry, item) && (!r.holdsPorts() || entry["name"] == nil || item["name"] == nil)
	},
	listRule.samePortName,
	listRule.cannotBeNew,
}

// cannotBeNew reports whether an item must be meant to change an entry although a part of its key differs, because
// the two would be invalid side by side.
func (r listRule) cannotBeNew(entry, item map[string]any) bool {
	switch r.entryType {
	case reflect.TypeFor[corev1.ServicePort]():
		return entry["name"] == nil && item["name"] == nil && equal(entry["port"], item["port"])
	case reflect.TypeFor[corev1.TopologySpreadConstraint]():
		return item["maxSkew"] == nil && equal(entry["topologyKey"], item["topologyKey"])
	}
	return r.soleContainer && entry["name"] == nil && item["name"] == nil
}
