package clustertemplate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

// PlanSync builds what git has for a cluster now, and changes nothing.
func (r *Repositories) PlanSync(ctx context.Context, c Cluster) (*Change, error) {
	return r.planUpdate(ctx, c, false, "")
}

// PlanPromotion builds a cluster at another revision of its template, by default
// the tip of its branch, and changes nothing. A revision that is a branch becomes its branch.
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
	f, present, err := r.presentFolder(ctx, change)
	if err != nil {
		return nil, err
	}
	clone, err := r.cloneTemplate(ctx, change.Pin.Repository, c.argo() != nil && (!promote || git.IsCommit(revision)), change)
	k := present
	if err == nil && promote {
		k, err = change.move(ctx, clone, revision, f, present)
	}
	if err != nil {
		return nil, err
	}
	if change.Unbuilt == nil {
		// A sync brings a cluster that is only in git to the hub.
		if change.before == nil && (c.holder != nil || promote) {
			change.before, change.Uncompared = r.objectsAt(ctx, present, f.place, change.From)
		}
		k, change.Manifest, err = r.buildConfined(ctx, k, f.place, func(m *Manifest) bool {
			return promote && change.Uncompared == nil && !m.KeepsResourceSet(change.before)
		})
		if err != nil {
			return nil, err
		}
	}
	if c.Patches != nil && len(k.Edits()) > 0 {
		change.branch, change.edit = f.branch, git.Edit{Folder: f.place.Path, Of: f.version, Files: k.Edits()}
	}
	if change.Manifest == nil {
		return change, nil
	}
	if cluster := change.Manifest.Cluster(); cluster != nil && !change.Manifest.UsesClusterAPI() && cluster.GetName() != c.Name {
		return nil, fmt.Errorf("its VClusterEnvironment is named %s; give it the cluster's name in %s", cluster.GetName(), KustomizationFile)
	}
	if change.before == nil {
		return change, change.admit(change.Manifest.Objects)
	}
	return change, change.admit(change.before)
}

// presentFolder finds a cluster's folder as it is now, and what the change starts from.
func (r *Repositories) presentFolder(ctx context.Context, c *Change) (f folder, k Kustomization, err error) {
	if err = c.recallApplied(); err != nil {
		return f, k, err
	}
	if c.Patches == nil {
		k, f.place, err = r.writeOut(Folder{Name: c.Name, ClusterSet: c.ClusterSet, Pin: c.Pin}, c.before)
		c.From = c.Pin.Commit
		return f, k, err
	}
	if f, err = r.folder(ctx, c.Patches, c.Name); err == nil {
		k, err = f.kustomization()
	}
	c.Pin, c.From = k.Pin, cmp.Or(c.Pin.Commit, k.Pin.Commit)
	return f, k, err
}

// move pins the change, and a folder's kustomization, to a revision. Without a clone, that is a commit.
func (c *Change) move(ctx context.Context, clone *git.Clone, revision string, f folder, k Kustomization) (_ Kustomization, err error) {
	if c.Pin.Commit = revision; clone != nil {
		if revision != c.Pin.Branch && clone.HasBranch(ctx, revision) {
			c.Pin.Branch, c.Rebranched = revision, true
		}
		if c.Pin.Commit, err = clone.Resolve(ctx, cmp.Or(revision, c.Pin.Branch)); err != nil {
			return k, err
		}
	}
	if c.Pin.Commit != k.Pin.Commit {
		k = k.WithAllReferences(f.file)
	}
	if k, err = k.At(c.Pin.Commit); err != nil {
		return k, err
	}
	return k.Following(c.Pin.Branch)
}

// recallApplied finds what the cluster has before the change, if KubeVela applies it.
func (c *Change) recallApplied() (err error) {
	if app, applied := c.holder.(*v1beta1.Application); applied {
		c.before, err = manifestOf(app)
	}
	return err
}

// objectsAt builds a folder at an earlier commit, for which its patches may no longer be fit.
func (r *Repositories) objectsAt(ctx context.Context, k Kustomization, at Place, commit string) ([]*unstructured.Unstructured, error) {
	k, err := k.At(commit)
	if err != nil {
		return nil, err
	}
	m, err := r.build(ctx, k, at)
	if err != nil {
		return nil, err
	}
	return m.Objects, nil
}

// ClusterSet returns the set that a cluster joins by name, for one that the hub cannot be asked about.
func (r *Repositories) ClusterSet(ctx context.Context, c Cluster) (string, error) {
	if c.holder != nil {
		return c.ClusterSet, nil
	}
	// The folder usually says, and then the template need not be readable.
	if f, err := r.folder(ctx, c.Patches, c.Name); err == nil {
		if k, err := f.kustomization(); err == nil && k.ClusterSet() != "" {
			return k.ClusterSet(), nil
		}
	}
	change, err := r.PlanSync(ctx, c)
	if err != nil {
		return "", err
	}
	return change.Manifest.ClusterSet(), nil
}
