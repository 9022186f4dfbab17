package override

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A criterion is one field of an identifier.
type criterion struct {
	name, want string
	of         func(*Object) string
}

// criteria returns the identifier's fields, from the broadest to the narrowest.
func (id Identifier) criteria() [5]criterion {
	return [...]criterion{
		{"component", id.Component, func(o *Object) string { return o.Component }},
		{"kind", id.Kind, func(o *Object) string { return o.Rendered.GetKind() }},
		{"apiVersion", id.APIVersion, func(o *Object) string { return o.Rendered.GetAPIVersion() }},
		{"namespace", id.Namespace, func(o *Object) string { return o.Rendered.GetNamespace() }},
		{"name", id.Name, func(o *Object) string { return o.Rendered.GetName() }},
	}
}

func (id Identifier) matches(object *Object) bool {
	for _, c := range id.criteria() {
		if c.want != "" && c.want != c.of(object) {
			return false
		}
	}
	return true
}

// noMatch returns the message for an identifier that matches nothing. It points out the
// first field that rules out all remaining objects.
func noMatch(id Identifier, objects []*Object, opaque []Opaque) string {
	var given []string
	hint := ""
	for _, c := range id.criteria() {
		if c.want == "" {
			continue
		}
		given = append(given, fmt.Sprintf("%s %q", c.name, c.want))
		var left []*Object
		var values []string
		for _, object := range objects {
			if values = append(values, c.of(object)); c.of(object) == c.want {
				left = append(left, object)
			}
		}
		if objects = left; len(left) == 0 && len(values) > 0 {
			hint = fmt.Sprintf("; check the %s%s", c.name, input.Suggest(c.want, values))
		}
	}
	text := "no object has " + strings.Join(given, ", ") + ", and the override is not optional" + hint
	if len(given) == 0 {
		text = "there is no object to override, and the override is not optional"
	}
	if len(opaque) > 0 && id.Component == "" {
		text += "; note that " + opaque[0].refusal()
	}
	return text
}
