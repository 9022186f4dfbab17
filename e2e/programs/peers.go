package programs

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/flotilla-oam/flotilla/internal/gomod"
)

// KustomizeVersion is that of the stand-alone kustomize, from conda-forge.
const KustomizeVersion = "5.8.1"

// InstallPeers installs vela and kustomize, which flotilla render is measured
// against. Unlike Install, it needs no root.
func InstallPeers(ctx context.Context, root string, progress io.Writer) (Installed, error) {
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
	pinned := "kustomize=" + KustomizeVersion
	dir, err := in.cached("kustomize-v"+KustomizeVersion, []string{pinned}, func(dir string) error {
		return run(ctx, "", nil, "micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix", dir, pinned)
	})
	if err != nil {
		return Installed{}, err
	}
	in.found(dir, map[string]string{"kustomize": "bin/kustomize"})
	return in.Installed, in.goModules(ctx, false)
}
