package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// archiveCLI builds the CLI, and packs it as users of a platform expect.
func archiveCLI(ctx context.Context, stem string, platform v1.Platform) error {
	file, err := program{name: "flotilla", folder: "cmd/flotilla"}.build(ctx, platform)
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	pack, extension := packTar, "tar.gz"
	if platform.OS == "windows" {
		pack, extension = packZip, "zip"
	}
	var archive bytes.Buffer
	if err := pack(&archive, binary); err != nil {
		return err
	}
	return os.WriteFile(fmt.Sprintf("%s_%s_%s.%s", stem, platform.OS, platform.Architecture, extension), archive.Bytes(), 0o644)
}

// packTar adds the names that kubectl looks for, as links.
func packTar(out io.Writer, binary []byte) error {
	compressed, now := gzip.NewWriter(out), time.Now()
	w := tar.NewWriter(compressed)
	if err := w.WriteHeader(&tar.Header{Name: "flotilla", Mode: 0o755, ModTime: now, Size: int64(len(binary))}); err != nil {
		return err
	}
	_, err := w.Write(binary)
	for _, name := range []string{"kubectl-flotilla", "kubectl_complete-flotilla"} {
		err = errors.Join(err, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: "flotilla", Mode: 0o755, ModTime: now}))
	}
	return errors.Join(err, w.Close(), compressed.Close())
}

func packZip(out io.Writer, binary []byte) error {
	w := zip.NewWriter(out)
	file, err := w.CreateHeader(&zip.FileHeader{Name: "flotilla.exe", Method: zip.Deflate, Modified: time.Now()})
	if err != nil {
		return err
	}
	_, err = file.Write(binary)
	return errors.Join(err, w.Close())
}
