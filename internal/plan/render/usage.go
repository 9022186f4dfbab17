package render

import (
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
)

// usage is what a component's templates depend on besides their parameters.
type usage struct {
	cluster, clusterVersion bool
	// output is the component's objects, which in a late trait are the live ones.
	output bool
	// provider names the first thing they call that rendering may not.
	provider string
	// helm is set if one of those things is Helm.
	helm bool
	// components is the Application's list of them, and revision all else that a new revision may change.
	components, revision bool
	// ownEntry is the component's own item in that list, and annotations the Application's.
	ownEntry, annotations bool
}

// note adds what one template uses. It may find too much, never too little.
func (u *usage) note(template string) error {
	file, err := syntaxOf(template)
	if err != nil {
		return err
	}
	for _, spec := range file.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); callsOut(path) {
			u.provider, u.helm = path, u.helm || path == "vela/helm"
		}
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.Field); ok {
			if name, _, _ := ast.LabelName(f.Label); name == "processing" {
				u.provider = "processing.http"
			}
		}
	}
	var narrow []ast.Node
	ast.Walk(file, func(node ast.Node) bool {
		if slices.Contains(narrow, node) {
			u.ownEntry = true
			return false
		}
		narrow = append(narrow, ownEntryReads(node)...)
		return u.visit(node)
	}, nil)
	return nil
}

var standardLibrary = []string{"crypto", "encoding", "list", "math", "net", "path", "regexp", "strconv", "strings", "struct", "text", "time", "uuid"}

func callsOut(importPath string) bool {
	root, _, _ := strings.Cut(importPath, "/")
	return !slices.Contains(standardLibrary, root) && !slices.Contains(pureProviders, importPath)
}

func (u *usage) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.SelectorExpr:
		if isContext(n.X) {
			name, _, _ := ast.LabelName(n.Sel)
			u.read(name)
			return false
		}
	case *ast.IndexExpr:
		if key, ok := n.Index.(*ast.BasicLit); ok && isContext(n.X) {
			name, _ := literal.Unquote(key.Value)
			u.read(name)
			return false
		}
	case *ast.Field:
		// A template that declares the context can read it by an alias, or from inside.
		if name, _, _ := ast.LabelName(n.Label); name == "context" {
			u.readAll()
		}
	case *ast.Ident:
		if isContext(n) {
			u.readAll()
		}
	}
	return true
}

func (u *usage) read(name string) {
	u.cluster = u.cluster || name == "cluster"
	u.clusterVersion = u.clusterVersion || name == "clusterVersion"
	u.output = u.output || name == "output" || name == "outputs"
	u.components = u.components || name == "components"
	u.annotations = u.annotations || name == "appAnnotations"
	u.revision = u.revision || !slices.Contains(stableContext, name)
}

// stableContext has the fields of the context that Component.inputs and a viewpoint account for.
var stableContext = []string{"name", "appName", "namespace", "cluster", "clusterVersion", "output", "outputs", "components", "componentType", "revision"}

func (u *usage) readAll() {
	u.cluster, u.clusterVersion, u.output, u.revision, u.components, u.annotations = true, true, true, true, true, true
}

func isContext(expr ast.Expr) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Name == "context"
}
