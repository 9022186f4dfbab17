// Package programs installs the upstream programs that the lab runs, from
// pinned Go modules, conda-forge and Debian, into a cache outside the checkout.
package programs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/flotilla-oam/flotilla/tools/gomod"
)

// Installed has the locations of everything that was installed.
type Installed struct {
	// Paths maps the names of programs to their files.
	Paths map[string]string
	// Modules has upstream's charts and manifests, by the names of their projects.
	Modules map[string]gomod.Module
}

// CacheDir returns the cache folder, which all checkouts share.
func CacheDir() (string, error) {
	if dir := os.Getenv("FLOTILLA_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "flotilla"), err
}

type installer struct {
	root, cache string
	progress    io.Writer

	mu sync.Mutex
	Installed
}

// Install installs what a lab needs and does not have yet. root is the root folder of the repository.
func Install(ctx context.Context, root string, withNode bool, progress io.Writer) (Installed, error) {
	return withInstaller(root, progress, func(in *installer) error {
		if err := in.debian(ctx, withNode); err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return in.conda(ctx, withNode) })
		group.Go(func() error { return in.goModules(ctx, withNode) })
		return group.Wait()
	})
}

// withInstaller holds the cache's lock while something is installed.
func withInstaller(root string, progress io.Writer, install func(*installer) error) (Installed, error) {
	cache, err := CacheDir()
	if err = errors.Join(err, os.MkdirAll(cache, 0o755)); err != nil {
		return Installed{}, err
	}
	lock, err := os.Create(filepath.Join(cache, "lock"))
	if err != nil {
		return Installed{}, err
	}
	defer func() { _ = lock.Close() }()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return Installed{}, err
	}
	in := &installer{root: root, cache: cache, progress: progress, Installed: Installed{map[string]string{}, map[string]gomod.Module{}}}
	return in.Installed, install(in)
}

// cached returns a folder of the cache, and calls fill the first time. The folder's name changes with anything that
// its content depends on.
func (in *installer) cached(name string, dependsOn []string, fill func(dir string) error) (string, error) {
	sum := sha256.Sum256([]byte(strings.Join(dependsOn, "\x00")))
	dir := filepath.Join(in.cache, fmt.Sprintf("%s-%x", name, sum[:4]))
	complete := dir + ".complete"
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	_, _ = fmt.Fprintf(in.progress, "Installing %s, once, into %s\n", name, in.cache)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("cannot install %s: %w", name, err)
	}
	return dir, os.WriteFile(complete, nil, 0o644)
}

// found records programs, given by their paths below dir.
func (in *installer) found(dir string, programs map[string]string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for name, path := range programs {
		in.Paths[name] = filepath.Join(dir, path)
	}
}

// run runs a command, and shows its output only if it fails.
func run(ctx context.Context, dir string, env []string, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		const shown = 4000
		return fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(out[max(0, len(out)-shown):]))
	}
	return nil
}
