package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// known returns the clusters in the patch repository's folder if --patch-repo-url is given. Otherwise it returns
// those on the hub.
func (f *templateFlags) known(ctx context.Context, j *job) (clusters []clustertemplate.Cluster, err error) {
	var onHub []clustertemplate.Cluster
	if j.hub != nil {
		if onHub, err = j.hub.Clusters(ctx); err != nil || f.patches == nil {
			return onHub, err
		}
	}
	if _, err := j.repositories.Open(ctx, f.patches); err != nil {
		return nil, err
	}
	inGit, err := j.repositories.Folders(ctx, *f.patches)
	clusters = slices.DeleteFunc(onHub, func(c clustertemplate.Cluster) bool { return !f.patches.Same(c.Patches) })
	for _, c := range inGit {
		if !slices.ContainsFunc(clusters, func(other clustertemplate.Cluster) bool { return other.Name == c.Name }) {
			clusters = append(clusters, c)
		}
	}
	return clusters, err
}

// An unknownClusterError means that neither the patch repository nor the hub has a record of the cluster's folder.
type unknownClusterError struct{ error }

func (f *templateFlags) named(ctx context.Context, j *job, names []string) ([]clustertemplate.Cluster, error) {
	clusters, err := f.known(ctx, j)
	if err != nil {
		return nil, err
	}
	var all []string
	for _, c := range clusters {
		all = append(all, c.Name)
	}
	var errs []error
	for _, name := range names {
		switch {
		case slices.Contains(all, name):
		case f.patches != nil:
			errs = append(errs, unknownClusterError{fmt.Errorf("%s has no folder %s that was created by flotilla cluster create%s", f.patches.Repository, f.patches.Folder(name), input.Suggest(name, all))})
		default:
			errs = append(errs, fmt.Errorf("the hub has no cluster %q from a template%s; if it is only in git, add --patch-repo-url", name, input.Suggest(name, all)))
		}
	}
	return slices.DeleteFunc(clusters, func(c clustertemplate.Cluster) bool { return !slices.Contains(names, c.Name) }), errors.Join(errs...)
}

// inSet returns the clusters of a set. It takes a cluster's sets from the hub or, if the hub has none, from the
// cluster's manifest.
func (f *templateFlags) inSet(ctx context.Context, j *job, set string) ([]clustertemplate.Cluster, error) {
	clusters, err := f.known(ctx, j)
	if err != nil {
		return nil, err
	}
	sets := map[string][]string{}
	if j.hub != nil {
		records, err := view.ReadClusterRecords(ctx, j.hub)
		if err == nil {
			err = records.ReadSetsAndUsers(ctx, j.hub, j.hub.Namespace)
		}
		if err != nil {
			return nil, err
		}
		for _, c := range records.List().Clusters {
			sets[c.Name] = c.Sets
		}
	}
	var members []clustertemplate.Cluster
	for _, c := range clusters {
		if len(sets[c.Name]) == 0 {
			own, err := j.repositories.ClusterSet(ctx, c)
			if err != nil {
				return nil, err
			}
			sets[c.Name] = []string{own}
		}
		if slices.Contains(sets[c.Name], set) {
			members = append(members, c)
		}
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("no cluster of set %q is from a template; see flotilla cluster list", set)
	}
	return members, nil
}
