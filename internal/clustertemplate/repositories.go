package clustertemplate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

// Repositories clones each repository once, into a temporary folder.
type Repositories struct {
	dir string
	// Quiet keeps git from asking for passwords.
	Quiet    bool
	clones   map[string]cloned
	branches map[[2]string]*git.Branch
}

type cloned struct {
	*git.Clone
	err error
}

// NewRepositories makes the folder, which Close removes.
func NewRepositories() (*Repositories, error) {
	dir, err := os.MkdirTemp("", "flotilla-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return &Repositories{dir: dir, clones: map[string]cloned{}, branches: map[[2]string]*git.Branch{}}, err
}

// Close removes every clone.
func (r *Repositories) Close() error { return os.RemoveAll(r.dir) }

// clone uses the credentials that a remote came with the first time.
func (r *Repositories) clone(ctx context.Context, remote git.Remote) (*git.Clone, error) {
	c, tried := r.clones[remote.String()]
	if !tried {
		c.Clone, c.err = git.NewClone(ctx, remote, r.dir, !r.Quiet)
		r.clones[remote.String()] = c
	}
	return c.Clone, c.err
}

// Open reads a patch repository, and fills the name of its branch in.
func (r *Repositories) Open(ctx context.Context, at *Patches) (*git.Branch, error) {
	clone, err := r.clone(ctx, at.Repository)
	if err != nil {
		return nil, err
	}
	branch, err := clone.Branch(ctx, at.Branch)
	if err != nil {
		return nil, err
	}
	at.Branch = branch.Name
	key := [2]string{at.Repository.String(), branch.Name}
	if r.branches[key] == nil {
		r.branches[key] = branch
	}
	return r.branches[key], nil
}

// A folder is a cluster's, as it is at the tip of its branch.
type folder struct {
	branch *git.Branch
	place  Place
	// version is empty if there is no such folder.
	version string
}

func (r *Repositories) folder(ctx context.Context, at *Patches, cluster string) (f folder, err error) {
	if f.branch, err = r.Open(ctx, at); err != nil {
		return f, err
	}
	f.place.Path = at.Folder(cluster)
	if f.version = f.branch.Version(ctx, f.place.Path); f.version != "" {
		f.place.Root, err = f.branch.Checkout(ctx, f.branch.Tip)
	}
	return f, errors.Join(err, context.Cause(ctx))
}

func (f folder) String() string {
	return fmt.Sprintf("%s on branch %s of %s", f.place.Path, f.branch.Name, f.branch.Remote)
}

// within reads the checkout, and follows no link out of it.
func within[T any](f folder, read func(fs.FS) (T, error)) (result T, err error) {
	root, err := os.OpenRoot(f.place.Root)
	if err != nil {
		return result, err
	}
	defer func() { _ = root.Close() }()
	return read(root.FS())
}

func (f folder) file(name string) ([]byte, error) {
	return within(f, func(files fs.FS) ([]byte, error) { return fs.ReadFile(files, path.Join(f.place.Path, name)) })
}

func (f folder) entries() ([]fs.DirEntry, error) {
	return within(f, func(files fs.FS) ([]fs.DirEntry, error) { return fs.ReadDir(files, f.place.Path) })
}

func (f folder) files() (map[string][]byte, error) {
	entries, err := f.entries()
	files := map[string][]byte{}
	for _, entry := range entries {
		text, readErr := f.file(entry.Name())
		files[entry.Name()], err = text, errors.Join(err, readErr)
	}
	return files, err
}

func (f folder) kustomization() (Kustomization, error) {
	if f.version == "" {
		return Kustomization{}, fmt.Errorf("there is no folder %s; check the name, or restore it", f)
	}
	text, _ := f.file(KustomizationFile) // Without one it is foreign.
	k, err := ReadKustomization(text)
	if err == nil && k.Cluster() != path.Base(f.place.Path) {
		err = fmt.Errorf("its %s is that of the cluster %s; change that name throughout it", KustomizationFile, k.Cluster())
	}
	if err != nil {
		return k, fmt.Errorf("cannot use %s: %w", f, err)
	}
	return k, nil
}

// Folders returns the clusters that have a folder at a place.
func (r *Repositories) Folders(ctx context.Context, at Patches) ([]Cluster, error) {
	branch, err := r.Open(ctx, &at)
	if err != nil || branch.Tip == "" {
		return nil, err
	}
	parent := folder{branch: branch, place: Place{Path: at.Path}}
	if parent.place.Root, err = branch.Checkout(ctx, branch.Tip); err != nil {
		return nil, err
	}
	entries, err := parent.entries()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var clusters []Cluster
	for _, entry := range entries {
		text, _ := parent.file(path.Join(entry.Name(), KustomizationFile))
		if IsFolder(text) && CheckName(entry.Name()) == nil {
			clusters = append(clusters, InGit(entry.Name(), at))
		}
	}
	return clusters, nil
}

// build builds a kustomization as if it were the folder's.
func (r *Repositories) build(ctx context.Context, k Kustomization, at Place) (*Manifest, error) {
	clone, err := r.clone(ctx, k.Pin.Repository)
	if err != nil {
		return nil, err
	}
	commit, err := clone.Resolve(ctx, k.Pin.Commit)
	if err != nil {
		return nil, err
	}
	checkout, err := clone.Checkout(ctx, commit)
	if err != nil {
		return nil, err
	}
	return k.Build(at, checkout)
}

// writeOut puts a folder that is not in git where it can be built. It is confined if the applied objects are.
func (r *Repositories) writeOut(f Folder, applied []*unstructured.Unstructured) (k Kustomization, _ Place, _ error) {
	files, err := f.Files()
	dir, dirErr := os.MkdirTemp(r.dir, "folder")
	err = errors.Join(err, dirErr)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o600)
		}
	}
	if err == nil {
		k, err = ReadKustomization(files[KustomizationFile])
	}
	if err == nil && WereConfined(applied) {
		k, err = k.Confined()
	}
	return k, Place{Root: dir, Path: "."}, err
}

// buildConfined builds a kustomization, and confines its add-ons if they need that and it is allowed.
func (r *Repositories) buildConfined(ctx context.Context, k Kustomization, at Place, allowed func(*Manifest) bool) (Kustomization, *Manifest, error) {
	m, err := r.build(ctx, k, at)
	if err != nil || len(m.StrayAddOns(k.Cluster())) == 0 || !allowed(m) {
		return k, m, err
	}
	if k, err = k.Confined(); err != nil {
		return k, nil, err
	}
	m, err = r.build(ctx, k, at)
	return k, m, err
}

// Behind counts the commits that a promotion would bring, of those that change the cluster's sources.
func (r *Repositories) Behind(ctx context.Context, record Record) (int, error) {
	clone, err := r.clone(ctx, record.Pin.Repository)
	if err != nil {
		return 0, err
	}
	pinned, pinErr := clone.Resolve(ctx, record.Pin.Commit)
	tip, err := clone.Resolve(ctx, record.Pin.Branch)
	if err = errors.Join(pinErr, err); err != nil {
		return 0, err
	}
	if len(record.Sources) == 0 {
		record.Sources = []string{record.Pin.Path}
	}
	return clone.Count(ctx, pinned, tip, record.Sources)
}
