package clustertemplate

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

// A Request describes a cluster to create.
type Request struct {
	// The Folder's pin has no commit yet. That is resolved from Revision.
	Folder
	Revision string
	// Location is where the cluster's folder is stored, if it has patches.
	Location *PatchLocation
	// ArgoNamespace is set if Argo CD should apply the folder instead of KubeVela.
	ArgoNamespace string
	// Namespace is the namespace of the cluster's objects, if the caller has given one.
	Namespace string
}

// PlanCreation builds a new cluster, and changes nothing. If an earlier run has left the same cluster in
// git or on the hub, it keeps that run's commit, even if the branch has moved since.
func (r *Repositories) PlanCreation(ctx context.Context, req Request, existing *Cluster) (*Change, error) {
	change := &Change{Cluster: Cluster{Name: req.Name}, argoNamespace: req.ArgoNamespace}
	atTip, err := r.resolve(ctx, &req, change)
	if err != nil {
		return nil, err
	}
	keep := func(earlier Pin) {
		if atTip && earlier.Template() == req.Pin.Template() && earlier.Branch == req.Pin.Branch {
			req.Pin.Commit = earlier.Commit
		}
	}
	if existing != nil {
		change.app = existing.app
		if err := cmp.Or(existing.checkNotDeleting(), req.checkSameNamespace(*existing), change.loadApplied()); err != nil {
			return nil, err
		}
		keep(existing.Pin)
	}
	var f storedFolder
	if len(req.Patches) > 0 && req.Location != nil {
		if f, err = r.folder(ctx, req.Location, req.Name); err != nil {
			return nil, err
		}
		if k, err := f.kustomization(); err == nil {
			keep(k.Pin)
		}
		change.Patches = req.Location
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
	case req.ClusterSet != "" && change.Manifest != nil && change.Manifest.cluster() == nil:
		return nil, fmt.Errorf("the template %s has no VClusterEnvironment and no Cluster API Cluster to put in a set; leave --cluster-set out", req.Pin.Template())
	case existing != nil && !change.repeats(*existing):
		return nil, fmt.Errorf("the cluster %s already exists, from %s at %s; choose another name, or change it with flotilla cluster promote or sync",
			req.Name, existing.Pin.Template(), git.Short(existing.Pin.Commit))
	case len(change.dropped()) > 0:
		return nil, fmt.Errorf("%s; confirm that with flotilla cluster sync", change.Risk())
	}
	return change, nil
}

// checkSameNamespace rejects a repeated creation in another namespace, because the existing objects would
// not move there.
func (req Request) checkSameNamespace(existing Cluster) error {
	flag, asked, actual := "-n", req.Namespace, Hub{}.namespaceOf(existing)
	if app := existing.argo(); app != nil && req.ArgoNamespace != "" && req.ArgoNamespace != app.GetNamespace() {
		flag, asked, actual = "--argocd-namespace", req.ArgoNamespace, app.GetNamespace()
	}
	if asked == "" || asked == actual {
		return nil
	}
	return fmt.Errorf("the cluster %s already exists in namespace %s, and cannot move to %s; give %s %[2]s, choose another name, or delete it first", req.Name, actual, asked, flag)
}

// planNew builds a cluster that has no folder in git yet. If the cluster has patches, it plans to add the folder at f.
func (r *Repositories) planNew(ctx context.Context, req Request, f storedFolder, change *Change) error {
	k, place, err := r.writeTemporary(req.Folder, change.before)
	switch {
	case err != nil:
	case change.BuildErr != nil: // The template cannot be read, so assume that it has add-ons.
		k, err = k.withScopedAddOns()
	default:
		k, change.Manifest, err = r.buildScoped(ctx, k, place, func(*Manifest) bool { return change.app == nil })
	}
	if err == nil && f.branch != nil {
		change.branch, change.edit.Folder = f.branch, f.place.Path
		change.edit.Files, err = req.files()
		maps.Copy(change.edit.Files, k.edits)
	}
	if err != nil || change.Manifest == nil {
		return err
	}
	return change.checkManifest(change.before)
}

// planRepetition builds the folder that an earlier run has pushed, without changing it.
func (r *Repositories) planRepetition(ctx context.Context, req Request, f storedFolder, change *Change) error {
	if files, err := f.files(); err != nil || !req.matches(files) {
		return fmt.Errorf("%s exists with other contents; choose another name, or apply what is there with flotilla cluster sync", f)
	}
	k, err := f.kustomization()
	if err != nil || change.BuildErr != nil {
		return err
	}
	if change.Manifest, err = r.build(ctx, k, f.place); err != nil {
		return err
	}
	return change.checkManifest(change.Manifest.Objects)
}

// resolve sets the commit of the request's pin, and reports whether that is the tip of a branch.
func (r *Repositories) resolve(ctx context.Context, req *Request, change *Change) (atTip bool, err error) {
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

// cloneTemplate clones a template's repository. If the clone is optional and fails, it records the error
// in the change, and returns neither a clone nor an error.
func (r *Repositories) cloneTemplate(ctx context.Context, remote git.Remote, optional bool, change *Change) (*git.Clone, error) {
	defer func(was bool) { r.Quiet = was }(r.Quiet)
	r.Quiet = r.Quiet || optional
	clone, err := r.clone(ctx, remote)
	if err != nil && optional && ctx.Err() == nil {
		change.BuildErr = err
		return nil, nil
	}
	return clone, err
}

// repeats reports whether a creation is the same as the one that created an existing cluster.
func (c *Change) repeats(existing Cluster) bool {
	return c.Patches.Same(existing.Patches) && !c.Pushes() && c.Pin.Template() == existing.Pin.Template() && c.Pin.Commit == existing.Pin.Commit &&
		c.ClusterSet == existing.ClusterSet && (c.argoNamespace != "") == (existing.argo() != nil)
}
