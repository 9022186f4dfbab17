package clustertemplate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// A sandbox is the disk as kustomize sees it: two checkouts and nothing else.
// Kustomize has no switch for fetching URLs, so a file that names one cannot be read.
type sandbox struct {
	filesys.FileSystem
	folder, template Place
	// kustomization stands in for the folder's own, and edits for its other files.
	kustomization []byte
	edits         map[string][]byte

	// read lists the files of the template's repository that were read.
	read []string
	// refusal is kept because kustomize tries each resource two ways, and buries the errors.
	refusal error
}

func (s *sandbox) refuse(err error) error {
	s.refusal = cmp.Or(s.refusal, err)
	return err
}

// standIn returns what is to be read in the place of one of the folder's files, if anything.
func (s *sandbox) standIn(path string) []byte {
	switch name := filepath.Base(path); {
	case filepath.Dir(path) != s.folder.dir():
		return nil
	case name == KustomizationFile:
		return s.kustomization
	default:
		return s.edits[name]
	}
}

// CleanedAbs resolves links, before each read.
func (s *sandbox) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if s.standIn(path) != nil {
		return filesys.ConfirmedDir(s.folder.dir()), filepath.Base(path), nil
	}
	dir, file, err := s.FileSystem.CleanedAbs(path)
	if err == nil && !s.folder.holds(dir.String()) && !s.template.holds(dir.String()) {
		return "", "", s.refuse(fmt.Errorf("%s leads out of its repository; copy what it needs into the repository", path))
	}
	return dir, file, err
}

func (s *sandbox) ReadFile(path string) ([]byte, error) {
	dir, file, err := s.CleanedAbs(path)
	if err != nil {
		return nil, err
	}
	text := s.standIn(path)
	if text == nil {
		// The resolved path is read, as it is the one that was checked.
		if text, err = s.FileSystem.ReadFile(dir.Join(file)); err != nil {
			return nil, err
		}
		if inside, _ := filepath.Rel(s.template.Root, dir.Join(file)); filepath.IsLocal(inside) {
			s.read = append(s.read, filepath.ToSlash(inside))
		}
	}
	// A kustomization's paths start where it is found, even if it is a link.
	if err := s.vet(text, filepath.Dir(path), isKustomization(path)); err != nil {
		return nil, s.refuse(fmt.Errorf("%s: %w", path, err))
	}
	return text, nil
}

// vet looks through a kustomization, or through the configuration of a built-in plugin.
func (s *sandbox) vet(text []byte, dir string, kustomization bool) error {
	for decoder := goyaml.NewDecoder(bytes.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) || err != nil && !kustomization {
			return nil // Any other file need not be YAML.
		} else if err != nil {
			return err
		}
		if err := s.vetValue("", document, dir, kustomization); err != nil {
			return err
		}
	}
}

var (
	pluginKeys = []string{"generators", "transformers", "validators"}
	pathKeys   = append([]string{
		"bases", "components", "configurations", "crds", "env", "envs", "files", "patchesstrategicmerge", "path", "paths", "resources", "targetfilepath",
	}, pluginKeys...)

	remoteForm = regexp.MustCompile(`(?i)^(git::|https?:|\w+://|[\w.-]+@|github\.com[:/])`)
)

func isRemote(path string) bool { return remoteForm.MatchString(path) }

// vetValue is given keys in lower case, since kustomize reads them in any.
func (s *sandbox) vetValue(key string, value any, dir string, instructs bool) error {
	var err error
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			err = cmp.Or(err, s.vetValue(strings.ToLower(name), inner, dir, instructs || v["apiVersion"] == "builtin"))
		}
		if instructs && strings.HasPrefix(key, "helmchart") {
			return errors.New("it uses Helm, which is turned off; commit what the chart renders")
		}
	case []any:
		for _, item := range v {
			err = cmp.Or(err, s.vetValue(key, item, dir, instructs))
		}
	case string:
		if instructs && slices.Contains(pathKeys, key) {
			return s.vetPath(key, v, dir)
		}
	}
	return err
}

func (s *sandbox) vetPath(key, path, dir string) error {
	_, source, _ := strings.Cut(path, "=") // A generator's file may be KEY=PATH.
	switch plugin := slices.Contains(pluginKeys, key); {
	case isRemote(path) || key == "files" && isRemote(source):
		return fmt.Errorf("one of its %s is a URL, which no commit pins; copy the files into the repository", key)
	case plugin && s.IsDir(filepath.Join(dir, path)):
		return fmt.Errorf("%s lists the folder %s; list its files", key, path)
	case plugin:
		return s.vet([]byte(path), dir, false)
	}
	return nil
}
