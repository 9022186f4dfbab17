package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// Rendering does not reveal every problem with properties: most definitions ignore a property that they do not know,
// and a delegated component is not rendered at all. So this file also compares the properties with the source text of
// the definition's parameter, without evaluating it. Where the text is not conclusive, every value is allowed.

// A propertyProblem is a property that the parameter of its definition does not allow.
type propertyProblem struct {
	input.Problem
	// name is set if the property is unknown. nested is set if it is inside another property.
	name   string
	nested bool
	value  any
}

// PropertyProblems returns the properties that the variant's definitions would ignore or, if the variant is delegated, refuse.
// objects are its rendered objects. The paths start at the component.
func (v *Variant) PropertyProblems(objects []Object) input.Problems {
	var problems input.Problems
	delegated := v.Opaque != ""
	for _, m := range v.propertyProblems {
		// A definition may copy a whole property into an object, including fields that it does not declare.
		passedOn := m.name != "" && (delegated && m.nested || slices.ContainsFunc(objects, func(o Object) bool { return hasField(o.Object, m.name, m.value) }))
		if !passedOn && (m.name != "" || delegated) {
			problems = append(problems, m.Problem)
		}
	}
	return problems
}

func hasField(object map[string]any, name string, want any) (found bool) {
	walk(nil, object, func(at input.FieldPath, value any) {
		found = found || len(at) > 0 && at[len(at)-1] == name && reflect.DeepEqual(value, want)
	})
	return found
}

func (c *Component) findPropertyProblems(spec common.ApplicationComponent) []propertyProblem {
	var all []propertyProblem
	// The properties of helmchart and ref-objects are decoded, and so checked, in Go.
	if c.chart == nil && baseName(spec.Type) != v1alpha1.RefObjectsComponentType {
		all = propertyProblemsOf(c.templates[0], exactProperties(spec.Properties), field.NewPath("properties"))
	}
	for i, trait := range spec.Traits {
		all = append(all, propertyProblemsOf(c.templates[i+1], exactProperties(trait.Properties), field.NewPath("traits").Index(i).Child("properties"))...)
	}
	return all
}

func propertyProblemsOf(template string, properties map[string]any, path *field.Path) []propertyProblem {
	file, err := parser.ParseFile("template", template)
	if err != nil {
		return nil // Prepare has already reported the error.
	}
	d := declarations{values: map[string][]ast.Expr{}, selected: map[string]bool{}}
	ast.Walk(file, d.add, nil)
	var parameter []ast.Expr
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.Field); ok && labelOf(f.Label) == "parameter" {
			parameter = append(parameter, f.Value)
		}
	}
	return d.check(parameter, properties, path, false)
}

// declarations indexes a template: the values of its fields by name, in any scope, and the names that it selects.
type declarations struct {
	values   map[string][]ast.Expr
	selected map[string]bool
}

func labelOf(label ast.Label) string {
	name, _, _ := ast.LabelName(label)
	return name
}

func (d declarations) add(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.Field:
		d.values[labelOf(n.Label)] = append(d.values[labelOf(n.Label)], n.Value)
	case *ast.SelectorExpr:
		d.selected[labelOf(n.Sel)] = true
	case *ast.IndexExpr:
		if key, ok := n.Index.(*ast.BasicLit); ok {
			d.selected[labelOf(key)] = true
		}
	}
	return true
}

