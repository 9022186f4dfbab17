package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// extraInventory has what the examples need in addition to examples/fleet.yaml.
const extraInventory = `knativeWebserviceNamespaces: [default]
clusters:
  - name: annex
`

var (
	isApplication = regexp.MustCompile(`(?m)^kind: Application$`)
	comment       = regexp.MustCompile(`(?m)^\s*(#|//).*$`)
)

// This test renders each Application and builds each template. Any other example needs a hub or a special command,
// so the test checks that another test uses it.
func TestEveryExampleIsRenderedOrRun(t *testing.T) {
	repository := os.DirFS("../..")
	read := func(file string) string {
		text, err := fs.ReadFile(repository, file)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var tests string
	for _, file := range filesBelow(t, repository, "cmd", "e2e", "internal", "tools") {
		isLab := strings.HasPrefix(file, "e2e/") && path.Ext(file) == ".go"
		if (isLab || strings.HasSuffix(file, "_test.go") || path.Ext(file) == ".txtar") && file != "cmd/flotilla/examples_test.go" {
			tests += comment.ReplaceAllString(read(file), "")
		}
	}
	inventory := strings.Replace(read("examples/fleet.yaml"), "clusters:\n", extraInventory, 1)
	examples := filesBelow(t, repository, "examples")
	for _, file := range examples {
		text, kustomization := read(file), path.Join(path.Dir(file), "kustomization.yaml")
		isListed := slices.Contains(examples, kustomization) && strings.Contains(read(kustomization), path.Base(file))
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			switch {
			case file == "examples/chart.yaml" || strings.HasPrefix(file, "examples/charts/web/"):
				expectRendered(t, "../../examples/chart.yaml", inventory, "--chart=web=../../examples/charts/web")
			case isApplication.MatchString(text) && !strings.Contains(text, "components: []"):
				expectRendered(t, "../../"+file, inventory)
			case file == kustomization:
				objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "../../"+path.Dir(file))
				if err != nil || objects.Size() == 0 {
					t.Errorf("it builds nothing: %v", err)
				}
			case !isListed && !strings.Contains(tests, file):
				t.Errorf("no test uses %s; add one that names it", file)
			}
		})
	}
}

func expectRendered(t *testing.T, file, inventory string, flags ...string) {
	cmd := exec.CommandContext(t.Context(), "flotilla", append([]string{"render", "-f", file, "--inventory", "-"}, flags...)...)
	cmd.Env, cmd.Stdin = []string{"PATH=" + os.Getenv("PATH")}, strings.NewReader(inventory)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "\nkind: ") {
		t.Errorf("it renders nothing: %v\n%s", err, out)
	}
}

func filesBelow(t *testing.T, repository fs.FS, folders ...string) []string {
	var files []string
	for _, folder := range folders {
		if err := fs.WalkDir(repository, folder, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, file)
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return files
}
