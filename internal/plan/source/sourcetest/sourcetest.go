// Package sourcetest builds revisions and fleets from text, for tests. It writes
// only to the test's temporary directory.
package sourcetest

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

var builtIn = sync.OnceValues(func() (source.Definitions, error) {
	definitions := source.NewDefinitions()
	return definitions, definitions.AddBuiltIn()
})

// Revision returns a revision of the Application default/shop, whose spec is
// given as YAML. It has the built-in definitions, and those given as CUE.
func Revision(t testing.TB, spec string, cueDefinitions ...string) *v1beta1.ApplicationRevision {
	t.Helper()
	text := "apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: shop}\nspec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ")
	app, err := source.FindApplication("app.yaml", read(t, text), "default")
	must(t, err)
	shared, err := builtIn()
	must(t, err)
	revision := shared.Revision(app.Application).DeepCopy()

	extra := source.NewDefinitions()
	for _, definition := range cueDefinitions {
		file := filepath.Join(t.TempDir(), "definition.cue")
		must(t, os.WriteFile(file, []byte(definition), 0o600))
		must(t, extra.AddPath(file))
	}
	added := extra.Revision(app.Application).Spec
	for name, definition := range added.ComponentDefinitions {
		revision.Spec.ComponentDefinitions[name] = definition
	}
	for name, definition := range added.TraitDefinitions {
		revision.Spec.TraitDefinitions[name] = definition
	}
	return revision
}

// Fleet returns the fleet of an inventory file.
func Fleet(t testing.TB, inventory string) fleet.Fleet {
	t.Helper()
	parsed, err := fleet.ParseInventory(read(t, inventory))
	must(t, err)
	return parsed.Fleet()
}

func read(t testing.TB, text string) []input.Document {
	t.Helper()
	documents, err := input.ReadYAML("test.yaml", strings.NewReader(text))
	must(t, err)
	return documents
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
