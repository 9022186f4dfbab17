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

// A listRule says how a list merges. With the zero rule it is replaced.
type listRule struct {
	keys []listKey
	// strategic says that kubectl merges the list too. One with no keys then holds plain values, and gains the patch's.
	strategic bool
	// entryType is nil in a custom kind.
	entryType reflect.Type
	// soleContainer and solePort are for Knative, which needs no key where there is one entry.
	soleContainer, solePort bool
}

// A listKey is one of the fields that together identify an entry.
type listKey struct {
	path []string
	// fallback is the field's default, if it has one.
	fallback any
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
	rule := listRule{strategic: strings.Contains(f.patchStrategy, "merge"), entryType: f.goType}
	switch {
	case f.goType.Kind() != reflect.Struct:
	case f.name == "volumeClaimTemplates":
		// Schemas call this list atomic, because they cannot express a nested key.
		rule.keys = []listKey{{path: []string{"metadata", "name"}}}
	case f.patchKey == "name":
		// A name is always the whole key, which spares most runs from parsing the schema.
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
			k.fallback = member.Default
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
	return k.fallback
}

func (r listRule) keyNames() string {
	names := make([]string, len(r.keys))
	for i, key := range r.keys {
		names[i] = key.String()
	}
	return strings.Join(names, " and ")
}

// holdsPorts reports whether the entries are ports, whose names are as unique as their keys.
func (r listRule) holdsPorts() bool {
	return slices.ContainsFunc(r.keys, func(k listKey) bool { return k.path[0] == "port" || k.path[0] == "containerPort" })
}

// hasKey reports whether an item of a patch gives enough of a key to look for an entry.
func (r listRule) hasKey(item map[string]any) bool {
	return !slices.ContainsFunc(r.keys, func(k listKey) bool { return k.fallback == nil }) ||
		slices.ContainsFunc(r.keys, func(k listKey) bool { return k.fallback == nil && k.given(item) != nil })
}

func (r listRule) sameKey(entry, item map[string]any) bool {
	return r.hasKey(item) && !slices.ContainsFunc(r.keys, func(k listKey) bool { return !equal(k.effective(entry), k.effective(item)) })
}

// fitsKey is sameKey for the parts of the key that the item gives.
func (r listRule) fitsKey(entry, item map[string]any) bool {
	return r.hasKey(item) && !slices.ContainsFunc(r.keys, func(k listKey) bool {
		return k.given(item) != nil && !equal(k.effective(entry), k.given(item))
	})
}

func (r listRule) samePortName(entry, item map[string]any) bool {
	return r.holdsPorts() && item["name"] != nil && item["name"] != "" && equal(entry["name"], item["name"])
}

// A matcher reports whether an item of a patch means an entry.
type matcher func(r listRule, entry, item map[string]any) bool

// matchers are tried in this order, from the surest.
var matchers = []matcher{
	func(r listRule, entry, item map[string]any) bool {
		return r.samePortName(entry, item) && r.fitsKey(entry, item)
	},
	listRule.sameKey,
	// A port's number alone means that port whatever its protocol, unless the names say otherwise.
	func(r listRule, entry, item map[string]any) bool {
		return r.fitsKey(entry, item) && (!r.holdsPorts() || entry["name"] == nil || item["name"] == nil)
	},
	listRule.samePortName,
	listRule.cannotBeNew,
}

// cannotBeNew reports whether an item that differs from an entry in the second
// half of its key would be invalid beside it, and so can only mean to change it.
func (r listRule) cannotBeNew(entry, item map[string]any) bool {
	switch r.entryType {
	case reflect.TypeFor[corev1.ServicePort]():
		return entry["name"] == nil && item["name"] == nil && equal(entry["port"], item["port"])
	case reflect.TypeFor[corev1.TopologySpreadConstraint]():
		return item["maxSkew"] == nil && equal(entry["topologyKey"], item["topologyKey"])
	}
	return r.soleContainer && entry["name"] == nil && item["name"] == nil
}
