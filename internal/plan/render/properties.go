package render

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"cuelang.org/go/cue"
	cueerrors "cuelang.org/go/cue/errors"
	"github.com/kubevela/pkg/cue/cuex"
	"github.com/oam-dev/kubevela/pkg/appfile"
	velacuex "github.com/oam-dev/kubevela/pkg/cue/cuex"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// explain returns why rendering failed. KubeVela often names only the output field that a wrong property ended up in,
// or blames the next trait. So explain checks the properties again, against the parameter of each definition alone.
func (c *Component) explain(ctx context.Context, parsed *appfile.Component, err error) error {
	cause := parseRendererError(err.Error())
	if cause.byAuthor {
		return errors.New(cause.text)
	}
	// KubeVela allows a required parameter to be missing, as long as nothing reads it.
	check := propertyCheck{component: c.Spec.Name, wantAll: cause.incomplete}
	problems := check.run(ctx, parsed.FullTemplate.TemplateStr, c.Spec.Properties, field.NewPath("properties"))
	for i, trait := range parsed.Traits {
		problems = append(problems, check.run(ctx, trait.Template, c.Spec.Traits[i].Properties, field.NewPath("traits").Index(i).Child("properties"))...)
	}
	if len(problems) == 0 {
		return errors.New(cause.text)
	}
	return problems
}

type propertyCheck struct {
	component string
	wantAll   bool
}

func (c propertyCheck) run(ctx context.Context, template string, properties *runtime.RawExtension, path *field.Path) input.Problems {
	given := map[string]any{}
	if properties != nil && kjson.Unmarshal(properties.Raw, &given) != nil {
		return nil
	}
	source := fmt.Sprintf("%s\ncontext: name: %q\nparameter: _\n", template, c.component)
	compiled, err := velacuex.WorkloadCompiler.Get().CompileStringWithOptions(ctx, source, cuex.DisableResolveProviderFunctions{})
	if err != nil {
		return nil
	}
	parameter := cue.ParsePath("parameter")
	root := property{path: path, schema: compiled.LookupPath(parameter), value: given, given: true}
	filled := compiled
	if len(given) > 0 {
		// Compile the JSON, because a null that is filled in from Go would mean "any value".
		filled = compiled.FillPath(parameter, compiled.Context().CompileBytes(properties.Raw))
	}

	// A value that fits no branch of a disjunction gets one error for each branch. Keep the last, which is about the
	// widest branch, because defaults are written first.
	var problems input.Problems
	all := cueerrors.Errors(filled.LookupPath(parameter).Validate(cue.Concrete(c.wantAll)))
	for i, e := range all {
		labels := e.Path()
		superseded := slices.ContainsFunc(all[i+1:], func(later cueerrors.Error) bool {
			return len(later.Path()) >= len(labels) && slices.Equal(later.Path()[:len(labels)], labels)
		})
		if len(labels) > 1 && labels[0] == "parameter" && !superseded {
			problems = append(problems, root.descend(labels[1:]).problem(e))
		}
	}
	return problems
}

// A property is one value in the properties, with the schema that the definition has for it.
type property struct {
	name           string
	path           *field.Path
	schema, parent cue.Value
	value          any
	given          bool
}

func (p property) descend(labels []string) property {
	for _, label := range labels {
		next := property{name: label, parent: p.schema}
		if i, err := strconv.Atoi(label); err == nil {
			next.path, next.schema = p.path.Index(i), firstOf(p.schema, cue.Index(i), cue.AnyIndex)
			if list, _ := p.value.([]any); i < len(list) {
				next.value, next.given = list[i], true
			}
		} else {
			if unquoted, err := strconv.Unquote(label); err == nil {
				next.name = unquoted
			}
			next.path, next.schema = p.path.Child(next.name), firstOf(p.schema, cue.Str(next.name).Optional(), cue.AnyString)
			fields, _ := p.value.(map[string]any)
			next.value, next.given = fields[next.name]
		}
		p = next
	}
	return p
}

func firstOf(schema cue.Value, selectors ...cue.Selector) cue.Value {
	for _, selector := range selectors {
		if found := schema.LookupPath(cue.MakePath(selector)); found.Exists() {
			return found
		}
	}
	return cue.Value{}
}

var goTypes = map[cue.Kind]reflect.Type{
	cue.StringKind: reflect.TypeFor[string](), cue.BoolKind: reflect.TypeFor[bool](),
	cue.IntKind: reflect.TypeFor[int64](), cue.NumberKind: reflect.TypeFor[float64](),
	cue.ListKind: reflect.TypeFor[[]any](), cue.StructKind: reflect.TypeFor[map[string]any](),
}

func (p property) problem(e cueerrors.Error) input.Problem {
	format, args := e.Msg()
	switch {
	case !p.given:
		return input.ProblemAt(p.path, "%q is required; set it", p.name)
	case format == "field not allowed":
		return input.ProblemAt(p.path, "unknown field %q%s", p.name, input.Suggest(p.name, fieldNames(p.parent)))
	case p.value == nil:
		return input.ProblemAt(p.path, "%q has no value; give it one, or remove it", p.name)
	}
	kind := p.schema.IncompleteKind()
	if _, isMap := p.value.(map[string]any); kind == cue.StringKind|cue.StructKind && !isMap {
		kind = cue.StringKind // A number or a boolean only needs quotes.
	}
	if t := goTypes[kind]; t != nil {
		if mismatch := input.CheckFields(p.value, t, p.path); len(mismatch) > 0 {
			return mismatch[0]
		}
	}
	if word, isText := p.value.(string); isText {
		if valid := choices(p.schema); len(valid) > 0 {
			return input.ProblemAt(p.path, "%q is not valid here%s", word, input.Suggest(word, valid))
		}
	}
	return input.ProblemAt(p.path, format, args...)
}

func fieldNames(schema cue.Value) []string {
	var names []string
	if op, branches := schema.Expr(); op == cue.OrOp {
		for _, branch := range branches {
			names = append(names, fieldNames(branch)...)
		}
		return names
	}
	for fields, err := schema.Fields(cue.Optional(true)); err == nil && fields.Next(); {
		names = append(names, fields.Selector().Unquoted())
	}
	return names
}

// choices returns the strings that a schema allows, or nil if it allows anything else too.
func choices(schema cue.Value) []string {
	op, branches := schema.Expr()
	if op != cue.OrOp {
		branches = []cue.Value{schema}
	}
	var words []string
	for _, branch := range branches {
		word, err := branch.String()
		if err != nil || !branch.IsConcrete() {
			return nil
		}
		words = append(words, word)
	}
	return words
}
