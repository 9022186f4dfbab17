package render

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
)

// KubeVela compiles the whole context again for each template. So the parts of the context that grow with the
// Application are left out, unless a template can read them. Otherwise the cost of rendering would grow with the square
// of the number of components.

// visibleComponents returns the part of context.components that the templates can read.
func (c *Component) visibleComponents() []common.ApplicationComponent {
	all := c.revision.Spec.Application.Spec.Components
	if c.usage.components {
		return all
	}
	own := []common.ApplicationComponent{}
	if c.usage.ownEntry {
		for i := range all {
			if all[i].Name == c.Spec.Name {
				own = append(own, all[i])
			}
		}
	}
	return own
}

// visibleAnnotations returns context.appAnnotations if a template can read it. It is large, because kubectl keeps a
// copy of the whole Application there.
func (c *Component) visibleAnnotations() map[string]string {
	if c.usage.annotations {
		return c.revision.Spec.Application.Annotations
	}
	return nil
}

// ownEntryReads returns the uses of context.components in a node that need no other component's entry:
//
//	context.components != _|_
//	for c in context.components if c.name == context.name
func ownEntryReads(node ast.Node) []ast.Node {
	var reads []ast.Node
	switch n := node.(type) {
	case *ast.BinaryExpr:
		_, bottom := n.Y.(*ast.BottomLit)
		value, _ := n.Y.(*ast.BasicLit)
		if isField(n.X, "context", "components") && (bottom || value != nil && value.Kind == token.NULL) {
			reads = append(reads, n.X)
		}
	case *ast.Comprehension:
		for i, clause := range n.Clauses[1:] {
			loop, isLoop := n.Clauses[i].(*ast.ForClause)
			filter, isFilter := clause.(*ast.IfClause)
			if isLoop && isFilter && loop.Key == nil && isField(loop.Source, "context", "components") && requiresOwnName(filter.Condition, loop.Value.Name) {
				reads = append(reads, loop.Source)
			}
		}
	}
	return reads
}

func requiresOwnName(condition ast.Expr, variable string) bool {
	binary, ok := condition.(*ast.BinaryExpr)
	if !ok {
		return false
	}
	if binary.Op == token.LAND {
		return requiresOwnName(binary.X, variable) || requiresOwnName(binary.Y, variable)
	}
	compares := func(parent string) bool {
		return slices.ContainsFunc([]ast.Expr{binary.X, binary.Y}, func(side ast.Expr) bool { return isField(side, parent, "name") })
	}
	return binary.Op == token.EQL && compares(variable) && compares("context")
}

// isField reports whether an expression is written as parent.name.
func isField(expr ast.Expr, parent, name string) bool {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	ident, ok := selector.X.(*ast.Ident)
	selected, _, _ := ast.LabelName(selector.Sel)
	return ok && ident.Name == parent && selected == name
}
