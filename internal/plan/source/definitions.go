package source

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/definitions"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// Definitions holds component and trait definitions by name. A definition replaces an earlier one with the same name.
type Definitions struct {
	components map[string]*v1beta1.ComponentDefinition
	traits     map[string]*v1beta1.TraitDefinition
	// revisions are used only if an Application pins their version.
	revisions map[string]*v1beta1.DefinitionRevision
}

// NewDefinitions returns an empty set of definitions.
func NewDefinitions() Definitions {
	return Definitions{map[string]*v1beta1.ComponentDefinition{}, map[string]*v1beta1.TraitDefinition{}, map[string]*v1beta1.DefinitionRevision{}}
}

// Revision returns the first ApplicationRevision that KubeVela would create for an Application.
func (d Definitions) Revision(app *v1beta1.Application) *v1beta1.ApplicationRevision {
	revision := &v1beta1.ApplicationRevision{}
	revision.Name, revision.Namespace = app.Name+"-v1", app.Namespace
	revision.Spec.Application = *app
	revision.Spec.ComponentDefinitions, revision.Spec.TraitDefinitions = d.components, d.traits
	return revision
}

// AddBuiltIn adds KubeVela's definitions and Flotilla's.
func (d Definitions) AddBuiltIn() error {
	if err := d.addFolder(definitions.Files, ""); err != nil {
		return err
	}
	if d.components["webservice"] == nil {
		return errors.New("this binary is missing KubeVela's built-in definitions; build it with make build")
	}
	return nil
}

// AddPath adds the definitions in a CUE or YAML file, or in all those under a folder.
func (d Definitions) AddPath(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return d.addFolder(os.DirFS(name), name)
	}
	return d.addFile(os.DirFS(filepath.Dir(name)), filepath.Base(name), name)
}

func (d Definitions) addFolder(folder fs.FS, shownAs string) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch extension := strings.ToLower(path.Ext(name)); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && (extension == ".cue" || extension == ".yaml" || extension == ".yml" || extension == ".json"):
			return d.addFile(folder, name, filepath.Join(shownAs, name))
		}
		return nil
	})
}

func (d Definitions) addFile(folder fs.FS, name, shownAs string) error {
	file, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if strings.EqualFold(path.Ext(name), ".cue") {
		text, err := input.ReadText(file)
		if err == nil {
			err = d.addCUE(string(text))
		}
		if err != nil {
			return input.ErrorInFile(shownAs, err)
		}
		return nil
	}
	documents, err := input.ReadYAML(shownAs, file)
	for _, doc := range documents {
		if err := d.add(doc.Kind, doc.JSON); err != nil {
			return input.ErrorAt(doc.Position(""), "%w", err)
		}
	}
	return err
}

func (d Definitions) addCUE(text string) error {
	data, err := render.ConvertDefinition(text)
	var object metav1.TypeMeta
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	if err != nil {
		return err
	}
	return d.add(object.Kind, data)
}

// add decodes one definition. It skips other kinds, such as policy and step definitions, which render nothing.
func (d Definitions) add(kind string, data []byte) error {
	switch kind {
	case v1beta1.ComponentDefinitionKind:
		return addTo(d.components, data)
	case v1beta1.TraitDefinitionKind:
		return addTo(d.traits, data)
	case v1beta1.DefinitionRevisionKind:
		return addTo(d.revisions, data)
	}
	return nil
}

func addTo[T any, P interface {
	*T
	client.Object
}](definitions map[string]*T, data []byte) error {
	def := P(new(T))
	if err := json.Unmarshal(data, def); err != nil {
		return err
	}
	definitions[def.GetName()] = def
	return nil
}
