package clustertemplate

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

// A Request asks for a new cluster.
type Request struct {
	// Folder's pin has no commit yet: that comes from Revision.
	Folder
	Revision string
	// At is where the folder goes, if it has patches.
	At *Patches
	// ArgoNamespace is set if Argo CD, and not KubeVela, is to apply the folder.
	ArgoNamespace string
	// Namespace is that of its objects, if the caller has named one.
	Namespace string
}

// PlanCreation builds a new cluster, and changes nothing. If an earlier run has left the
// same cluster in git or on the hub, it keeps that run's commit, though the branch has moved.
func (r *Repositories) PlanCreation(ctx context.Context, req Request, existing *Cluster) (*Change, error) {
	change := &Change{Cluster: Cluster{Name: req.Name}, argoNamespace: req.ArgoNamespace}
	floats, err := r.resolve(ctx, &req, change)
	if err != nil {
		return nil, err
	}
	keep := func(earlier Pin) {
		if floats && earlier.Template() == req.Pin.Template() && earlier.Branch == req.Pin.Branch {
			req.Pin.Commit = earlier.Commit
		}
	}
	if existing != nil {
		change.holder = existing.holder
		if err := cmp.Or(existing.staying(), req.samePlace(*existing), change.recallApplied()); err != nil {
			return nil, err
		}
		keep(existing.Pin)
	}
	var f folder
	if len(req.Patches) > 0 && req.At != nil {
		if f, err = r.folder(ctx, req.At, req.Name); err != nil {
			return nil, err
		}
		if k, err := f.kustomization(); err == nil {
			keep(k.Pin)
		}
		change.Patches = req.At
	}
	change.Pin, change.ClusterSet = req.Pin, req.ClusterSet
	if f.version != "" {
		err = r.planRepetition(ctx, req, f, change)
	} else {
		err = r.planNew(ctx, req, f, change)
	}
	switch {
	case err != nil:
		return nil, err
	case req.ClusterSet != "" && change.Manifest != nil && change.Manifest.Cluster() == nil:
		return nil, fmt.Errorf("the template %s has no VClusterEnvironment and no Cluster API Cluster to put in a set; leave --cluster-set out", req.Pin.Template())
	case existing != nil && !change.repeats(*existing):
		return nil, fmt.Errorf("the cluster %s already exists, from %s at %s; choose another name, or change it with flotilla cluster promote or sync",
			req.Name, existing.Pin.Template(), git.Short(existing.Pin.Commit))
	case len(change.dropped()) > 0:
		return nil, fmt.Errorf("%s; confirm that with flotilla cluster sync", change.Risk())
	}
	return change, nil
}

// samePlace refuses to repeat a creation in another namespace, since nothing would move there.
func (req Request) samePlace(existing Cluster) error {
	flag, asked, actual := "-n", req.Namespace, Hub{}.namespaceOf(existing)
	if app := existing.argo(); app != nil && req.ArgoNamespace != "" && req.ArgoNamespace != app.GetNamespace() {
		flag, asked, actual = "--argocd-namespace", req.ArgoNamespace, app.GetNamespace()
	}
	if asked == "" || asked == actual {
		return nil
	}
	return fmt.Errorf("the cluster %s already exists in namespace %s, and cannot move to %s; give %s %[2]s, choose another name, or delete it first", req.Name, actual, asked, flag)
}

// planNew builds a cluster that has no folder in git, and adds one at f if it has patches.
func (r *Repositories) planNew(ctx context.Context, req Request, f folder, change *Change) error {
	k, place, err := r.writeOut(req.Folder, change.before)
	switch {
	case err != nil:
	case change.Unbuilt != nil: // It may have add-ons.
		k, err = k.Confined()
	default:
		k, change.Manifest, err = r.buildConfined(ctx, k, place, func(*Manifest) bool { return change.holder == nil })
	}
	if err == nil && f.branch != nil {
		change.branch, change.edit.Folder = f.branch, f.place.Path
		change.edit.Files, err = req.Files()
		maps.Copy(change.edit.Files, k.Edits())
	}
	if err != nil || change.Manifest == nil {
		return err
	}
	return change.admit(change.before)
}

// planRepetition builds the folder that an earlier run has pushed, as it is.
func (r *Repositories) planRepetition(ctx context.Context, req Request, f folder, change *Change) error {
	if files, err := f.files(); err != nil || !req.Wrote(files) {
		return fmt.Errorf("%s exists with other contents; choose another name, or apply what is there with flotilla cluster sync", f)
	}
	k, err := f.kustomization()
	if err != nil || change.Unbuilt != nil {
		return err
	}
	if change.Manifest, err = r.build(ctx, k, f.place); err != nil {
		return err
	}
	return change.admit(change.Manifest.Objects)
}

// resolve pins the request, and reports whether to a branch's tip.
func (r *Repositories) resolve(ctx context.Context, req *Request, change *Change) (floats bool, err error) {
	clone, err := r.cloneTemplate(ctx, req.Pin.Repository, req.ArgoNamespace != "" && git.IsCommit(req.Revision), change)
	if clone == nil {
		req.Pin.Commit = req.Revision
		return false, err
	}
	if clone.HasBranch(ctx, req.Revision) {
		req.Pin.Branch = req.Revision
	}
	req.Pin.Commit, err = clone.Resolve(ctx, req.Revision)
	return req.Revision == req.Pin.Branch, err
}

// cloneTemplate returns neither a clone nor an error if the change can do without one that cannot be had.
func (r *Repositories) cloneTemplate(ctx context.Context, remote git.Remote, optional bool, change *Change) (*git.Clone, error) {
	defer func(was bool) { r.Quiet = was }(r.Quiet)
	r.Quiet = r.Quiet || optional
	clone, err := r.clone(ctx, remote)
	if err != nil && optional && ctx.Err() == nil {
		change.Unbuilt = err
		return nil, nil
	}
	return clone, err
}

// repeats reports whether a creation is the one that made an existing cluster.
func (c *Change) repeats(existing Cluster) bool {
	return c.Patches.Same(existing.Patches) && !c.Pushes() && c.Pin.Template() == existing.Pin.Template() && c.Pin.Commit == existing.Pin.Commit &&
		c.ClusterSet == existing.ClusterSet && (c.argoNamespace != "") == (existing.argo() != nil)
}
