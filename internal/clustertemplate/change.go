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

// A Change is a cluster as it is to be, and what git needs for that.
type Change struct {
	Cluster
	// From is the commit that the cluster is at, if it exists.
	From string
	// Manifest is nil if the template could not be read, and then Unbuilt says why.
	Manifest *Manifest
	Unbuilt  error
	// Uncompared says why what the cluster had before is not known, if it is not.
	Uncompared error
	// Warnings say what is wrong with it that the change cannot put right.
	Warnings []string
	// Rebranched says that its promotions will come from another branch.
	Rebranched bool

	before        []*unstructured.Unstructured
	argoNamespace string
	// branch is nil if git needs no edit.
	branch *git.Branch
	edit   git.Edit
}

// Printed returns what a creation would have applied.
func (c *Change) Printed(namespace string) ([]byte, error) {
	if c.argoNamespace == "" {
		return c.Manifest.YAML, nil
	}
	app, err := argoApplication(c.Cluster, c.argoNamespace, namespace)
	if err != nil {
		return nil, err
	}
	return input.MarshalYAML(app)
}

// Compare returns the differences that changes make.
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

// dropped returns the objects that the change drops or renames. Shared ones are never deleted.
func (c *Change) dropped() []*unstructured.Unstructured {
	if c.Manifest == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.before), func(old *unstructured.Unstructured) bool {
		return isShared(old) || c.Manifest.Has(old)
	})
}

// Risk says why the change needs confirmation, or nothing if it needs none.
func (c *Change) Risk() string {
	if (c.Unbuilt != nil || c.Uncompared != nil) && c.From != c.Pin.Commit {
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

// Publish pushes what changes need of git, as one commit on each branch, and says so.
func Publish(ctx context.Context, changes []*Change, subject func([]*Change) string, say func(string)) error {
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
		say(fmt.Sprintf("Pushed %s to branch %s of %s.", git.Short(branch.Tip), branch.Name, branch.Remote))
	}
	return nil
}

// PlanRemoval returns the change that takes a cluster's folder out of git, if it has one there.
func (r *Repositories) PlanRemoval(ctx context.Context, c Cluster) (*Change, error) {
	change := &Change{Cluster: c}
	if c.Patches == nil {
		return change, nil
	}
	f, err := r.folder(ctx, c.Patches, c.Name)
	if err != nil || f.version == "" {
		return change, err
	}
	if text, _ := f.file(KustomizationFile); !IsFolder(text) {
		return nil, fmt.Errorf("%s was not made by flotilla cluster create; if it should go, remove it with git", f)
	}
	change.branch, change.edit = f.branch, git.Edit{Folder: f.place.Path, Of: f.version}
	return change, nil
}

// Pushes reports whether git needs an edit.
func (c *Change) Pushes() bool { return c.branch != nil }
