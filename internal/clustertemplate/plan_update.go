package clustertemplate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

// PlanSync builds a cluster from what is in git now, and changes nothing.
func (r *Repositories) PlanSync(ctx context.Context, c Cluster) (*Change, error) {
	return r.planUpdate(ctx, c, false, "")
}

// PlanPromotion builds a cluster at another revision of its template, and changes nothing. The default
// revision is the tip of the cluster's branch. If the revision is a branch, later promotions follow that
// branch.
func (r *Repositories) PlanPromotion(ctx context.Context, c Cluster, revision string) (*Change, error) {
	return r.planUpdate(ctx, c, true, revision)
}

func (r *Repositories) planUpdate(ctx context.Context, c Cluster, promote bool, revision string) (_ *Change, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", c.Name, err)
		}
	}()
	change := &Change{Cluster: c}
	f, current, err := r.currentFolder(ctx, change)
	if err != nil {
		return nil, err
	}
	clone, err := r.cloneTemplate(ctx, change.Pin.Repository, c.argo() != nil && (!promote || git.IsCommit(revision)), change)
	k := current
	if err == nil && promote {
		k, err = change.pinTo(ctx, clone, revision, f, current)
	}
	if err != nil {
		return nil, err
	}
	if change.BuildErr == nil {
		// A cluster that is only in git has no previous objects when a sync brings it to the hub.
		if change.before == nil && (c.app != nil || promote) {
			change.before, change.CompareErr = r.objectsAt(ctx, current, f.place, change.From)
		}
		k, change.Manifest, err = r.buildScoped(ctx, k, f.place, func(m *Manifest) bool {
			return promote && change.CompareErr == nil && !m.keepsResourceSet(change.before)
		})
		if err != nil {
			return nil, err
		}
	}
	if c.Patches != nil && len(k.edits) > 0 {
		change.branch, change.edit = f.branch, git.Edit{Folder: f.place.Path, BaseVersion: f.version, Files: k.edits}
	}
	if change.Manifest == nil {
		return change, nil
	}
	if cluster := change.Manifest.cluster(); cluster != nil && !change.Manifest.usesClusterAPI() && cluster.GetName() != c.Name {
		return nil, fmt.Errorf("its VClusterEnvironment is named %s; give it the cluster's name in %s", cluster.GetName(), kustomizationFile)
	}
	if change.before == nil {
		return change, change.checkManifest(change.Manifest.Objects)
	}
	return change, change.checkManifest(change.before)
}

// currentFolder returns a cluster's folder as it is now, and sets the commit and objects that the change starts from.
func (r *Repositories) currentFolder(ctx context.Context, c *Change) (f storedFolder, k kustomization, err error) {
	if err = c.loadApplied(); err != nil {
		return f, k, err
	}
	if c.Patches == nil {
		k, f.place, err = r.writeTemporary(Folder{Name: c.Name, ClusterSet: c.ClusterSet, Pin: c.Pin}, c.before)
		c.From = c.Pin.Commit
		return f, k, err
	}
	if f, err = r.folder(ctx, c.Patches, c.Name); err == nil {
		k, err = f.kustomization()
	}
	c.Pin, c.From = k.Pin, cmp.Or(c.Pin.Commit, k.Pin.Commit)
	return f, k, err
}

// pinTo pins the change and the folder's kustomization to a revision. If there is no clone, the revision
// must be a commit.
func (c *Change) pinTo(ctx context.Context, clone *git.Clone, revision string, f storedFolder, k kustomization) (_ kustomization, err error) {
	if c.Pin.Commit = revision; clone != nil {
		if revision != c.Pin.Branch && clone.HasBranch(ctx, revision) {
			c.Pin.Branch, c.BranchChanged = revision, true
		}
		if c.Pin.Commit, err = clone.Resolve(ctx, cmp.Or(revision, c.Pin.Branch)); err != nil {
			return k, err
		}
	}
	if c.Pin.Commit != k.Pin.Commit {
		k = k.withCurrentConfigurations(f.file)
	}
	if k, err = k.withCommit(c.Pin.Commit); err != nil {
		return k, err
	}
	return k.withBranch(c.Pin.Branch)
}

// loadApplied reads the cluster's current objects from its Application, if KubeVela applies it.
func (c *Change) loadApplied() (err error) {
	if app, applied := c.app.(*v1beta1.Application); applied {
		c.before, err = manifestOf(app)
	}
	return err
}

// objectsAt builds a folder at an earlier commit. That can fail, because the current patches may not match
// that commit.
func (r *Repositories) objectsAt(ctx context.Context, k kustomization, at location, commit string) ([]*unstructured.Unstructured, error) {
	k, err := k.withCommit(commit)
	if err != nil {
		return nil, err
	}
	m, err := r.build(ctx, k, at)
	if err != nil {
		return nil, err
	}
	return m.Objects, nil
}

// ClusterSet returns the set that a cluster joins by name. It is for a cluster whose set the hub does not report.
func (r *Repositories) ClusterSet(ctx context.Context, c Cluster) (string, error) {
	if c.app != nil {
		return c.ClusterSet, nil
	}
	// The folder usually has the set, and then the template does not have to be readable.
	if f, err := r.folder(ctx, c.Patches, c.Name); err == nil {
		if k, err := f.kustomization(); err == nil && k.clusterSet() != "" {
			return k.clusterSet(), nil
		}
	}
	change, err := r.PlanSync(ctx, c)
	if err != nil {
		return "", err
	}
	return change.Manifest.clusterSet(), nil
}
