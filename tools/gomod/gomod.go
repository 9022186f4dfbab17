// Package gomod finds the files of pinned Go modules, which is where the build
// takes upstream's charts and manifests from.
package gomod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// A Module is a downloaded module.
type Module struct {
	Dir, Version, Error string
}

// Download returns the version of a module that the go.mod in a folder pins.
func Download(ctx context.Context, pinnedIn, path string) (Module, error) {
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", path)
	cmd.Dir, cmd.Stderr = pinnedIn, os.Stderr
	out, err := cmd.Output()
	var m Module
	if err = errors.Join(err, json.Unmarshal(out, &m)); err != nil {
		return m, fmt.Errorf("cannot download %s: %s: %w", path, m.Error, err)
	}
	return m, nil
}
