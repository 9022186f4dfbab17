package main

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"
)

// A shape describes the allowed values of a field.
type shape struct {
	// kind is the type as the manual shows it, and preset is the default in CUE.
	kind, preset string
	// fields are the fields of an object. That object is the value itself, or is reached by the path into, which is []
	// or .KEY.
	fields []field
	into   string
	// named is the type whose fields these are, if it has a name.
	named string
}

type field struct {
	shape
	name, usage string
	required    bool
}

// shapeOf reads CUE as it is written. Evaluating it would lose the order of fields and the names of types.
func (d definition) shapeOf(e ast.Expr) shape {
	switch e := e.(type) {
	case *ast.Ident:
		if target := d.types[e.Name]; target != nil {
			s := d.shapeOf(target)
			if len(s.fields) > 0 {
				s.named = strings.TrimPrefix(e.Name, "#")
				s.kind = strings.Replace(s.kind, "object", s.named, 1)
			}
			return s
		} else if e.Name == "_" {
			return shape{kind: "any"}
		}
	case *ast.CallExpr:
		if source(e.Fun) == "close" {
			return d.shapeOf(e.Args[0])
		}
	case *ast.StructLit:
		return d.objectShape(e)
	case *ast.ListLit:
		if len(e.Elts) == 1 {
			if items, is := e.Elts[0].(*ast.Ellipsis); is && items.Type != nil {
				return d.shapeOf(items.Type).within("[...", "]", "[]")
			}
		}
	case *ast.BinaryExpr:
		if e.Op == token.OR {
			return d.choiceShape(e)
		}
	}
	return shape{kind: source(e)}
}

func (s shape) within(before, after, step string) shape {
	s.kind, s.into, s.preset = before+s.kind+after, step+s.into, ""
	return s
}

func (d definition) objectShape(object ast.Expr) shape {
	s := shape{kind: "object"}
	for _, f := range fieldsOf(object) {
		value := d.shapeOf(f.Value)
		if nameOf(f) == "" {
			return value.within("{[string]: ", "}", ".KEY")
		}
		// A list or a map that is left out is an empty one.
		canBeEmpty := strings.HasPrefix(value.kind, "[...") || strings.HasPrefix(value.kind, "{[")
		s.fields = append(s.fields, field{value, nameOf(f), usageOf(f), f.Constraint != token.OPTION && value.preset == "" && !canBeEmpty})
	}
	return s
}

func (d definition) choiceShape(choice ast.Expr) shape {
	var s shape
	var kinds []string
	choices := alternatives(choice)
	// A default is one of the choices only among constants, as in *"a" | "b".
	constants := !slices.ContainsFunc(choices[1:], func(e ast.Expr) bool { _, is := e.(*ast.BasicLit); return !is })
	for _, e := range choices {
		if marked, is := e.(*ast.UnaryExpr); is && marked.Op == token.MUL {
			if s.preset = source(marked.X); constants {
				kinds = append(kinds, s.preset)
			}
			continue
		}
		one := d.shapeOf(e)
		kinds, s.fields = append(kinds, one.kind), append(s.fields, one.fields...)
		s.into, s.named = cmp.Or(s.into, one.into), cmp.Or(s.named, one.named)
	}
	s.kind = strings.Join(kinds, " | ")
	return s
}

func alternatives(e ast.Expr) []ast.Expr {
	if either, is := e.(*ast.BinaryExpr); is && either.Op == token.OR {
		return append(alternatives(either.X), alternatives(either.Y)...)
	}
	return []ast.Expr{e}
}

func usageOf(f *ast.Field) string {
	for _, group := range ast.Comments(f) {
		for _, comment := range group.List {
			if usage, is := strings.CutPrefix(comment.Text, "// +usage="); is {
				return usage
			}
		}
	}
	return ""
}

// source formats an expression on one line.
func source(e ast.Expr) string {
	formatted, err := format.Node(e)
	if err != nil {
		panic(err) // Formatting cannot fail, because the expression has just been parsed.
	}
	return strings.NewReplacer("[ ", "[", ", ]", "]").Replace(strings.Join(strings.Fields(string(formatted)), " "))
}
