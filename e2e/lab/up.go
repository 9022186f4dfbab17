package lab

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/flotilla-oam/flotilla/e2e/programs"
)

// Ready is the last line that a supervisor reports if all went well.
const Ready = "The lab is up"

// Up builds Flotilla, installs what is missing and starts the lab. If tether is
// not nil, the lab ends when the other end of that pipe is closed.
func (l Lab) Up(ctx context.Context, o Options, progress io.Writer, tether *os.File) error {
	if err := checkPrerequisites(); err != nil {
		return err
	}
	if pid, err := l.pid(); err != nil || pid != 0 {
		return errors.Join(err, errors.New("a lab is already running; stop it with lab down"))
	}
	if err := l.Down(ctx); err != nil { // A lab that crashed has left its cgroups behind.
		return err
	}
	s := Settings{Options: o}
	var err error
	if s.Root, err = findRoot(); err != nil {
		return err
	}
	if s.Installed, err = programs.Install(ctx, s.Root, !o.HubOnly, progress); err != nil {
		return err
	}
	if o.Browser {
		if err := programs.InstallChromium(ctx, progress); err != nil {
			return err
		}
	}
	if out, err := exec.CommandContext(ctx, "make", "-C", s.Root, "build", "addon").CombinedOutput(); err != nil {
		return fmt.Errorf("make build addon: %w\n%s", err, out)
	}
	if !o.HubOnly {
		if s.Cgroups, err = cgroupsFor(l); err != nil {
			return err
		}
	}
	if err := l.prepare(s); err != nil {
		return err
	}
	if err := l.start(ctx, s, progress, tether); err != nil {
		return errors.Join(fmt.Errorf("%w; the logs are in %s", err, l.Path("logs")), l.Stop(context.WithoutCancel(ctx)))
	}
	return nil
}

func checkPrerequisites() error {
	for _, tool := range []string{"go", "make", "micromamba"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not installed, or not on PATH; the lab needs it", tool)
		}
	}
	if _, err := os.Stat("/etc/debian_version"); err != nil {
		return errors.New("this is not a Debian-like Linux; the lab needs one")
	}
	if os.Geteuid() != 0 {
		return errors.New("the lab needs root; run it with sudo --preserve-env=PATH")
	}
	return nil
}

// findRoot looks for the repository above the current folder, then above the program.
func findRoot() (string, error) {
	wd, _ := os.Getwd()
	program, _ := os.Executable()
	for _, dir := range []string{wd, program} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, "e2e", "upstream", "kubevela")); err == nil {
				return dir, nil
			}
		}
	}
	return "", errors.New("cannot find Flotilla's repository; run the lab from inside it")
}

func (l Lab) prepare(s Settings) error {
	if entries, _ := os.ReadDir(l.Dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and would be deleted with the lab; set %s to a new folder", l.Dir, envDir)
	}
	data, err := json.MarshalIndent(s, "", "  ")
	errs := []error{err, os.MkdirAll(l.Path("bin"), 0o700), os.Mkdir(l.Path("logs"), 0o700), os.WriteFile(l.Path("settings.json"), data, 0o600)}
	for _, name := range []string{"vela", "kubectl", "helm", "runc", "containerd-shim-runc-v2"} {
		if path, installed := s.Paths[name]; installed {
			errs = append(errs, os.Symlink(path, l.Path("bin", name)))
		}
	}
	return errors.Join(append(errs, os.Symlink(filepath.Join(s.Root, "bin", "flotilla"), l.Path("bin", "flotilla")))...)
}

func (l Lab) start(ctx context.Context, s Settings, progress io.Writer, tether *os.File) error {
	reports, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = reports.Close() }()
	log, err := os.Create(l.Path("logs", "supervisor.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	first := exec.Command(filepath.Join(s.Root, "bin", "lab"), "init")
	first.Dir, first.Env, first.Stdout, first.Stderr = s.Root, l.Environ(), reporter, log
	first.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	if tether != nil {
		first.Args, first.Stdin = append(first.Args, "--tethered"), tether
	}
	if err := errors.Join(first.Start(), reporter.Close()); err != nil {
		return fmt.Errorf("cannot make the lab's namespaces: %w", err)
	}
	go func() { _ = first.Wait() }()
	defer context.AfterFunc(ctx, func() { _ = first.Process.Kill() })()

	for lines := bufio.NewScanner(reports); lines.Scan(); {
		_, _ = fmt.Fprintln(progress, lines.Text())
		if lines.Text() == Ready {
			return nil
		}
	}
	return errors.New("the lab did not start")
}
