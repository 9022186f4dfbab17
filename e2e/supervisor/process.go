package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	restartDelay = time.Second
	pollInterval = 200 * time.Millisecond
	startTimeout = 5 * time.Minute
)

// A daemon is a program that the supervisor restarts whenever it ends.
type daemon struct {
	// name is that of its log and its pid file.
	name      string
	path      string
	args, env []string
}

// daemon describes an installed program.
func (s *supervisor) daemon(program string, args ...string) daemon {
	return daemon{name: program, path: s.Paths[program], args: args}
}

// keepRunning returns at once. The daemon runs until the context ends.
func (s *supervisor) keepRunning(ctx context.Context, d daemon) {
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if !s.Halted() && !s.Held(d.name) {
			log.Printf("%s ended: %v", d.name, s.runOnce(ctx, d))
		}
	}, restartDelay)
}

func (s *supervisor) runOnce(ctx context.Context, d daemon) error {
	out, err := os.OpenFile(s.Path("logs", d.name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }()
	cmd := exec.CommandContext(ctx, d.path, d.args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, append(os.Environ(), d.env...), out, out
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(s.write(map[string][]byte{s.PIDFile(d.name): []byte(strconv.Itoa(cmd.Process.Pid))}), cmd.Wait())
}

// command runs a command in the repository, and returns its output only if it fails.
func (s *supervisor) command(ctx context.Context, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.Root
	if out, err := cmd.CombinedOutput(); err != nil {
		const shown = 2000
		return fmt.Errorf("%s: %w\n%s", cmd, err, out[max(0, len(out)-shown):])
	}
	return nil
}

// write writes files, by their paths, and the folders that they need.
func (s *supervisor) write(files map[string][]byte) error {
	var errs []error
	for path, data := range files {
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
	}
	return errors.Join(errs...)
}

// await repeats an attempt until it succeeds.
func await(ctx context.Context, what string, attempt func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		last = attempt(ctx)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("gave up waiting for %s: %w", what, last)
	}
	return nil
}

// repeat runs a task in the background for as long as the lab runs.
func repeat(ctx context.Context, what string, chore func(context.Context) error) {
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := chore(ctx); err != nil {
			log.Printf("%s: %v", what, err)
		}
	}, 2*pollInterval)
}
