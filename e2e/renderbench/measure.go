package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A cost is what one program used.
type cost struct {
	cpu     time.Duration
	peakMiB float64
}

func median(costs []cost) cost {
	return cost{
		middle(costs, func(c cost) time.Duration { return c.cpu }),
		middle(costs, func(c cost) float64 { return c.peakMiB }),
	}
}

func middle[T cmp.Ordered](costs []cost, of func(cost) T) T {
	return of(slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })[len(costs)/2])
}

// A workspace is the folder that holds every program's input and output.
type workspace string

func (w workspace) path(name string) string { return filepath.Join(string(w), name) }

func (w workspace) write(files map[string]string) error {
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o755), os.WriteFile(w.path(name), []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// measure runs a program. Its output goes straight to a file to keep this process small, because Linux reports a
// child's peak memory as at least that of its parent.
func (w workspace) measure(ctx context.Context, output, program string, args ...string) (cost, error) {
	file, err := os.Create(w.path(output))
	if err != nil {
		return cost{}, err
	}
	defer func() { _ = file.Close() }()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = string(w), file, &stderr
	// The caller's environment, such as GOGC, must not affect the program.
	cmd.Env = []string{"HOME=" + string(w), "KUBECONFIG=" + w.path("kubeconfig")}
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if !ok {
		return cost{}, errors.New("this system does not report a process's peak memory; use Linux")
	}
	spent := cost{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), float64(usage.Maxrss) / 1024}
	for {
		var orphan syscall.Rusage
		switch _, err := syscall.Wait4(-1, nil, 0, &orphan); {
		case err == nil:
			spent.cpu += time.Duration(orphan.Utime.Nano() + orphan.Stime.Nano())
			spent.peakMiB += float64(orphan.Maxrss) / 1024
		case errors.Is(err, syscall.ECHILD):
			return spent, nil
		case !errors.Is(err, syscall.EINTR):
			return spent, err
		}
	}
}

// adoptOrphans lets measure count flotilla's render worker, which ends just after flotilla does.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
