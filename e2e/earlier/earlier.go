// Package earlier builds and installs the release that the upgrade suites start
// from, and that the main job's speed is compared with.
package earlier

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// The last release that deployed through child Applications.
const (
	Version = "0.3.0"
	commit  = "b2e82218aab3dbc41be58cd19337a68a8c225a58"
)

func checkoutDir() (string, error) {
	cache, err := programs.CacheDir()
	return filepath.Join(cache, "flotilla-"+commit), err
}

// Build must run outside a lab, because it may need to download modules.
func Build(ctx context.Context) error {
	checkout, err := checkoutDir()
	if err != nil {
		return err
	}
	const script = `mkdir -p "$1" && git -C "$(git rev-parse --show-toplevel)" archive "$2" | tar -x -C "$1" && make -C "$1" build addon`
	if out, err := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script, "bash", checkout, commit).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build %s from the commit %s, which a shallow clone does not have: %w\n%s", Version, commit, err, out)
	}
	return nil
}

// Install enables the addon that Build made, and returns the folder of its checkout.
func Install(ctx context.Context, u *user.User, parameters ...string) (string, error) {
	checkout, err := checkoutDir()
	if err != nil {
		return "", err
	}
	if u.HubOnly {
		err = os.Symlink(filepath.Join(checkout, "bin", lab.Controller), u.StandInFor(lab.Controller+":v"+Version))
	} else {
		_, err = u.Run(ctx, "make", "-C", checkout, "images", "REGISTRY="+lab.Registry)
	}
	if err != nil {
		return "", err
	}
	args := append(u.AddonArgs(), parameters...)
	args[slices.Index(args, "./dist/flotilla")] = filepath.Join(checkout, "dist", "flotilla")
	_, err = u.Run(ctx, "vela", args...)
	return checkout, err
}
