package render

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"k8s.io/utils/lru"
)

// syntaxTrees caches parsed templates, because many components use the same definition.
var syntaxTrees = lru.New(64)

// syntaxOf parses a template. Callers share the result, and must not change it.
func syntaxOf(template string) (*ast.File, error) {
	if known, found := syntaxTrees.Get(template); found {
		return known.(*ast.File), nil
	}
	file, err := parser.ParseFile("template", template)
	if err == nil && len(template) <= maxCachedTemplate {
		syntaxTrees.Add(template, file)
	}
	return file, err
}

// maxCachedTemplate limits the memory that users' definitions can take up in the cache.
const maxCachedTemplate = 64 << 10
