package clustertemplate

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	goyaml "go.yaml.in/yaml/v3"
)

// layout has the parts of a kustomization that we edit, with their places in its text.
type layout struct {
	Metadata     struct{ Annotations goyaml.Node }
	Transformers goyaml.Node
}

func (k Kustomization) layout() (l layout) {
	_ = goyaml.Unmarshal(k.text, &l) // An edit that misses its place is noticed in the result.
	return l
}

// Edits returns the files of the folder that have been changed since it was read.
func (k Kustomization) Edits() map[string][]byte { return k.edits }

func (k Kustomization) with(file string, text []byte) Kustomization {
	edits := map[string][]byte{}
	maps.Copy(edits, k.edits)
	edits[file], k.edits = text, edits
	return k
}

func (k Kustomization) rewritten(text []byte) (Kustomization, error) {
	if bytes.Equal(text, k.text) {
		return k, nil
	}
	next, err := ReadKustomization(text)
	next.edits = k.edits
	return next.with(KustomizationFile, text), err
}

// At returns the kustomization with another commit, and every other byte as it was.
func (k Kustomization) At(commit string) (Kustomization, error) {
	return k.rewritten(bytes.ReplaceAll(k.text, []byte("?ref="+k.Pin.Commit), []byte("?ref="+commit)))
}

// Following returns the kustomization with another branch to be promoted along.
func (k Kustomization) Following(branch string) (Kustomization, error) {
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
		return k, fmt.Errorf("cannot edit the annotations in %s; set %s to %s there yourself", KustomizationFile, annotationBranch, branch)
	}
	return next, nil
}

// WithAllReferences completes the folder's list of references, unless someone has edited it.
// Entries are only ever added at the end of ours, so an older list is the start of today's.
func (k Kustomization) WithAllReferences(read func(file string) ([]byte, error)) Kustomization {
	if text, err := read(configurationsFile); err == nil && isOurs(text) && len(plainLines(text)) < len(configurations) {
		return k.with(configurationsFile, configurations)
	}
	return k
}

func isOurs(references []byte) bool {
	return len(references) > 0 && bytes.HasPrefix(configurations, plainLines(references))
}

func plainLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }

// Wrote reports whether files are a folder's own, as this or an earlier version writes them.
func (f Folder) Wrote(files map[string][]byte) bool {
	ours, err := f.Files()
	want, wantErr := ReadKustomization(ours[KustomizationFile])
	got, gotErr := ReadKustomization(files[KustomizationFile])
	count := len(ours)
	if got.IsConfined() {
		got.fields.Transformers, count = slices.DeleteFunc(got.fields.Transformers, func(t string) bool { return t == selectorsFile }), count+1
	}
	same := err == nil && wantErr == nil && gotErr == nil && len(files) == count && reflect.DeepEqual(got.fields, want.fields) && isOurs(files[configurationsFile])
	return same && !slices.ContainsFunc(f.Patches, func(p Patch) bool { return !bytes.Equal(unambiguous(plainLines(files[p.File])), p.Text) })
}