func (d declarations) check(schema []ast.Expr, value any, path *field.Path, nested bool) []propertyProblem {
	s := shape{declarations: d, fields: map[string][]ast.Expr{}, followed: map[string]bool{}}
	s.add(schema...)
	if s.anything || s.kinds == cue.BottomKind {
		return nil
	}
	if t := goTypes[s.kinds]; t != nil && s.kinds&kindOf(value) == 0 {
		if mismatch := input.CheckFields(value, t, path); len(mismatch) > 0 {
			return []propertyProblem{{Problem: mismatch[0]}}
		}
	}
	var all []propertyProblem
	switch v := value.(type) {
	case string:
		if !s.anyText && len(s.words) > 0 && !slices.Contains(s.words, v) {
			all = append(all, propertyProblem{Problem: input.ProblemAt(path, "%q is not valid here%s", v, input.Suggest(v, s.words))})
		}
	case []any:
		for i, item := range v {
			all = append(all, d.check(s.items, item, path.Index(i), true)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if own := slices.Concat(s.fields[key], s.anyKey); len(own) > 0 || len(s.fields) == 0 || d.selected[key] {
				all = append(all, d.check(own, v[key], path.Child(key), true)...)
				continue
			}
			unknown := input.ProblemAt(path.Child(key), "unknown field %q%s", key, input.Suggest(key, slices.Collect(maps.Keys(s.fields))))
			all = append(all, propertyProblem{unknown, key, nested, v[key]})
		}
	}
	return all
}

// kindOf returns the kind of a map or a list. Only these matter, because input.CheckFields would descend into them.
func kindOf(value any) cue.Kind {
	switch value.(type) {
	case map[string]any:
		return cue.StructKind
	case []any:
		return cue.ListKind
	}
	return cue.BottomKind
}

// A shape is the union of what some CUE expressions allow, ignoring any conditions on them.
type shape struct {
	declarations
	followed map[string]bool

	anything bool
	kinds    cue.Kind
	// words are the allowed strings, unless anyText is set.
	words   []string
	anyText bool
	fields  map[string][]ast.Expr
	// anyKey has the constraints on fields of any name, and items those on the items of a list.
	anyKey, items []ast.Expr
}

var (
	top        = ast.NewIdent("_")
	basicKinds = map[string]cue.Kind{"string": cue.StringKind, "bool": cue.BoolKind, "int": cue.IntKind, "float": cue.NumberKind, "number": cue.NumberKind}
	tokenKinds = map[token.Token]cue.Kind{
		token.STRING: cue.StringKind, token.TRUE: cue.BoolKind, token.FALSE: cue.BoolKind, token.INT: cue.IntKind, token.FLOAT: cue.NumberKind, token.NULL: cue.NullKind,
	}
)

func (s *shape) add(exprs ...ast.Expr) {
	for _, expr := range exprs {
		switch e := expr.(type) {
		case *ast.Ident:
			s.addNamed(e.Name)
		case *ast.BasicLit:
			s.kinds |= tokenKinds[e.Kind]
			if word, err := literal.Unquote(e.Value); err == nil {
				s.words = append(s.words, word)
			}
		case *ast.ParenExpr:
			s.add(e.X)
		case *ast.UnaryExpr:
			s.addUnary(e)
		case *ast.BinaryExpr:
			s.anything = s.anything || e.Op != token.OR && e.Op != token.AND
			s.add(e.X, e.Y)
		case *ast.CallExpr:
			function, _ := e.Fun.(*ast.Ident)
			s.anything = s.anything || function == nil || function.Name != "close"
			s.add(e.Args...)
		case *ast.ListLit:
			s.addList(e)
		case *ast.StructLit:
			s.addStruct(e)
		default:
			s.anything = true
		}
	}
}

func (s *shape) addNamed(name string) {
	switch kind, basic := basicKinds[name]; {
	case basic:
		s.kinds, s.anyText = s.kinds|kind, s.anyText || kind == cue.StringKind
	case len(s.values[name]) == 0:
		s.anything = true
	case !s.followed[name]:
		s.followed[name] = true
		s.add(s.values[name]...)
	}
}

func (s *shape) addUnary(e *ast.UnaryExpr) {
	bound, _ := e.X.(*ast.BasicLit)
	switch {
	case e.Op == token.MUL:
		s.add(e.X)
	case e.Op == token.MAT || e.Op == token.NMAT:
		s.addNamed("string")
	case bound != nil && (bound.Kind == token.INT || bound.Kind == token.FLOAT):
		s.addNamed("number")
	default:
		s.anything = true
	}
}

func (s *shape) addList(list *ast.ListLit) {
	s.kinds |= cue.ListKind
	for _, item := range list.Elts {
		if rest, isRest := item.(*ast.Ellipsis); isRest {
			if item = rest.Type; item == nil {
				item = top
			}
		}
		s.items = append(s.items, item)
	}
}

func (s *shape) addStruct(fields *ast.StructLit) {
	if len(fields.Elts) == 0 {
		s.kinds, s.anyKey = s.kinds|cue.StructKind, append(s.anyKey, top)
	}
	for _, declaration := range fields.Elts {
		switch d := declaration.(type) {
		case *ast.Field:
			s.kinds |= cue.StructKind
			if name := labelOf(d.Label); name == "" {
				s.anyKey = append(s.anyKey, d.Value)
			} else if !strings.HasPrefix(name, "#") {
				s.fields[name] = append(s.fields[name], d.Value)
			}
		case *ast.Ellipsis:
			s.kinds, s.anyKey = s.kinds|cue.StructKind, append(s.anyKey, top)
		case *ast.EmbedDecl:
			s.add(d.Expr)
		case *ast.Comprehension:
			s.add(d.Value)
		}
	}
}
