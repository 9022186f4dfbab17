package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git/gittest"
)

const password = "s3cr3t-token"

// A team is a test fixture with two repositories: a template that is read-only over HTTP, and the team's patches.
type team struct {
	*testing.T
	templates, patches     gittest.Repository
	templateURL, patchesAt string
	env                    []string
}

func newTeam(t *testing.T) *team {
	t.Parallel()
	m := &team{T: t, templates: gittest.New(t, "main"), patches: gittest.New(t, "master")}
	m.templates.Copy("../../examples/templates")
	m.templateURL, m.patchesAt = m.templates.Serve(""), m.patches.Dir
	m.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "GIT_TERMINAL_PROMPT=0"}
	return m
}

func withPassword(url, password string) string {
	return strings.Replace(url, "://", "://team:"+password+"@", 1)
}

func (m *team) run(args ...string) (string, error) {
	cmd := exec.CommandContext(m.Context(), "flotilla", slices.Concat([]string{"cluster"}, args, []string{"--no-apply", "--patch-repo-url", m.patchesAt})...)
	cmd.Env = m.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (m *team) creation(name string) []string {
	return []string{"create", "--cluster-name", name, "--repo-url", m.templateURL, "--repo-path", "vcluster", "--overrides-path", "../../examples/patches/bigger-volume.yaml"}
}

func (m *team) do(args ...string) string {
	m.Helper()
	out, err := m.run(args...)
	if err != nil {
		m.Errorf("%v: %v\n%s", args, err, out)
	}
	return out
}

func (m *team) expectFailure(args []string, saying ...string) string {
	m.Helper()
	out, err := m.run(args...)
	for _, thing := range saying {
		if err == nil || !strings.Contains(out, thing) {
			m.Errorf("%v: want a failure that says %q, got %v:\n%s", args, thing, err, out)
		}
	}
	return out
}

func (m *team) expectSubjects(want string) {
	m.Helper()
	if got := m.patches.Subjects(); got != want {
		m.Errorf("the commits are\n%s\nwant\n%s", got, want)
	}
}

func TestTenConcurrentCreationsAreAllPushed(t *testing.T) {
	for _, transport := range []string{"disk", "http"} {
		t.Run(transport, func(t *testing.T) {
			m := newTeam(t)
			if transport == "http" {
				m.patchesAt = withPassword(m.patches.Serve(password), password)
			}
			var names []string
			var all sync.WaitGroup
			for i := range 10 {
				name := fmt.Sprint("c", i)
				names = append(names, name)
				all.Go(func() { m.do(m.creation(name)...) })
			}
			all.Wait()
			if got := strings.Fields(m.patches.Git("ls-tree", "--name-only", "master")); !slices.Equal(got, names) {
				t.Errorf("the folders are %v", got)
			}
			if got := m.patches.Git("rev-list", "--count", "--all"); got != "10" {
				t.Errorf("there are %s commits", got)
			}
		})
	}
}

func TestARejectedPushIsFinishedByTheSameCommand(t *testing.T) {
	m := newTeam(t)
	m.patches.Hook("pre-receive", "echo frozen until Monday; exit 1")
	m.expectFailure(m.creation("eu"), "cannot push to branch master", "frozen until Monday", "Run the same command again")
	m.expectSubjects("")
	m.patches.Hook("pre-receive", "")
	m.do(m.creation("eu")...)
	m.expectSubjects("Create cluster eu")

	m.patchesAt = m.templateURL
	m.expectFailure(m.creation("eu"), "cannot push to branch main", "403")
}

func TestNoCredentialIsKeptOrPrinted(t *testing.T) {
	m := newTeam(t)
	templates, patches := m.templates.Serve(password), m.patches.Serve(password)
	m.templateURL, m.patchesAt = withPassword(templates, password), withPassword(patches, "wrong-"+password)
	printed := m.expectFailure(m.creation("eu"), "cannot read "+patches, "Authentication failed")
	m.patchesAt = withPassword(patches, password)
	printed += m.do(m.creation("eu")...)

	// The cluster's folder stores no password for the template, so from here on git needs a credential helper.
	m.templates.Edit("vcluster/environment.yaml", "false", "true")
	printed += m.expectFailure([]string{"promote", "eu"}, "cannot read "+templates)
	m.patchesAt = patches
	m.env = append(m.env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=credential.helper", "GIT_CONFIG_VALUE_0=!echo username=team; echo password="+password+"; true")
	printed += m.do("promote", "eu")
	m.expectSubjects("Promote eu\nCreate cluster eu")

	if all := printed + m.patches.Git("log", "--all", "--patch"); strings.Contains(all, password) || !strings.Contains(all, templates+"//vcluster?ref=") {
		t.Errorf("want the URL with no password in:\n%s", all)
	}
}

// interrupter is a wrapper for git. It sends Ctrl-C to its caller after a given number of calls.
const interrupter = `#!/bin/sh
%s "$@"
status=$?
left=$(($(cat "$0.left") - 1))
echo $left > "$0.left"
[ $left = 0 ] && kill -INT $PPID && exec tail --pid=$PPID -f /dev/null
exit $status
`

func TestCtrlCAfterAnyCallOfGit(t *testing.T) {
	m := newTeam(t)
	git, err := exec.LookPath("git")
	shim := filepath.Join(t.TempDir(), "git")
	if err != nil || os.WriteFile(shim, fmt.Appendf(nil, interrupter, git), 0o700) != nil {
		t.Fatal("cannot put a script in front of git:", err)
	}
	m.env[0] = "PATH=" + filepath.Dir(shim) + ":" + os.Getenv("PATH")
	m.templateURL = m.templates.Dir
	interrupt := func(args []string) {
		before, calls := m.patches.Git("rev-list", "--all", "--max-count=1"), 0
		for pushed := false; !pushed && !t.Failed(); pushed = m.patches.Git("rev-list", "--all", "--max-count=1") != before {
			calls++
			if err := os.WriteFile(shim+".left", fmt.Append(nil, calls), 0o600); err != nil {
				t.Fatal(err)
			}
			m.expectFailure(args, "interrupted\nNothing ")
		}
		t.Logf("%s was interrupted at %d places", args[0], calls)
	}

	interrupt(m.creation("eu"))
	m.templates.Edit("vcluster/environment.yaml", "false", "true")
	m.do(m.creation("eu")...)
	interrupt([]string{"promote", "eu"})
	m.do("promote", "eu")
	interrupt([]string{"delete", "eu", "--yes"})
	m.do("delete", "eu", "--yes")
	m.expectSubjects("Delete cluster eu\nPromote eu\nCreate cluster eu")
	if left, err := os.ReadDir(strings.TrimPrefix(m.env[2], "TMPDIR=")); err != nil || len(left) > 0 {
		t.Errorf("temporary files are left: %v, %v", left, err)
	}
}
