package main

import "slices"

const pathNotation = "In a path, `[]` is each item of a list and `KEY` is each key of a map.\n" +
	"A required field of an optional object is required only once that object is given.\n"

func parametersPage(addon definition) []byte {
	var p page
	p.add(notice+"# The addon's parameters\n\n%s\n", "the +usage comments in addon/parameter.cue", addon.description)
	p.table("Parameter", "Type", "Default", "Meaning")
	p.fields("", addon.shapeOf(addon.parameter), nil)
	return p.text
}

func definitionsPage(definitions []definition) []byte {
	var p page
	p.add(notice+"# Definitions\n\n", "the +usage comments in definitions/")
	p.add("Types are in CUE's notation. " + pathNotation)
	p.table("Name", "Kind")
	for _, d := range definitions {
		p.row("["+code(d.name)+"](#"+d.name+")", d.kind)
	}
	for _, d := range definitions {
		p.add("\n## %s\n\n%s\n", d.name, prose(d.description))
		p.table("Property", "Type", "Default", "Meaning")
		// A type with a name is listed once, however many fields have it.
		types := p.fields("", d.shapeOf(d.parameter), nil)
		for i := 0; i < len(types); i++ {
			p.add("\nEach %s has:\n", code(types[i].named))
			p.table("Property", "Type", "Default", "Meaning")
			types = p.fields("", types[i], types)
		}
	}
	return p.text
}

// fields adds a row for each field at any depth, and adds the named types that it meets to those seen.
func (p *page) fields(prefix string, s shape, seen []shape) []shape {
	for _, f := range s.fields {
		preset := code(f.preset)
		if f.required {
			preset = "required"
		}
		p.row(code(prefix+f.name), code(f.kind), preset, prose(f.usage))
		if f.named == "" {
			seen = p.fields(prefix+f.name+f.into+".", f.shape, seen)
		} else if !slices.ContainsFunc(seen, func(s shape) bool { return s.named == f.named }) {
			seen = append(seen, f.shape)
		}
	}
	return seen
}
