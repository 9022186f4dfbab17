package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// Chromium returns the path of Chromium, or of Chrome.
func Chromium() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("chromium is not on PATH; install it outside the lab, with apt-get install chromium")
}

// InstallChromium installs Debian's Chromium, unless the machine has one.
func InstallChromium(ctx context.Context, progress io.Writer) error {
	_, err := withInstaller("", progress, func(*installer) error {
		if _, err := Chromium(); err == nil {
			return nil
		}
		_, _ = fmt.Fprintln(progress, "Installing Debian's package chromium")
		return aptGet(ctx, "", "install", "--yes", "--no-install-recommends", "chromium")
	})
	return err
}
