package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

var update = flag.Bool("update", false, "rewrite the expected text in testdata")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"flotilla": main, "kubectl-flotilla": main, "kubectl_complete-flotilla": main, "kustomize": kustomize})
}

// kustomize implements "kustomize build FOLDER" with the options of the real command and none of Flotilla's code.
func kustomize() {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	objects, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	text, err := objects.AsYaml()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
}

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true,
		// Scripts inherit no KUBECONFIG, and their HOME does not exist.
		Setup: func(env *testscript.Env) error {
			for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
				env.Vars = append(env.Vars, who+"_NAME=Test", who+"_EMAIL=test@localhost")
			}
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(examples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "windows": windows, "commit": commit, "replace": replace, "package": packageChart, "serve": serve,
		},
	})
}

// exits is the script command "exits STATUS COMMAND...". It is like exec, but expects an exact exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// windows is the script command "windows FILE". It rewrites a file with a byte-order mark and CRLF line endings.
func windows(ts *testscript.TestScript, _ bool, args []string) {
	text := "\ufeff" + strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

// commit is the script command "commit FOLDER VARIABLE". It makes the folder a git repository with the default
// branch trunk, commits all of its files, and stores the commit's hash in the variable.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	for _, line := range []string{"init --quiet --initial-branch=trunk", "add --all", "commit --quiet --message=" + args[1], "rev-parse HEAD"} {
		ts.Check(ts.Exec("git", append([]string{"-C", args[0]}, strings.Fields(line)...)...))
	}
	ts.Setenv(args[1], strings.TrimSpace(ts.ReadFile("stdout")))
}

// replace is the script command "replace FILE OLD NEW". It fails if the file does not contain OLD.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%q is not in %s", args[1], args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}
