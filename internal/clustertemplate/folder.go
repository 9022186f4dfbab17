package clustertemplate

import (
	"bytes"
	_ "embed" // For configurations.yaml.
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// The files that every folder has.
const (
	kustomizationFile  = "kustomization.yaml"
	configurationsFile = "configurations.yaml"
)

const (
	annotationFormat = "flotilla.oam.dev/format"
	annotationBranch = "flotilla.oam.dev/branch"
	format           = "1"

	heading = "# The manifest of one cluster: kustomize build prints it. Edit the patches and run\n" +
		"# flotilla cluster sync. To move the template's commit, run flotilla cluster promote.\n"
)

// configurations is copied into every folder. Only ever append to it: an unedited copy is recognised by
// being a prefix of the current text.
//
//go:embed configurations.yaml
var configurations []byte

// A Folder is the desired content of a cluster's folder: all that is needed to build the cluster from a template.
type Folder struct {
	Name, ClusterSet string
	Pin              Pin
	Patches          []Patch
}

// kustomizationYAML is the kustomization that we write. Its fields are in the order in which kustomize applies them.
type kustomizationYAML struct {
	types.TypeMeta `yaml:",inline"`
	Metadata       types.ObjectMeta `yaml:"metadata"`
	Resources      []string         `yaml:"resources"`
	Patches        []types.Patch    `yaml:"patches,omitempty"`
	NamePrefix     string           `yaml:"namePrefix"`
	Transformers   []string         `yaml:"transformers"`
	Configurations []string         `yaml:"configurations"`
}

// files returns the folder's files by name. They do not depend on the template's content, so a user who
// cannot read the template can still write them.
func (f Folder) files() (map[string][]byte, error) {
	k := kustomizationYAML{
		TypeMeta:  types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind},
		Metadata:  types.ObjectMeta{Name: f.Name, Annotations: map[string]string{annotationFormat: format}},
		Resources: []string{f.Pin.resource()}, NamePrefix: f.Name + "-", Transformers: f.transformers(), Configurations: []string{configurationsFile},
	}
	if f.Pin.Branch != "" {
		k.Metadata.Annotations[annotationBranch] = f.Pin.Branch
	}
	files := map[string][]byte{configurationsFile: configurations}
	for _, p := range f.Patches {
		files[p.File] = p.Text
		k.Patches = append(k.Patches, types.Patch{Path: p.File, Target: p.Target, Options: p.Options})
	}
	text := bytes.NewBufferString(heading)
	encoder := goyaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(k), encoder.Close())
	files[kustomizationFile] = text.Bytes()
	return files, err
}

// transformers returns the transformers that set the cluster's name and set. They run after the name
// prefix is added, and do nothing if the template has no object of their kind.
func (f Folder) transformers() []string {
	const transformer = `apiVersion: builtin
kind: PatchTransformer
metadata: {name: %s}
target: {group: %s, kind: %s}
options: {allowNameChange: %t}
patch: |
  kind: %[3]s
%[5]s`
	environment := fmt.Sprintf("  metadata: {name: %q}\n", f.Name)
	if f.ClusterSet != "" {
		environment += fmt.Sprintf("  spec: {clusterSet: %q}\n", f.ClusterSet)
	}
	all := []string{fmt.Sprintf(transformer, "environment", environmentKind.Group, environmentKind.Kind, true, environment)}
	if f.ClusterSet != "" {
		label := fmt.Sprintf("  metadata: {name: any, labels: {%s: %q}}\n", v1alpha1.LabelClusterSet, f.ClusterSet)
		all = append(all, fmt.Sprintf(transformer, "cluster-set", clusterAPIKind.Group, clusterAPIKind.Kind, false, label))
	}
	return all
}

// matches reports whether files are those that this or an earlier version writes for the folder.
func (f Folder) matches(files map[string][]byte) bool {
	ours, err := f.files()
	want, wantErr := readKustomization(ours[kustomizationFile])
	got, gotErr := readKustomization(files[kustomizationFile])
	count := len(ours)
	if got.hasScopedAddOns() {
		got.fields.Transformers, count = slices.DeleteFunc(got.fields.Transformers, func(t string) bool { return t == selectorsFile }), count+1
	}
	same := err == nil && wantErr == nil && gotErr == nil && len(files) == count && reflect.DeepEqual(got.fields, want.fields) && isUneditedConfigurations(files[configurationsFile])
	return same && !slices.ContainsFunc(f.Patches, func(p Patch) bool {
		text, err := io.ReadAll(input.DecodeText(bytes.NewReader(files[p.File])))
		return err != nil || !bytes.Equal(unambiguous(unixLines(text)), p.Text)
	})
}
