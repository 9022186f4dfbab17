package clustertemplate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A location is a folder in a checkout. Root must not contain a symbolic link.
type location struct{ Root, Path string }

func (p location) dir() string { return filepath.Join(p.Root, filepath.FromSlash(p.Path)) }

func (p location) holds(path string) bool {
	inside, err := filepath.Rel(p.Root, path)
	return err == nil && filepath.IsLocal(inside)
}

// build returns the objects that kustomize build prints for a folder, given a checkout of its pin. Unlike
// kustomize, it fails if a patch matches nothing, and it allows files from anywhere in their repository.
func (k kustomization) build(folder location, checkout string) (*Manifest, error) {
	s := &sandbox{FileSystem: filesys.MakeFsOnDisk(), folder: folder, template: location{checkout, k.Pin.Path}, edits: k.edits}
	m, err := k.buildIn(s)
	if err != nil {
		// Remove the temporary paths of the checkouts, which mean nothing to the user.
		separator := string(filepath.Separator)
		relative, _ := filepath.Rel(folder.dir(), checkout)
		return nil, errors.New(strings.NewReplacer(checkout+separator, "", relative+separator, "", folder.Root+separator, "", checkout, ".", folder.Root, ".").Replace(err.Error()))
	}
	return m, nil
}

func (k kustomization) buildIn(s *sandbox) (*Manifest, error) {
	template := fmt.Sprintf("the template %s at %s", k.Pin.Template(), git.Short(k.Pin.Commit))
	if !slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return s.Exists(filepath.Join(s.template.dir(), name)) }) {
		return nil, fmt.Errorf("%s has no %s; name a folder that has one", template, kustomizationFile)
	}
	whole := k.fields
	local, err := filepath.Rel(s.folder.dir(), s.template.dir())
	if err != nil {
		return nil, err
	}
	whole.Resources = slices.Clone(whole.Resources)
	whole.Resources[k.resource] = local

	// Apply the patches one at a time, so that an error can name the failing patch and the objects that it
	// could have matched.
	partial := types.Kustomization{Resources: whole.Resources, Components: whole.Components, ConfigMapGenerator: whole.ConfigMapGenerator, SecretGenerator: whole.SecretGenerator}
	objects, err := s.run(partial)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be built: %w", template, err)
	}
	var misread []misreadValue
	for i, patch := range whole.Patches {
		name := cmp.Or(patch.Path, fmt.Sprint("number ", i+1))
		if err := s.checkPatch(patch, objects); err != nil {
			return nil, fmt.Errorf("the patch %s does not fit %s: %w", name, template, err)
		}
		before := objects
		partial.Patches = whole.Patches[:i+1]
		if objects, err = s.run(partial); err != nil {
			return nil, fmt.Errorf("the patch %s does not fit %s: %w; correct or remove it", name, template, err)
		}
		for _, m := range append(s.misreadValues(patch, before), newlyQuoted(before, objects)...) {
			misread = append(misread, misreadValue{"the patch " + name + ": " + m.Message, m.read})
		}
	}
	if err := checkOneCluster(objects); err != nil {
		return nil, fmt.Errorf("%s %w", template, err)
	}
	if objects, err = s.run(whole); err != nil {
		return nil, err
	}
	slices.Sort(s.read)
	m, err := newManifest(objects, slices.Compact(s.read))
	if err != nil {
		return nil, err
	}
	m.misreadValues, m.restrictedFile = misread, s.restrictedFile(whole)
	return m, m.checkReferences(whole.NamePrefix)
}

// restrictedFile returns the first file that kustomize's own load restriction rejects. No flag lifts that
// restriction for a template from git, so it also applies to Argo CD.
func (s *sandbox) restrictedFile(k types.Kustomization) string {
	_, err := s.runRestricted(k, types.LoadRestrictionsRootOnly)
	if err == nil {
		return ""
	}
	if _, rest, found := strings.Cut(err.Error(), "security; file '"); found { // Kustomize reports this error only as text.
		file, _, _ := strings.Cut(rest, "'")
		for _, root := range []string{s.template.Root, s.folder.Root} {
			if inside, _ := filepath.Rel(root, file); filepath.IsLocal(inside) {
				return filepath.ToSlash(inside)
			}
		}
	}
	return "one of its files"
}

// run runs kustomize without its load restriction, because the sandbox decides which files may be read.
func (s *sandbox) run(k types.Kustomization) (resmap.ResMap, error) {
	return s.runRestricted(k, types.LoadRestrictionsNone)
}

func (s *sandbox) runRestricted(k types.Kustomization, restrictions types.LoadRestrictions) (_ resmap.ResMap, err error) {
	// Kustomize panics on some malformed patches.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashed on it: %v", cause)
		}
	}()
	if s.kustomization, err = input.MarshalYAML(k); err != nil {
		return nil, err
	}
	// Plugins and Helm are off by default. The objects are ordered as the kustomize command orders them.
	options := krusty.MakeDefaultOptions()
	options.Reorder, options.LoadRestrictions = krusty.ReorderOptionUnspecified, restrictions
	objects, err := krusty.MakeKustomizer(options).Run(s, s.folder.dir())
	return objects, cmp.Or(s.refusal, err)
}
