package source

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// An Application is a KubeVela Application together with the file that it was read from.
type Application struct {
	*v1beta1.Application
	Document input.Document
	// Checkable is set if the Application was decoded well enough to be checked
	// further, even if reading it found problems.
	Checkable bool

	// fileDocuments holds all documents of the Application's file.
	fileDocuments []input.Document
}

// FindApplication returns the only Application among a file's documents. namespace
// is used if the Application has none.
func FindApplication(file string, documents []input.Document, namespace string) (Application, error) {
	all := documents
	documents = slices.DeleteFunc(slices.Clone(all), func(d input.Document) bool {
		return d.Kind != v1beta1.ApplicationKind || !strings.HasPrefix(d.APIVersion, v1beta1.Group+"/")
	})
	if len(documents) == 0 && len(all) == 1 {
		return Application{}, input.ErrorAt(all[0].Position("kind"), "found apiVersion %q and kind %q; an Application has apiVersion %s and kind Application",
			all[0].APIVersion, all[0].Kind, v1beta1.SchemeGroupVersion)
	}
	if len(documents) == 0 {
		return Application{}, input.ErrorAt(input.Position{File: file}, "holds no Application; it needs apiVersion %s and kind Application", v1beta1.SchemeGroupVersion)
	}
	if len(documents) > 1 {
		return Application{}, input.ErrorAt(documents[1].Position("kind"), "a second Application; give each a file of its own")
	}
	app := Application{Application: &v1beta1.Application{}, Document: documents[0], fileDocuments: all}
	problems := input.Decode(app.Document.JSON, app.Application, nil)
	if len(problems) == 0 {
		problems = checkNames(app.Application)
		app.Checkable = len(problems) == 0
	} else {
		app.Checkable = kjson.Unmarshal(app.Document.JSON, app.Application) == nil && len(checkNames(app.Application)) == 0
	}
	if got, want := app.Document.APIVersion, v1beta1.SchemeGroupVersion.String(); got != want {
		problems = append(problems, input.ProblemAt(field.NewPath("apiVersion"), "an Application has apiVersion %s, not %q", want, got))
	}
	app.Namespace = cmp.Or(app.Namespace, namespace)
	return app, app.Document.Locate(problems).OrNil()
}

// FromHub wraps an Application from the hub as if it had been read from a file.
func FromHub(app *v1beta1.Application) (Application, error) {
	text, err := input.MarshalYAML(app)
	if err != nil {
		return Application{}, err
	}
	documents, err := input.ReadYAML("<the hub's Application>", bytes.NewReader(text))
	if err != nil {
		return Application{}, err
	}
	return Application{Application: app, Document: documents[0], Checkable: true}, nil
}

// checkNames refuses missing and duplicate names, as KubeVela's admission webhook does.
func checkNames(app *v1beta1.Application) input.Problems {
	var problems input.Problems
	claim := func(taken map[string]bool, name string, at *field.Path) {
		if name == "" {
			problems = append(problems, input.ProblemAt(at, "has no name; give it one"))
		} else if taken[name] {
			problems = append(problems, input.ProblemAt(at.Child("name"), "the name %q is used twice; rename one", name))
		}
		taken[name] = true
	}
	claim(map[string]bool{}, app.Name, field.NewPath("metadata"))
	components, steps := map[string]bool{}, map[string]bool{}
	for i, c := range app.Spec.Components {
		claim(components, c.Name, field.NewPath("spec", "components").Index(i))
	}
	for _, s := range kubevela.Steps(app) {
		if s.Name != "" { // KubeVela names a step that has no name.
			claim(steps, s.Name, s.Path)
		}
	}
	return problems
}
