package render

import (
	"regexp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// A delegated component is not rendered, so its Secrets cannot be inspected. Instead, this file reads its templates to
// find the properties that go into Secrets.

// allProperties is the key that holds all the properties of a component or a trait.
const allProperties = "properties"

// credentialName finds credentials by name where there is no template to read: in the values of a chart, and in the
// variables of a Terraform module.
var credentialName = regexp.MustCompile(`(?i)(password|passwd|passphrase|token|secret|(secret|access|api|private)[-_]?key)$`)

// SecretProperties returns the names of the properties of a delegated component and its traits that may end up in a
// Secret. When in doubt it includes a name. It returns nil for a component that is not delegated.
func (c *Component) SecretProperties() masking.Keys {
	if c.Opaque == "" {
		return nil
	}
	names := sets.New[string]()
	for _, template := range c.templates {
		names.Insert(secretParameters(template)...)
	}
	walkProperties(c.Spec, func(at input.FieldPath, value any) {
		_, isText := value.(string)
		if key, isKey := at[len(at)-1].(string); isKey && isText && credentialName.MatchString(key) {
			names.Insert(key)
		}
	})
	return sets.List(names)
}

// secretParameters returns the names of the parameters that supply the data of a template's Secrets.
func secretParameters(template string) []string {
	file, err := syntaxOf(template)
	if err != nil {
		return nil // A template that does not parse creates no Secret.
	}
	t := tracer{definitions: map[string][]ast.Node{}, loops: map[string][]ast.Node{}, followed: sets.New[ast.Node](), names: sets.New[string]()}
	var data []ast.Node
	ast.Walk(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Field:
			name := labelOf(n.Label)
			if t.definitions[name] = append(t.definitions[name], n.Value); name == "stringData" {
				data = append(data, n.Value)
			}
			return name != "parameter"
		case *ast.LetClause:
			t.definitions[n.Ident.Name] = append(t.definitions[n.Ident.Name], n.Expr)
		case *ast.ForClause:
			t.loops[n.Value.Name] = append(t.loops[n.Value.Name], n.Source)
		case *ast.StructLit:
			data = append(data, secretDataOf(n)...)
		}
		return true
	}, nil)
	t.follow(data...)
	return t.names.UnsortedList()
}

// secretDataOf returns the values of a struct's data field, including conditional ones, if the struct is a Secret.
func secretDataOf(object *ast.StructLit) (data []ast.Node) {
	if textOf(fieldsOf(object.Elts)["kind"]) != "Secret" {
		return nil
	}
	ast.Walk(object, func(node ast.Node) bool {
		field, isField := node.(*ast.Field)
		if isField && labelOf(field.Label) == "data" {
			data = append(data, field.Value)
		}
		return !isField
	}, nil)
	return data
}

// A tracer follows references back to parameters. It ignores scopes, so it follows every field that has the name.
type tracer struct {
	// definitions has the values of fields and lets. loops has what each variable of a for clause iterates over.
	definitions, loops map[string][]ast.Node
	followed           sets.Set[ast.Node]
	names              sets.Set[string]
}

func (t tracer) follow(nodes ...ast.Node) {
	for _, node := range nodes {
		if !t.followed.Has(node) {
			t.followed.Insert(node)
			ast.Walk(node, t.visit, nil)
		}
	}
}

func (t tracer) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.Field:
		t.follow(n.Value)
		return false
	case *ast.Comprehension:
		t.follow(n.Value) // Its clauses count only through their variables.
		return false
	}
	root, last := referenceOf(node)
	switch {
	case root == "":
		return true
	case root == "parameter" && last == "":
		t.names.Insert(allProperties)
	case last == "":
		t.follow(slices.Concat(t.definitions[root], t.loops[root])...)
	case root == "parameter" || t.loops[root] != nil:
		t.names.Insert(last)
	default:
		t.follow(t.definitions[root]...)
	}
	return false
}

// referenceOf returns the first and the last name of a reference such as a.b["c"]. Both are empty for any other node.
func referenceOf(node ast.Node) (root, last string) {
	switch n := node.(type) {
	case *ast.Ident:
		return n.Name, ""
	case *ast.SelectorExpr:
		root, _ = referenceOf(n.X)
		return root, labelOf(n.Sel)
	case *ast.IndexExpr:
		if root, last = referenceOf(n.X); textOf(n.Index) != "" {
			last = textOf(n.Index)
		}
	}
	return root, last
}

// textOf returns the value of a string literal, or "" for any other expression.
func textOf(expr ast.Expr) (text string) {
	if basic, is := expr.(*ast.BasicLit); is {
		text, _ = literal.Unquote(basic.Value)
	}
	return text
}
