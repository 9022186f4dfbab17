package main

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
)

// A definition is a definition for users, or the addon's own parameters.
type definition struct {
	name, kind, description string
	// parameter is CUE, and may refer to the types, whose names begin with #.
	parameter ast.Expr
	types     map[string]ast.Expr
}

// readDefinitions skips the definitions that only Flotilla uses. The addon comes last.
func readDefinitions(repository fs.FS) ([]definition, error) {
	files, err := fs.Glob(repository, "definitions/*.cue")
	if err != nil {
		return nil, err
	}
	var definitions []definition
	for _, file := range files {
		top, err := parse(repository, file)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(strings.TrimPrefix(file, "definitions/"), ".cue")
		header := lookup(top, name)
		if text(lookup(header, "labels", "ui-hidden")) == "true" {
			continue
		}
		d := newDefinition(name, text(lookup(header, "type")), text(lookup(header, "description")), lookup(top, "template"))
		if d.kind == "" || d.description == "" || d.parameter == nil {
			return nil, fmt.Errorf("%s: want %s with a type and a description, and a template with a parameter", file, name)
		}
		definitions = append(definitions, d)
	}
	slices.SortStableFunc(definitions, func(a, b definition) int { return strings.Compare(a.kind, b.kind) })
	addon, err := parse(repository, "addon/parameter.cue")
	return append(definitions, newDefinition("flotilla", "addon", "Give these as `NAME=VALUE` to `vela addon enable`, and later to `vela addon upgrade`.", addon)), err
}

func newDefinition(name, kind, description string, template ast.Expr) definition {
	d := definition{name, kind, description, lookup(template, "parameter"), map[string]ast.Expr{}}
	for _, f := range fieldsOf(template) {
		if strings.HasPrefix(nameOf(f), "#") {
			d.types[nameOf(f)] = f.Value
		}
	}
	return d
}

func parse(repository fs.FS, name string) (ast.Expr, error) {
	source, err := fs.ReadFile(repository, name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(name, source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	return &ast.StructLit{Elts: file.Decls}, nil
}

func fieldsOf(e ast.Expr) []*ast.Field {
	var fields []*ast.Field
	if object, is := e.(*ast.StructLit); is {
		for _, element := range object.Elts {
			if f, is := element.(*ast.Field); is {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// nameOf returns a field's name, or "" for a pattern such as [string].
func nameOf(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}

func lookup(e ast.Expr, path ...string) ast.Expr {
	if len(path) == 0 {
		return e
	}
	for _, f := range fieldsOf(e) {
		if nameOf(f) != path[0] {
			continue
		}
		if found := lookup(f.Value, path[1:]...); found != nil {
			return found
		}
	}
	return nil
}

// text returns the value of a string, or "" for any other expression.
func text(e ast.Expr) string {
	if value, is := e.(*ast.BasicLit); is {
		unquoted, _ := literal.Unquote(value.Value)
		return unquoted
	}
	return ""
}
