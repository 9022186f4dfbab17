package main

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"

	"github.com/flotilla-oam/flotilla/internal/cli"
	"github.com/flotilla-oam/flotilla/internal/input"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// forEachPage runs a subtest for each page at the root and each page of the manual.
func forEachPage(t *testing.T, test func(t *testing.T, file, text string)) {
	t.Chdir(repositoryRoot)
	files := []string{"README.md", "CONTRIBUTING.md", "CHANGELOG.md"}
	must(t, filepath.WalkDir("docs", func(file string, _ fs.DirEntry, err error) error {
		if filepath.Ext(file) == ".md" {
			files = append(files, file)
		}
		return err
	}))
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile(file)
			must(t, err)
			test(t, file, string(text))
		})
	}
}

// anchors are those that GitHub makes of headings.
func anchors(text string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestTheManualsLinksResolve(t *testing.T) {
	checked := 0
	forEachPage(t, func(t *testing.T, file, text string) {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
			to, err := url.Parse(match[1])
			must(t, err)
			if to.IsAbs() {
				continue
			}
			checked++
			target := file
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(file), to.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("the link to %s: %v", to, err)
			} else if to.Fragment != "" {
				linked, err := os.ReadFile(target)
				must(t, err)
				if have := anchors(string(linked)); !slices.Contains(have, to.Fragment) {
					t.Errorf("the link to %s: %s has only %v", to, target, have)
				}
			}
		}
	})
	if checked == 0 {
		t.Error("no link was found")
	}
}

// Most blocks are parts of an Application, so each of our components, policies and steps is checked against its
// definition wherever it appears. A whole Application is validated too.
func TestTheManualsYAMLIsValid(t *testing.T) {
	values, parameters, checked := cuecontext.New(), map[string]cue.Value{}, 0
	for _, d := range ownDefinitions(t) {
		parameters[d.name] = closedParameter(t, values, d)
	}
	check := func(t *testing.T, v cue.Value) {
		name, _ := v.LookupPath(cue.ParsePath("type")).String()
		if parameter, properties := parameters[name], v.LookupPath(cue.ParsePath("properties")); parameter.Exists() && properties.Exists() {
			checked++
			if err := parameter.Unify(properties).Validate(cue.Concrete(true)); err != nil {
				t.Errorf("a %s: %v", name, err)
			}
		}
	}
	forEachPage(t, func(t *testing.T, file, text string) {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] != "yaml" {
				continue
			}
			// A document must be an object, which a list of components is not.
			indented := "block:\n  " + strings.ReplaceAll(block[2], "\n", "\n  ")
			documents, err := input.ReadYAML(file, strings.NewReader(strings.ReplaceAll(indented, "\n  ---\n", "\n---\nblock:\n")))
			must(t, err)
			for _, document := range documents {
				content := values.CompileBytes(document.JSON).LookupPath(cue.ParsePath("block"))
				must(t, content.Err())
				content.Walk(nil, func(v cue.Value) { check(t, v) })
				if api, _ := content.LookupPath(cue.ParsePath("apiVersion")).String(); api == "core.oam.dev/v1beta1" {
					validate(t, block[2])
				}
			}
		}
	})
	if checked == 0 {
		t.Error("no use of a definition was found")
	}
}

// closedParameter refuses unknown fields at every depth, as anything whose name begins with # does.
func closedParameter(t *testing.T, values *cue.Context, d definition) cue.Value {
	declare := func(name string, e ast.Expr) string {
		text, err := format.Node(e)
		must(t, err)
		return name + ": " + string(text) + "\n"
	}
	text := declare("#parameter", d.parameter)
	for name, e := range d.types {
		text += declare(name, e)
	}
	parameter := values.CompileString(text).LookupPath(cue.ParsePath("#parameter"))
	must(t, parameter.Err())
	return parameter
}

func validate(t *testing.T, application string) {
	var printed strings.Builder
	if cli.Run(t.Context(), []string{"validate", "-f", "-", "--inventory", "examples/fleet.yaml"}, strings.NewReader(application), &printed, &printed) != 0 {
		t.Errorf("with examples/fleet.yaml:\n%s\n%s", application, &printed)
	}
}
