package corpus

import (
	"bufio"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/definition"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// A fileObject is an object from a file of KubeVela's module.
type fileObject struct {
	file string
	*unstructured.Unstructured
}

// A module holds the objects in KubeVela's examples and tests, and those that its chart installs.
type module struct {
	applications []fileObject
	// others and installed are by kind.
	others, installed map[string][]fileObject
	// schema is that of the CRD for Applications.
	schema crdvalidation.SchemaValidator
}

var (
	exampleOrTest = regexp.MustCompile(`^(docs/examples|test|e2e)/|/(testdata|test-data)/|_test\.go$`)
	codeBlock     = regexp.MustCompile("(?s)```[a-z]*\n(.*?)```")
	cueDefinition = regexp.MustCompile(`(?m)^\s+type:\s+"(component|trait|policy|workflow-step)"`)
	helmAction    = regexp.MustCompile(`{{ include "systemDefinitionNamespace" \. }}`)
)

func gather(t *testing.T, files fs.FS) module {
	t.Helper()
	m := module{others: map[string][]fileObject{}, installed: map[string][]fileObject{}, schema: applicationSchema(t, files)}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		inChart := path.Dir(name) == "charts/vela-core/templates/defwithtemplate"
		if err != nil || entry.IsDir() || !inChart && !exampleOrTest.MatchString(name) {
			return err
		}
		data, err := fs.ReadFile(files, name)
		for _, text := range manifestsIn(name, helmAction.ReplaceAllString(string(data), "vela-system")) {
			for _, object := range decode(text) {
				switch f, kind := (fileObject{name, object}), object.GetKind(); {
				case inChart:
					m.installed[kind] = append(m.installed[kind], f)
				case object.GroupVersionKind() == v1beta1.ApplicationKindVersionKind:
					m.applications = append(m.applications, f)
				default:
					m.others[kind] = append(m.others[kind], f)
				}
			}
		}
		return err
	})
	must(t, err)
	return m
}

func applicationSchema(t *testing.T, files fs.FS) crdvalidation.SchemaValidator {
	t.Helper()
	text, err := fs.ReadFile(files, "charts/vela-core/crds/core.oam.dev_applications.yaml")
	must(t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	var schema apiextensions.JSONSchemaProps
	must(t, yaml.Unmarshal(text, &crd))
	must(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &schema, nil))
	validator, _, err := crdvalidation.NewSchemaValidator(&schema)
	must(t, err)
	return validator
}

// manifestsIn returns the texts of a file that may be YAML: all of it, its code blocks or its strings.
func manifestsIn(name, text string) []string {
	var texts []string
	switch path.Ext(name) {
	case ".yaml", ".yml":
		return []string{text}
	case ".md":
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			texts = append(texts, block[1])
		}
	case ".go":
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(text)), []byte(text), nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			if kind == token.STRING && strings.Contains(literal, "apiVersion") {
				unquoted, _ := strconv.Unquote(literal) // The module compiles.
				texts = append(texts, unquoted)
			}
		}
	case ".cue":
		var def definition.Definition
		if cueDefinition.MatchString(text) && def.FromCUEString(text, nil) == nil {
			data, _ := def.MarshalJSON() // Decoded JSON can always be encoded.
			return []string{string(data)}
		}
	}
	return texts
}

// decode returns the Kubernetes objects in a text. It skips anything else, such as
// a shell command or a Helm template.
func decode(text string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		document, err := reader.Read()
		if err != nil {
			return objects
		}
		object := &unstructured.Unstructured{}
		if data, err := yaml.YAMLToJSON(document); err == nil && object.UnmarshalJSON(data) == nil {
			objects = append(objects, object)
		}
	}
}

// A sample is an Application of the corpus.
type sample struct {
	fileObject
	id string
}

// samples returns the Applications, without duplicates within a folder. Each is identified by its file and name.
func (m module) samples() []sample {
	var samples []sample
	seen, named := map[string]bool{}, map[string]int{}
	for _, app := range m.applications {
		content, _ := json.Marshal([]any{path.Dir(app.file), app.Object}) // Decoded JSON can always be encoded.
		if seen[string(content)] {
			continue
		}
		seen[string(content)] = true
		id := app.file + ": " + app.GetName()
		if named[id]++; named[id] > 1 {
			id += fmt.Sprintf(" (%d)", named[id])
		}
		samples = append(samples, sample{app, id})
	}
	return samples
}

// definition returns the definition that a file most likely refers to. It prefers one in the same file, then one in
// the same folder, then the one that KubeVela installs, and then the nearest. It returns nil if there is none.
func (m module) definition(file, kind, name string) *unstructured.Unstructured {
	var nearest fileObject
	for _, f := range m.others[kind] {
		if f.GetName() == name && (nearest.file == "" || nearness(file, f.file) > nearness(file, nearest.file)) {
			nearest = f
		}
	}
	for _, f := range m.installed[kind] {
		if f.GetName() == name && path.Dir(nearest.file) != path.Dir(file) {
			return f.Unstructured
		}
	}
	return nearest.Unstructured
}

// nearness is higher the more folders two files share, and highest for one file.
func nearness(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	shared := 0
	for shared < min(len(first), len(second)) && first[shared] == second[shared] {
		shared++
	}
	return 100*shared - len(second)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
