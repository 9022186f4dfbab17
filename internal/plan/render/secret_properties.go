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

// A delegated component is not rendered, so its Secrets cannot be looked at. Its templates tell what goes into them.

// allProperties is the key that has all of a component's or a trait's.
const allProperties = "properties"

// credentialName is for what no template tells: the values of a chart, and the variables of a Terraform module.
var credentialName = regexp.MustCompile(`(?i)(password|passwd|passphrase|token|secret|(secret|access|api|private)[-_]?key)$`)

// SecretProperties names the properties of a delegated component and its traits that may end up
// in a Secret. It errs on the side of naming too many, and names none of any other component.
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

// secretParameters returns the names of the parameters that a template's Secrets have their data from.
func secretParameters(template string) []string {
	file, err := syntaxOf(template)
	if err != nil {
		return nil // It makes no Secret.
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

// secretDataOf returns the values of the field data, under any condition, if a struct is a Secret.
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

// A tracer follows references back to parameters. It goes by names alone, so it follows every field of one name.
type tracer struct {
	// definitions has the values of fields and lets, and loops what each variable of a for runs through.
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

// textOf is empty unless an expression is a plain string.
func textOf(expr ast.Expr) (text string) {
	if basic, is := expr.(*ast.BasicLit); is {
		text, _ = literal.Unquote(basic.Value)
	}
	return text
}
