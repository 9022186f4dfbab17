package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

const stopTimeout = time.Minute

// Down stops the lab, if it is running, and deletes its state.
func (l Lab) Down(ctx context.Context) error {
	if _, err := l.Settings(); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err := l.Stop(ctx); err != nil {
		return err
	}
	return os.RemoveAll(l.Dir)
}

// Stop ends the lab's processes and removes its cgroups, but keeps its logs.
func (l Lab) Stop(ctx context.Context) error {
	if Inside() {
		return errors.New("a lab cannot be stopped from inside; leave it first")
	}
	s, err := l.Settings()
	if err != nil {
		return err
	}
	pid, err := l.pid()
	if err != nil {
		return err
	}
	if pid != 0 {
		if err := kill(pid); err != nil {
			return fmt.Errorf("cannot end the lab's process %d: %w", pid, err)
		}
	}
	// After a crash, the kernel may still be ending the processes.
	var busy error
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, stopTimeout, true, func(context.Context) (bool, error) {
		busy = removeCgroups(s.Cgroups)
		return busy == nil, nil
	})
	return errors.Join(err, busy)
}

// kill returns when the process has exited. The first process of a PID namespace exits only after all the others.
func kill(pid int) error { return end(pid, unix.SIGKILL) }

func end(pid int, signal unix.Signal) error {
	process, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = unix.Close(process) }()
	if err := unix.PidfdSendSignal(process, signal, nil, 0); err != nil && !errors.Is(err, unix.ESRCH) {
		return err
	}
	for {
		exited, err := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, int(stopTimeout.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && exited == 0:
			return errors.New("it does not exit")
		default:
			return err
		}
	}
}

func removeCgroups(roots []string) error {
	var dirs []string
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil // A cgroup that is missing need not be removed.
		})
	}
	for _, dir := range slices.Backward(dirs) {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	return nil
}
