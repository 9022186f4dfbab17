// Package lifecycle tests the lab's own commands, from outside any lab.
package lifecycle

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

type fixture struct {
	*testing.T
	lab lab.Lab
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) run(args ...string) (string, error) {
	cmd := exec.Command("../../../bin/lab", args...)
	cmd.Env = append(os.Environ(), "FLOTILLA_LAB="+f.lab.Dir)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (f fixture) do(args ...string) string {
	f.Helper()
	out, err := f.run(args...)
	if err != nil {
		f.Fatalf("lab %v: %v\n%s", args, err, out)
	}
	return out
}

func newFixture(t *testing.T) fixture {
	l, err := lab.Temporary()
	f := fixture{t, l}
	f.must(err)
	t.Cleanup(func() { f.do("down") })
	return f
}

// machine is the state of this machine that a lab could leave behind, other than processes.
type machine struct{ Mounts, Interfaces, Cgroups []string }

func (f fixture) machine() machine {
	f.Helper()
	mounts, err := os.ReadFile("/proc/self/mounts")
	f.must(err)
	m := machine{Mounts: strings.Split(string(mounts), "\n")}
	interfaces, err := net.Interfaces()
	f.must(err)
	for _, i := range interfaces {
		m.Interfaces = append(m.Interfaces, i.Name)
	}
	f.must(filepath.WalkDir(lab.CgroupRoot, func(path string, entry os.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), "flotilla-lab-") {
			m.Cgroups = append(m.Cgroups, path)
			return filepath.SkipDir
		}
		return nil // Other programs create and remove cgroups at any time.
	}))
	return m
}

// processes returns the command lines, by id, of the processes that have the lab's environment.
func (f fixture) processes() map[int]string {
	found := map[int]string{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		environ, _ := os.ReadFile(folder + "/environ")
		if cmdline, _ := os.ReadFile(folder + "/cmdline"); strings.Contains(string(environ), "FLOTILLA_LAB="+f.lab.Dir+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			found[pid] = strings.ReplaceAll(string(cmdline), "\x00", " ")
		}
	}
	return found
}

func (f fixture) expectNothingLeft(before machine) {
	f.Helper()
	if left := f.processes(); len(left) > 0 {
		f.Errorf("processes are left: %v", left)
	}
	if diff := cmp.Diff(before, f.machine()); diff != "" {
		f.Errorf("the machine has changed (-before +now):\n%s", diff)
	}
	if _, err := os.Stat(f.lab.Dir); !errors.Is(err, os.ErrNotExist) {
		f.Errorf("the lab's folder is left: %v", err)
	}
}

func TestHubOnlyLab(t *testing.T) {
	f := newFixture(t)
	before := f.machine()
	f.do("up", "--hub-only", "--members", "1")
	if len(f.processes()) == 0 {
		t.Fatal("the lab's processes cannot be found")
	}

	f.must(suite.Contains(f.do("exec", "--", "vela", "cluster", "list"), "member1"))
	f.must(suite.Contains(f.do("exec", "--", "kubectl", "--context=member1", "get", "namespaces"), "kube-system"))
	f.must(suite.Contains(f.do("exec", "--", "flotilla", "render", "-f", "../../../examples/shop.yaml"), "hello from shop-prod in us"))
	if routes := f.do("exec", "--", "ip", "route"); routes != "" {
		t.Errorf("the lab has routes:\n%s", routes)
	}
	if _, err := f.run("exec", "--", "sh", "-c", "exit 7"); err == nil || err.Error() != "exit status 7" {
		t.Errorf("lab exec ended with %v, want the command's exit status 7", err)
	}
	f.expectViewOnThisMachine()
	out, _ := f.run("up", "--hub-only")
	f.must(suite.Contains(out, "already running"))

	f.do("down")
	f.expectNothingLeft(before)
	out, _ = f.run("exec", "--", "true")
	f.must(suite.Contains(out, "no lab is running"))
}

func TestDownAfterANodeCrashed(t *testing.T) {
	f := newFixture(t)
	before := f.machine()
	f.do("up", "--without-addon")
	if cmp.Equal(before.Cgroups, f.machine().Cgroups) {
		t.Fatal("the lab's cgroups cannot be found")
	}
	killed := false
	for pid, cmdline := range f.processes() {
		if strings.HasSuffix(cmdline, "lab supervise ") {
			// A child has its parent's command line until it starts its program, and may be gone by now.
			killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
		}
	}
	if !killed {
		t.Fatal("the lab's supervisor cannot be found")
	}
	f.do("down")
	f.expectNothingLeft(before)
}

func TestAMissingPrerequisiteIsReported(t *testing.T) {
	f := newFixture(t)
	only := t.TempDir()
	for _, tool := range []string{"go", "make"} {
		path, err := exec.LookPath(tool)
		f.must(errors.Join(err, os.Symlink(path, filepath.Join(only, tool))))
	}
	t.Setenv("PATH", only)
	if out, err := f.run("up"); err == nil || !strings.HasPrefix(out, "lab: micromamba is not installed") || strings.Count(out, "\n") != 1 {
		t.Errorf("want a failure and one line about micromamba, got %v:\n%s", err, out)
	}
	f.must(os.Remove(f.lab.Dir))
}
