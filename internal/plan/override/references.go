package override

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A reference is a field in one object that names another object.
type reference struct {
	// pointer is the JSON pointer to the name.
	pointer string
	form    form
	kind    schema.GroupKind
	// anyGroup is set if the reference has a kind but no API group.
	anyGroup bool
	// namespace is empty unless the reference gives one.
	namespace, name string
	// siblings is the map that holds the name. It is nil unless the form reads other fields from it.
	siblings map[string]any
	// author is who set the name or the namespace. If they differ, it is the higher value.
	author author
}

var escapeToken = strings.NewReplacer("~", "~0", "/", "~1")

// sibling returns the JSON pointer to a field next to the name.
func (r reference) sibling(field string) string {
	return r.pointer[:strings.LastIndex(r.pointer, "/")+1] + field
}

// referencesIn returns an object's references, in a stable order.
func referencesIn(object map[string]any) []reference {
	f, gvk := &referenceFinder{}, kindOf(object)
	kind, path := gvk.GroupKind(), make([]string, 0, 16)
	f.atSites(object, path, kindSites[kind])
	if podSpec, known := podSpecs[kind]; known {
		spec := object
		for _, key := range podSpec {
			spec, _ = spec[key].(map[string]any)
		}
		f.atSites(spec, append(path, podSpec...), podSites)
	}
	switch {
	case kind == roleKind:
		f.inRules(object, nameOnly)
	case kind == clusterRoleKind:
		f.inRules(object, anyNamespace)
	case goTypeOf(gvk) == nil && kind != crdKind:
		f.inCustom(object["spec"], append(path, "spec"), "spec")
	}
	return f.found
}

type referenceFinder struct{ found []reference }

func (f *referenceFinder) atSites(holder map[string]any, at []string, sites []site) {
	for _, s := range sites {
		f.descend(holder, nil, at, s.path, s)
	}
}

func (f *referenceFinder) descend(value any, holder map[string]any, at, rest []string, s site) {
	if len(rest) == 0 {
		f.add(value, holder, at, s)
		return
	}
	switch v := value.(type) {
	case map[string]any:
		if member := v[rest[0]]; member != nil {
			f.descend(member, v, append(at, rest[0]), rest[1:], s)
		}
	case []any:
		for i := 0; i < len(v) && rest[0] == "*"; i++ {
			f.descend(v[i], nil, append(at, strconv.Itoa(i)), rest[1:], s)
		}
	}
}

func (f *referenceFinder) add(value any, holder map[string]any, at []string, s site) {
	r := reference{form: s.form, kind: s.to}
	r.name, r.author = textOf(value)
	switch s.form {
	case qualified:
		if namespace, name, has := strings.Cut(r.name, "/"); has {
			r.namespace, r.name = namespace, name
		}
	case withSiblings, subject:
		r.readSiblings(holder)
	case nameOnly, anyNamespace:
	}
	if r.name == "" || r.kind.Kind == "" {
		return
	}
	var pointer strings.Builder
	for _, token := range at {
		pointer.WriteByte('/')
		pointer.WriteString(escapeToken.Replace(token))
	}
	r.pointer = pointer.String()
	f.found = append(f.found, r)
}

func (r *reference) readSiblings(siblings map[string]any) {
	r.siblings = siblings
	if namespace, by := textOf(siblings["namespace"]); namespace != "" {
		r.namespace, r.author = namespace, max(r.author, by)
	}
	if kind, _ := siblings["kind"].(string); kind != "" && kind != r.kind.Kind {
		r.kind, r.anyGroup = schema.GroupKind{Kind: kind}, true
	}
	if apiVersion, _ := siblings["apiVersion"].(string); apiVersion != "" {
		r.kind.Group, r.anyGroup = schema.FromAPIVersionAndKind(apiVersion, "").Group, false
	}
	for _, field := range []string{"apiGroup", "group"} {
		if group, given := siblings[field].(string); given {
			r.kind.Group, r.anyGroup = group, false
		}
	}
}

// inRules finds the resourceNames of a role. Each name is one reference for each resource of its rule.
func (f *referenceFinder) inRules(role map[string]any, form form) {
	rules, _ := role["rules"].([]any)
	for i, value := range rules {
		rule, _ := value.(map[string]any)
		resources, _ := rule["resources"].([]any)
		groups, _ := rule["apiGroups"].([]any)
		for _, value := range resources {
			resource, _ := value.(string)
			resource, _, _ = strings.Cut(resource, "/")
			if kind, known := resourceKinds[resource]; known && (slices.Contains(groups, any(kind.Group)) || slices.Contains(groups, "*")) {
				f.atSites(rule, []string{"rules", strconv.Itoa(i)}, sitesOf(kind, form, "resourceNames.*"))
			}
		}
	}
}

// inCustom finds references in a custom kind by Kubernetes' API conventions, because a CRD does not mark its
// references. key is the key of the value, or of the list that holds it.
func (f *referenceFinder) inCustom(value any, at []string, key string) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			f.inCustom(item, append(at, strconv.Itoa(i)), key)
		}
	case map[string]any:
		if v["apiVersion"] != nil && v["kind"] != nil && v["metadata"] != nil {
			return // An embedded manifest may be for another cluster.
		}
		f.add(v["name"], v, append(at, "name"), site{to: impliedKinds[key], form: withSiblings})
		_, isPodSpec := v["containers"].([]any)
		if isPodSpec {
			f.atSites(v, at, podSites)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !isPodSpec || !slices.ContainsFunc(podSites, func(s site) bool { return s.path[0] == key }) {
				f.inCustom(v[key], append(at, key), key)
			}
		}
	}
}
