package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/flotilla-oam/flotilla/tools/oci"
)

// A program is built from a folder.
type program struct {
	name, folder string
	// extra has the other files of the program's image.
	extra oci.Files
}

func parsePlatforms(list string) ([]v1.Platform, error) {
	var platforms []v1.Platform
	for name := range strings.SplitSeq(list, ",") {
		platform, err := v1.ParsePlatform(name)
		if err != nil || platform.OS == "" || platform.Architecture == "" {
			return nil, fmt.Errorf("%q is not a platform; give a list such as linux/amd64,linux/arm64", name)
		}
		platforms = append(platforms, *platform)
	}
	return platforms, nil
}

// build returns the program's file. Its flags are those of make build, so that they share Go's build cache.
func (p program) build(ctx context.Context, platform v1.Platform) (string, error) {
	binary, err := filepath.Abs(filepath.Join("dist", platform.OS+"-"+platform.Architecture, p.name))
	if err != nil {
		return "", err
	}
	fmt.Printf("building %s for %s\n", p.name, platform)
	cmd := exec.CommandContext(ctx, "go", "build", "-C", p.folder, "-ldflags=-s -w", "-o", binary, ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("cannot build %s for %s: %w", p.name, platform, err)
	}
	return binary, nil
}
