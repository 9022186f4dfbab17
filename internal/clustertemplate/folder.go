package clustertemplate

import (
	"bytes"
	_ "embed" // For configurations.yaml.
	"errors"
	"fmt"
	"slices"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The files that every folder has.
const (
	KustomizationFile  = "kustomization.yaml"
	configurationsFile = "configurations.yaml"
)

const (
	annotationFormat = "flotilla.oam.dev/format"
	annotationBranch = "flotilla.oam.dev/branch"
	format           = "1"

	heading = "# The manifest of one cluster: kustomize build prints it. Edit the patches and run\n" +
		"# flotilla cluster sync. To move the template's commit, run flotilla cluster promote.\n"
)

// configurations is in every folder. Add to it only at its end, since that is how an unedited copy is recognised.
//
//go:embed configurations.yaml
var configurations []byte

// A Folder is what makes one cluster from a template.
type Folder struct {
	Name, ClusterSet string
	Pin              Pin
	Patches          []Patch
}

// written has a kustomization's fields in the order in which they act.
type written struct {
	types.TypeMeta `yaml:",inline"`
	Metadata       types.ObjectMeta `yaml:"metadata"`
	Resources      []string         `yaml:"resources"`
	Patches        []types.Patch    `yaml:"patches,omitempty"`
	NamePrefix     string           `yaml:"namePrefix"`
	Transformers   []string         `yaml:"transformers"`
	Configurations []string         `yaml:"configurations"`
}

// Files returns the folder's files by name. They do not depend on what the
// template holds, so one who cannot read it can write them.
func (f Folder) Files() (map[string][]byte, error) {
	k := written{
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
	files[KustomizationFile] = text.Bytes()
	return files, err
}

// transformers act after the prefix, and do nothing to a template that lacks their kind.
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

// IsFolder reports whether a kustomization is that of a cluster's folder, however it has been edited.
func IsFolder(kustomization []byte) bool {
	return bytes.Contains(kustomization, []byte(annotationFormat))
}

// A Kustomization is a folder's, as people may have edited it since.
type Kustomization struct {
	Pin    Pin
	text   []byte
	fields types.Kustomization
	// resource is the template's place among the resources.
	resource int
	// edits stand in for the folder's files of the same names.
	edits map[string][]byte
}

// ReadKustomization finds the pin in a folder's kustomization.
func ReadKustomization(text []byte) (Kustomization, error) {
	k := Kustomization{text: text}
	if !IsFolder(text) {
		return k, errors.New("it was not made by flotilla cluster create")
	}
	if err := k.fields.Unmarshal(text); err != nil {
		return k, err
	}
	if k.fields.MetaData == nil || k.fields.MetaData.Annotations[annotationFormat] != format {
		return k, fmt.Errorf("its annotation %s is not %q; restore that, or use a newer flotilla", annotationFormat, format)
	}
	if k.resource = slices.IndexFunc(k.fields.Resources, isRemote); k.resource < 0 {
		return k, errors.New("none of its resources is a template's URL; restore that")
	}
	var err error
	k.Pin, err = parsePin(k.fields.Resources[k.resource], k.fields.MetaData.Annotations[annotationBranch])
	return k, err
}

// Cluster returns the name of the cluster that it was written for.
func (k Kustomization) Cluster() string { return k.fields.MetaData.Name }

// ClusterSet returns the set that it puts the cluster in, if it does not leave that to the template.
func (k Kustomization) ClusterSet() string {
	for _, text := range k.fields.Transformers {
		var transformer struct{ Patch string }
		var patch struct {
			Spec struct {
				ClusterSet string `yaml:"clusterSet"`
			}
		}
		if goyaml.Unmarshal([]byte(text), &transformer) == nil && goyaml.Unmarshal([]byte(transformer.Patch), &patch) == nil && patch.Spec.ClusterSet != "" {
			return patch.Spec.ClusterSet
		}
	}
	return ""
}
