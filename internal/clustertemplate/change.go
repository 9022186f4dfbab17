package clustertemplate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Change is the desired state of a cluster, and the edit in git that it needs.
type Change struct {
	Cluster
	// From is the template's commit that the cluster is at now. It is empty for a new cluster.
	From string
	// Manifest is nil if the template could not be read. The next field then has the reason.
	Manifest *Manifest
	BuildErr error
	// CompareErr is the reason why the cluster's current objects are unknown, or nil if they are known.
	CompareErr error
	// Warnings describe problems of the cluster that this change cannot fix.
	Warnings []string
	// BranchChanged is true if future promotions will follow a different branch.
	BranchChanged bool

	before        []*unstructured.Unstructured
	argoNamespace string
	// branch is nil if git needs no edit.
	branch *git.Branch
	edit   git.Edit
}

// CreationYAML returns, as YAML, the objects that creating the cluster would apply.
func (c *Change) CreationYAML(namespace string) ([]byte, error) {
	if c.argoNamespace == "" {
		return c.Manifest.YAML, nil
	}
	app, err := argoApplication(c.Cluster, c.argoNamespace, namespace)
	if err != nil {
		return nil, err
	}
	return input.MarshalYAML(app)
}

// Compare returns how the changes would alter the objects of their clusters.
func Compare(changes ...*Change) diff.Report {
	before, after := diff.State{}, diff.State{}
	for _, c := range changes {
		if c.Manifest == nil {
			continue
		}
		if after[c.Name] = diff.Items(c.Manifest.Objects); c.before != nil {
			before[c.Name] = diff.Items(c.before)
		}
	}
	return diff.Compare(before, after)
}

// dropped returns the objects that the change removes or renames, except shared objects, which are never deleted.
func (c *Change) dropped() []*unstructured.Unstructured {
	if c.Manifest == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.before), func(old *unstructured.Unstructured) bool {
		return isShared(old) || c.Manifest.has(old)
	})
}

// Risk returns why the change needs confirmation, or "" if it does not.
func (c *Change) Risk() string {
	if (c.BuildErr != nil || c.CompareErr != nil) && c.From != c.Pin.Commit {
		return c.Name + " cannot be compared with what it is now, and may lose objects"
	}
	var names []string
	for _, object := range c.dropped() {
		names = append(names, object.GetKind()+" "+object.GetName())
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%s would lose %s", c.Name, strings.Join(names, ", "))
}

// Publish pushes the edits that the changes need, as one commit on each branch, and reports each push.
func Publish(ctx context.Context, changes []*Change, subject func([]*Change) string, report func(string)) error {
	var branches []*git.Branch
	on := map[*git.Branch][]*Change{}
	for _, c := range changes {
		if c.branch != nil && on[c.branch] == nil {
			branches = append(branches, c.branch)
		}
		on[c.branch] = append(on[c.branch], c)
	}
	for _, branch := range branches {
		var edits []git.Edit
		for _, c := range on[branch] {
			edits = append(edits, c.edit)
		}
		if err := branch.Publish(ctx, subject(on[branch]), edits); err != nil {
			return err
		}
		report(fmt.Sprintf("Pushed %s to branch %s of %s.", git.Short(branch.Tip), branch.Name, branch.Remote))
	}
	return nil
}

// PlanRemoval returns the change that removes a cluster's folder from git, if it has one.
func (r *Repositories) PlanRemoval(ctx context.Context, c Cluster) (*Change, error) {
	change := &Change{Cluster: c}
	if c.Patches == nil {
		return change, nil
	}
	f, err := r.folder(ctx, c.Patches, c.Name)
	if err != nil || f.version == "" {
		return change, err
	}
	if text, _ := f.file(kustomizationFile); !isClusterFolder(text) {
		return nil, fmt.Errorf("%s was not made by flotilla cluster create; if it should go, remove it with git", f)
	}
	change.branch, change.edit = f.branch, git.Edit{Folder: f.place.Path, BaseVersion: f.version}
	return change, nil
}

// Pushes reports whether the change needs an edit in git.
func (c *Change) Pushes() bool { return c.branch != nil }
