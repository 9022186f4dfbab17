package clustertemplate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	maxPatches  = 100
	maxFileSize = 1 << 20
)

// ReadPatches reads the patches in a file, or in a folder's YAML and JSON files in the order of their
// names. If the folder has a kustomization, it reads the patches that are listed there instead.
func ReadPatches(path string) ([]Patch, error) {
	var r patchReader
	files, err := patchFiles(path)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(files, func(file string) bool {
		return isKustomization(file) && (file == path || filepath.Dir(file) == filepath.Clean(path))
	}); i >= 0 {
		err = r.addListed(files[i])
	} else {
		for _, file := range files {
			err = errors.Join(err, r.addFile(file, types.Patch{}))
		}
	}
	if err == nil && len(r.patches) == 0 {
		err = fmt.Errorf("%s holds no patch; write one in a file that ends in .yaml, or leave --overrides-path out", path)
	}
	return r.patches, err
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

func patchFiles(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && (isKustomization(path) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

type patchReader struct{ patches []Patch }

func (r *patchReader) addListed(file string) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	var listing struct {
		types.TypeMeta `json:",inline"`
		Patches        []types.Patch `json:"patches"`
	}
	if err := yaml.UnmarshalStrict(text, &listing); err != nil {
		return fmt.Errorf("%s: %w; it may hold patches and nothing else", file, err)
	}
	for _, entry := range listing.Patches {
		switch {
		case entry.Path == "":
			err = r.add(file, "patch", []byte(entry.Patch), entry)
		case filepath.IsLocal(entry.Path):
			err = r.addFile(filepath.Join(filepath.Dir(file), entry.Path), entry)
		default:
			err = fmt.Errorf("%s: %s is outside its folder; move it in", file, entry.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *patchReader) addFile(file string, entry types.Patch) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	return r.add(file, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), text, entry)
}

// add adds one patch for each YAML document in the text.
func (r *patchReader) add(file, stem string, text []byte, entry types.Patch) error {
	documents := k8syaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if content, _ := yaml.YAMLToJSON(document); string(content) == "null" {
			continue
		}
		if len(r.patches) == maxPatches {
			return fmt.Errorf("%s: there are more than the limit of %d patches; merge some", file, maxPatches)
		}
		p, err := parsePatch(bytes.TrimPrefix(document, []byte("---\n")), entry.Target, entry.Options)
		if err != nil {
			return fmt.Errorf("%s, document %d: %w", file, number, err)
		}
		p.File = r.freeName(stem)
		r.patches = append(r.patches, p)
	}
}

var unsafeInName = regexp.MustCompile(`^[^a-zA-Z0-9]+|[^a-zA-Z0-9._-]+`)

func (r *patchReader) freeName(stem string) string {
	if stem = strings.Trim(unsafeInName.ReplaceAllString(stem, "-"), "-"); stem == "" {
		stem = "patch"
	}
	taken := []string{kustomizationFile, configurationsFile, selectorsFile}
	for _, p := range r.patches {
		taken = append(taken, strings.ToLower(p.File))
	}
	name := stem + ".yaml"
	for n := 2; slices.Contains(taken, strings.ToLower(name)); n++ {
		name = fmt.Sprintf("%s-%d.yaml", stem, n)
	}
	return name
}

// readText returns a file as UTF-8 with Unix line endings, so that the way it was saved does not affect the commit.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(input.DecodeText(file), maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB; split it", path)
	}
	return unixLines(text), err
}
