package clustertemplate

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
)

// isClusterFolder reports whether a kustomization is that of a cluster's folder, even if it has been edited.
func isClusterFolder(kustomization []byte) bool {
	return bytes.Contains(kustomization, []byte(annotationFormat))
}

// A kustomization is the kustomization of a cluster's folder, which people may have edited since we wrote it.
type kustomization struct {
	Pin    Pin
	text   []byte
	fields types.Kustomization
	// resource is the index of the template in the list of resources.
	resource int
	// edits are the files that have been changed since the folder was read. They replace the folder's
	// files of the same names.
	edits map[string][]byte
}

// readKustomization parses a folder's kustomization, and finds the pin in it.
func readKustomization(text []byte) (kustomization, error) {
	k := kustomization{text: text}
	if !isClusterFolder(text) {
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

// clusterName returns the name of the cluster that the kustomization was written for.
func (k kustomization) clusterName() string { return k.fields.MetaData.Name }

// clusterSet returns the set that the kustomization puts the cluster in, or "" if it leaves that to the template.
func (k kustomization) clusterSet() string {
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

// layout has the parts of a kustomization that we edit, with their positions in its text.
type layout struct {
	Metadata     struct{ Annotations goyaml.Node }
	Transformers goyaml.Node
}

func (k kustomization) layout() (l layout) {
	_ = goyaml.Unmarshal(k.text, &l) // If this fails, the edit has no effect, which the callers check for.
	return l
}

func (k kustomization) with(file string, text []byte) kustomization {
	edits := map[string][]byte{}
	maps.Copy(edits, k.edits)
	edits[file], k.edits = text, edits
	return k
}

func (k kustomization) rewritten(text []byte) (kustomization, error) {
	if bytes.Equal(text, k.text) {
		return k, nil
	}
	next, err := readKustomization(text)
	next.edits = k.edits
	return next.with(kustomizationFile, text), err
}

// withCommit returns the kustomization pinned to another commit. Every other byte stays the same.
func (k kustomization) withCommit(commit string) (kustomization, error) {
	return k.rewritten(bytes.ReplaceAll(k.text, []byte("?ref="+k.Pin.Commit), []byte("?ref="+commit)))
}

// withBranch returns the kustomization with another branch for promotions to follow.
func (k kustomization) withBranch(branch string) (kustomization, error) {
	if branch == k.Pin.Branch {
		return k, nil
	}
	annotations := k.layout().Metadata.Annotations
	text := prepend(k.text, &annotations, annotationBranch+": "+strconv.Quote(branch))
	for pair := range slices.Chunk(annotations.Content, 2) {
		if pair[0].Value == annotationBranch {
			text = replaceScalar(k.text, pair[1], strconv.Quote(branch))
		}
	}
	next, err := k.rewritten(text)
	if err != nil || next.Pin.Branch != branch {
		return k, fmt.Errorf("cannot edit the annotations in %s; set %s to %s there yourself", kustomizationFile, annotationBranch, branch)
	}
	return next, nil
}

// withCurrentConfigurations updates the folder's configurations.yaml, unless someone has edited it. We
// only ever append to that file, so an unedited older copy is a prefix of the current one.
func (k kustomization) withCurrentConfigurations(read func(file string) ([]byte, error)) kustomization {
	if text, err := read(configurationsFile); err == nil && isUneditedConfigurations(text) && len(unixLines(text)) < len(configurations) {
		return k.with(configurationsFile, configurations)
	}
	return k
}

func isUneditedConfigurations(references []byte) bool {
	return len(references) > 0 && bytes.HasPrefix(configurations, unixLines(references))
}

func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
