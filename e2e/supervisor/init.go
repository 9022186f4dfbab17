package supervisor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// Init is the lab's first process. It holds the lab's lock, starts the supervisor and reaps orphans. The two are
// separate processes, because reaping would consume the exit statuses that the supervisor waits for.
func Init(l lab.Lab, tethered bool) error {
	if os.Getpid() != 1 {
		return errors.New("init runs only as the first process of a lab; use lab up")
	}
	lock, err := unix.Open(l.Path("lock"), unix.O_CREAT|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err == nil {
		err = unix.FcntlFlock(uintptr(lock), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		return fmt.Errorf("cannot lock the lab: %w", err)
	}
	if tethered {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(0)
		}()
	}
	s, err := l.Settings()
	if err != nil {
		return err
	}
	if err := enterCgroups(s.Cgroups); err != nil {
		return fmt.Errorf("cannot make the lab's cgroups: %w", err)
	}

	supervisor := exec.Command(os.Args[0], "supervise")
	supervisor.Stdout, supervisor.Stderr = os.Stdout, os.Stderr
	supervisor.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWCGROUP}
	if err := supervisor.Start(); err != nil {
		return err
	}
	for {
		if pid, _ := unix.Wait4(-1, nil, 0, nil); pid == supervisor.Process.Pid {
			return errors.New("the supervisor has ended")
		}
	}
}

func enterCgroups(dirs []string) error {
	for _, dir := range dirs {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		// A new v1 cpuset has no CPUs and no memory, and takes no process until it does.
		for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
			if inherited, err := os.ReadFile(filepath.Join(dir, "..", name)); err == nil {
				if err := os.WriteFile(filepath.Join(dir, name), inherited, 0); err != nil {
					return err
				}
			}
		}
		if err := os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0); err != nil {
			return err
		}
	}
	return nil
}
