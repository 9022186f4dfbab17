package clustertemplate

import (
	"context"
	"errors"
	"os"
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

// NewRepositories creates the temporary folder, which Close removes.
func NewRepositories() (*Repositories, error) {
	dir, err := os.MkdirTemp("", "flotilla-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return &Repositories{dir: dir, clones: map[string]cloned{}, branches: map[[2]string]*git.Branch{}}, err
}

// Close removes every clone.
func (r *Repositories) Close() error { return os.RemoveAll(r.dir) }

// clone returns the clone of a remote. It keeps the credentials with which the remote was first given.
func (r *Repositories) clone(ctx context.Context, remote git.Remote) (*git.Clone, error) {
	c, tried := r.clones[remote.String()]
	if !tried {
		c.Clone, c.err = git.NewClone(ctx, remote, r.dir, !r.Quiet)
		r.clones[remote.String()] = c
	}
	return c.Clone, c.err
}

// Open returns the branch of a patch repository. If no branch is given, it sets the name of the default branch.
func (r *Repositories) Open(ctx context.Context, at *PatchLocation) (*git.Branch, error) {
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

// build builds a kustomization as if it were in the folder at a location.
func (r *Repositories) build(ctx context.Context, k kustomization, at location) (*Manifest, error) {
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
	return k.build(at, checkout)
}

// writeTemporary writes a folder that is not in git to a temporary location, where it can be built. Its
// add-ons are scoped if those of the applied objects are.
func (r *Repositories) writeTemporary(f Folder, applied []*unstructured.Unstructured) (k kustomization, _ location, _ error) {
	files, err := f.files()
	dir, dirErr := os.MkdirTemp(r.dir, "folder")
	err = errors.Join(err, dirErr)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o600)
		}
	}
	if err == nil {
		k, err = readKustomization(files[kustomizationFile])
	}
	if err == nil && builtWithScopedAddOns(applied) {
		k, err = k.withScopedAddOns()
	}
	return k, location{Root: dir, Path: "."}, err
}

// buildScoped builds a kustomization. If it has unscoped add-ons and allowed returns true, it scopes them
// and builds again.
func (r *Repositories) buildScoped(ctx context.Context, k kustomization, at location, allowed func(*Manifest) bool) (kustomization, *Manifest, error) {
	m, err := r.build(ctx, k, at)
	if err != nil || len(m.unscopedAddOns(k.clusterName())) == 0 || !allowed(m) {
		return k, m, err
	}
	if k, err = k.withScopedAddOns(); err != nil {
		return k, nil, err
	}
	m, err = r.build(ctx, k, at)
	return k, m, err
}

// Behind counts the commits that a promotion would bring and that change the cluster's sources.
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
