package render

import (
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
)

// usage records what a component's templates depend on, besides their parameters.
type usage struct {
	cluster, clusterVersion bool
	// output is set if they read the component's objects. In a PostDispatch trait, those are the live objects.
	output bool
	// provider is the name of a provider that they call and that rendering does not allow.
	provider string
	// helm is set if they call the Helm provider.
	helm bool
	// components is set if they read the Application's list of components, and revision if they read anything else that
	// a new revision may change.
	components, revision bool
	// ownEntry is set if they read the component's own item in that list, and annotations if they read the
	// Application's annotations.
	ownEntry, annotations bool
}

// add records what one template uses. It may record too much, but never too little.
func (u *usage) add(template string) error {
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

// stableContext lists the fields of the context that Component.inputs and a viewpoint already cover.
var stableContext = []string{"name", "appName", "namespace", "cluster", "clusterVersion", "output", "outputs", "components", "componentType", "revision"}

func (u *usage) readAll() {
	u.cluster, u.clusterVersion, u.output, u.revision, u.components, u.annotations = true, true, true, true, true, true
}

func isContext(expr ast.Expr) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Name == "context"
}
