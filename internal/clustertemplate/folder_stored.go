package clustertemplate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

// A storedFolder is a cluster's folder as it is at the tip of its branch.
type storedFolder struct {
	branch *git.Branch
	place  location
	// version is empty if there is no such folder.
	version string
}

func (r *Repositories) folder(ctx context.Context, at *PatchLocation, cluster string) (f storedFolder, err error) {
	if f.branch, err = r.Open(ctx, at); err != nil {
		return f, err
	}
	f.place.Path = at.Folder(cluster)
	if f.version = f.branch.Version(ctx, f.place.Path); f.version != "" {
		f.place.Root, err = f.branch.Checkout(ctx, f.branch.Tip)
	}
	return f, errors.Join(err, context.Cause(ctx))
}

func (f storedFolder) String() string {
	return fmt.Sprintf("%s on branch %s of %s", f.place.Path, f.branch.Name, f.branch.Remote)
}

// readWithin reads from the folder's checkout, and does not follow a symbolic link out of it.
func readWithin[T any](f storedFolder, read func(fs.FS) (T, error)) (result T, err error) {
	root, err := os.OpenRoot(f.place.Root)
	if err != nil {
		return result, err
	}
	defer func() { _ = root.Close() }()
	return read(root.FS())
}

func (f storedFolder) file(name string) ([]byte, error) {
	return readWithin(f, func(files fs.FS) ([]byte, error) { return fs.ReadFile(files, path.Join(f.place.Path, name)) })
}

func (f storedFolder) entries() ([]fs.DirEntry, error) {
	return readWithin(f, func(files fs.FS) ([]fs.DirEntry, error) { return fs.ReadDir(files, f.place.Path) })
}

func (f storedFolder) files() (map[string][]byte, error) {
	entries, err := f.entries()
	files := map[string][]byte{}
	for _, entry := range entries {
		text, readErr := f.file(entry.Name())
		files[entry.Name()], err = text, errors.Join(err, readErr)
	}
	return files, err
}

func (f storedFolder) kustomization() (kustomization, error) {
	if f.version == "" {
		return kustomization{}, fmt.Errorf("there is no folder %s; check the name, or restore it", f)
	}
	text, _ := f.file(kustomizationFile) // If there is none, the next line reports that the folder is not ours.
	k, err := readKustomization(text)
	if err == nil && k.clusterName() != path.Base(f.place.Path) {
		err = fmt.Errorf("its %s is that of the cluster %s; change that name throughout it", kustomizationFile, k.clusterName())
	}
	if err != nil {
		return k, fmt.Errorf("cannot use %s: %w", f, err)
	}
	return k, nil
}

// Folders returns the clusters that have a folder at a location in git.
func (r *Repositories) Folders(ctx context.Context, at PatchLocation) ([]Cluster, error) {
	branch, err := r.Open(ctx, &at)
	if err != nil || branch.Tip == "" {
		return nil, err
	}
	parent := storedFolder{branch: branch, place: location{Path: at.Path}}
	if parent.place.Root, err = branch.Checkout(ctx, branch.Tip); err != nil {
		return nil, err
	}
	entries, err := parent.entries()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var clusters []Cluster
	for _, entry := range entries {
		text, _ := parent.file(path.Join(entry.Name(), kustomizationFile))
		if isClusterFolder(text) && CheckName(entry.Name()) == nil {
			clusters = append(clusters, InGit(entry.Name(), at))
		}
	}
	return clusters, nil
}
