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

// A sandbox is the file system that kustomize sees: two checkouts and nothing else. Kustomize has no
// option to stop it from fetching URLs, so the sandbox refuses to read a file that lists one.
type sandbox struct {
	filesys.FileSystem
	folder, template location
	// kustomization replaces the folder's own kustomization, and edits replace its other files.
	kustomization []byte
	edits         map[string][]byte

	// read lists the files of the template's repository that were read.
	read []string
	// refusal is the first error of the sandbox. It is kept because kustomize tries each resource in two
	// ways, and hides the cause in its own error.
	refusal error
}

func (s *sandbox) refuse(err error) error {
	s.refusal = cmp.Or(s.refusal, err)
	return err
}

// replacement returns the content to use instead of one of the folder's files, or nil if there is none.
func (s *sandbox) replacement(path string) []byte {
	switch name := filepath.Base(path); {
	case filepath.Dir(path) != s.folder.dir():
		return nil
	case name == kustomizationFile:
		return s.kustomization
	default:
		return s.edits[name]
	}
}

// CleanedAbs resolves symbolic links, and rejects a path outside the checkouts. It is called before each read.
func (s *sandbox) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if s.replacement(path) != nil {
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
	text := s.replacement(path)
	if text == nil {
		// Read the resolved path, because that is the one that was checked.
		if text, err = s.FileSystem.ReadFile(dir.Join(file)); err != nil {
			return nil, err
		}
		if inside, _ := filepath.Rel(s.template.Root, dir.Join(file)); filepath.IsLocal(inside) {
			s.read = append(s.read, filepath.ToSlash(inside))
		}
	}
	// A kustomization's paths are relative to where it was found, even if it is a symbolic link.
	if err := s.checkFile(text, filepath.Dir(path), isKustomization(path)); err != nil {
		return nil, s.refuse(fmt.Errorf("%s: %w", path, err))
	}
	return text, nil
}

// checkFile rejects URLs and Helm charts in a kustomization, or in the configuration of a built-in plugin.
func (s *sandbox) checkFile(text []byte, dir string, kustomization bool) error {
	for decoder := goyaml.NewDecoder(bytes.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) || err != nil && !kustomization {
			return nil // Any other file need not be YAML.
		} else if err != nil {
			return err
		}
		if err := s.checkValue("", document, dir, kustomization); err != nil {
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

// checkValue checks one value of a file. The key is in lower case, because kustomize accepts keys in any
// case. isConfig is true if kustomize reads the value as its own configuration, and not as part of an
// object.
func (s *sandbox) checkValue(key string, value any, dir string, isConfig bool) error {
	var err error
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			err = cmp.Or(err, s.checkValue(strings.ToLower(name), inner, dir, isConfig || v["apiVersion"] == "builtin"))
		}
		if isConfig && strings.HasPrefix(key, "helmchart") {
			return errors.New("it uses Helm, which is turned off; commit what the chart renders")
		}
	case []any:
		for _, item := range v {
			err = cmp.Or(err, s.checkValue(key, item, dir, isConfig))
		}
	case string:
		if isConfig && slices.Contains(pathKeys, key) {
			return s.checkPath(key, v, dir)
		}
	}
	return err
}

func (s *sandbox) checkPath(key, path, dir string) error {
	_, source, _ := strings.Cut(path, "=") // A generator's file may be KEY=PATH.
	switch plugin := slices.Contains(pluginKeys, key); {
	case isRemote(path) || key == "files" && isRemote(source):
		return fmt.Errorf("one of its %s is a URL, which no commit pins; copy the files into the repository", key)
	case plugin && s.IsDir(filepath.Join(dir, path)):
		return fmt.Errorf("%s lists the folder %s; list its files", key, path)
	case plugin:
		return s.checkFile([]byte(path), dir, false)
	}
	return nil
}
