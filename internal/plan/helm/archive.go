package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
)

// The limits on a chart. The last two include its subcharts.
const (
	// MaxArchiveSize is the largest size of a packaged chart, in bytes.
	MaxArchiveSize  = 5 << 20
	maxUnpackedSize = 32 << 20
	maxNesting      = 10
)

var (
	errArchiveSize  = fmt.Errorf("the archive is larger than the limit of %d MiB; leave files out with .helmignore, or split the chart", MaxArchiveSize>>20)
	errUnpackedSize = fmt.Errorf("the chart unpacks to more than the limit of %d MiB; leave files out with .helmignore, or split the chart", maxUnpackedSize>>20)
	errNesting      = fmt.Errorf("the chart has archives more than %d deep in each other; flatten its subcharts", maxNesting)
	errNotArchive   = errors.New("it is not a whole chart archive; make one with helm package")
)

// NewArchive checks that data is a packaged chart within the limits.
func NewArchive(data []byte) (*Archive, error) {
	if len(data) > MaxArchiveSize {
		return nil, errArchiveSize
	}
	// Helm's loader has no limits, so the chart is measured first.
	left := int64(maxUnpackedSize)
	if err := measure(bytes.NewReader(data), &left, 0); err != nil {
		return nil, err
	}
	archive := &Archive{Digest: digestOf(data), Data: data}
	loaded, err := archive.Load()
	if err != nil {
		return nil, err
	}
	archive.Name, archive.Version = loaded.Name(), loaded.Metadata.Version
	return archive, nil
}

// ReadArchive reads a chart's archive, or packages its folder.
func ReadArchive(name string) (*Archive, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var data []byte
	if info.IsDir() {
		data, err = packageFolder(name)
	} else {
		data, err = io.ReadAll(io.LimitReader(file, MaxArchiveSize+1))
	}
	if err != nil {
		return nil, err
	}
	return NewArchive(data)
}

// Load unpacks the chart. Helm changes a chart as it renders it, so each call returns a new one.
func (a *Archive) Load() (*chart.Chart, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(a.Data))
	if err != nil {
		return nil, invalidChart(err)
	}
	return loaded, nil
}

// loaderWords shortens the errors of Helm's loader. For example, "cannot load values.yaml: error converting YAML to
// JSON: yaml: line 3:" becomes "values.yaml:3:".
var loaderWords = strings.NewReplacer(
	"cannot load ", "",
	": error converting YAML to JSON: yaml: line ", ":",
	"error converting YAML to JSON: yaml: ", "",
	"error unmarshaling JSON: while decoding JSON: json: ", "",
	"validation: chart.metadata.", "Chart.yaml: ",
)

func invalidChart(cause error) error {
	return fmt.Errorf("the chart is not valid: %s; correct that file, and check it with helm lint", loaderWords.Replace(cause.Error()))
}

// measure subtracts the size of an archive's files from left, without keeping the files in memory.
func measure(archive io.Reader, left *int64, depth int) error {
	if depth > maxNesting {
		return errNesting
	}
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return errNotArchive
	}
	// Limit the whole stream, because tar headers can be long too, and are not part of a file's stated size.
	for files := tar.NewReader(http.MaxBytesReader(nil, unzipped, *left)); ; {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case isA[*http.MaxBytesError](err):
			return errUnpackedSize
		case err != nil:
			return errNotArchive
		case header.Size > *left:
			return errUnpackedSize
		}
		const headerSize = 512
		*left -= headerSize + int64(len(header.Name)) + header.Size
		name := path.Clean(strings.ReplaceAll(header.Name, `\`, "/"))
		if !header.FileInfo().IsDir() && strings.Contains(name, "/charts/") && path.Ext(name) == ".tgz" {
			if err := measure(files, left, depth+1); err != nil {
				return fmt.Errorf("%s: %w", path.Base(name), err)
			}
		}
	}
}

// packageFolder is like helm package, but leaves out timestamps, so that the same files have the same digest.
func packageFolder(folder string) ([]byte, error) {
	// Check this first, because Helm reads the whole folder before it notices that it is not a chart.
	if _, err := os.Stat(filepath.Join(folder, chartutil.ChartfileName)); errors.Is(err, os.ErrNotExist) {
		return nil, errors.New("the folder has no Chart.yaml; give the chart's own folder")
	}
	loaded, err := loader.LoadDir(folder)
	if err != nil {
		return nil, invalidChart(err)
	}
	return pack(loaded.Name(), loaded.Raw)
}

func pack(folder string, files []*chart.File) ([]byte, error) {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	for _, file := range files {
		if err := archive.WriteHeader(&tar.Header{Name: folder + "/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return data.Bytes(), err
}
