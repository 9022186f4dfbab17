package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"helm.sh/helm/v3/pkg/provenance"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/tools/oci"
)

// release fills a folder with all that a user needs. The checksums are written last, so a folder that has them is
// complete.
func release(ctx context.Context, folder, cliPlatformList, imagePlatformList string) error {
	cliPlatforms, cliErr := parsePlatforms(cliPlatformList)
	imagePlatforms, err := parsePlatforms(imagePlatformList)
	if err = errors.Join(cliErr, err); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	if err := packageAddon(folder); err != nil {
		return fmt.Errorf("cannot package the addon: %w", err)
	}
	stem := filepath.Join(folder, "flotilla_"+flotilla.Version())
	for _, platform := range cliPlatforms {
		if err := archiveCLI(ctx, stem, platform); err != nil {
			return err
		}
	}
	bundle := &oci.Bundle{Compression: gzip.DefaultCompression}
	if err := buildImages(ctx, imagePlatforms, bundle); err != nil {
		return err
	}
	if err := bundle.Save(stem + "_images.tar"); err != nil {
		return err
	}
	return writeChecksums(folder)
}

// writeChecksums writes what sha256sum --check reads.
func writeChecksums(folder string) error {
	files, err := glob(filepath.Join(folder, "*"))
	if err != nil {
		return err
	}
	var text []byte
	for _, file := range files {
		sum, err := provenance.DigestFile(file)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "%s  %s\n", sum, filepath.Base(file))
		fmt.Println("wrote", file)
	}
	return os.WriteFile(filepath.Join(folder, "checksums.txt"), text, 0o644)
}
