package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
)

type createCommand struct {
	templateFlags
	request               clustertemplate.Request
	url, path, patchFiles string
	wait, dryRun, argo    bool
	timeout               timeoutFlag
}

func newClusterCreate() *cobra.Command {
	var c createCommand
	cmd := &cobra.Command{
		Use:   "create --cluster-name NAME --repo-url URL [--repo-path PATH] [--overrides-path PATCHES --patch-repo-url URL]",
		Short: "Create a cluster from a template in git, with its own patches",
		Long: `Create a cluster from a kustomize folder in git, pinned to a commit:

  1. Build the template with the patches, and check the result with a dry run on the hub.
  2. If there are patches, push the folder PATCH-REPO-PATH/NAME.
  3. Apply the result as the Application cluster-NAME.

If the command is interrupted, run it again.`,
		Example: `  flotilla cluster create --cluster-name shop-eu --cluster-set prod --wait \
    --repo-url git@example.com:platform/templates.git --repo-path vcluster \
    --overrides-path bigger.yaml \
    --patch-repo-url git@example.com:shop/clusters.git --patch-repo-path clusters`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return c.check() },
		RunE:    c.runE(func() bool { return !c.noApply && !c.dryRun }, c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.request.Name, "cluster-name", "", "name of the cluster")
	flags.StringVar(&c.request.ClusterSet, "cluster-set", "", "ClusterSet that the cluster joins")
	flags.StringVar(&c.url, "repo-url", "", "repository of the template")
	flags.StringVar(&c.path, "repo-path", "", "folder of the template (default: the root)")
	flags.StringVar(&c.request.Revision, "repo-revision", "", "branch, tag or commit of the template (default: the default branch)")
	flags.StringVar(&c.patchFiles, "overrides-path", "", "file or folder with the cluster's patches")
	c.addPatchFlags(cmd)
	flags.BoolVar(&c.wait, "wait", false, "show progress until the cluster is joined")
	flags.DurationVar(&c.timeout.limit, "timeout", 0, "how long to wait; 0 means no limit")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the manifest and change nothing")
	flags.BoolVar(&c.argo, "argocd", false, "create an Argo CD Application that points to the folder, instead of a KubeVela Application")
	flags.StringVar(&c.request.ArgoNamespace, "argocd-namespace", "argocd", "namespace of Argo CD")
	c.addTo(cmd)
	return cmd
}

func (c *createCommand) check() error {
	switch {
	case c.request.Name == "" || c.url == "":
		return errors.New("give --cluster-name and --repo-url")
	case c.patchFiles == "" && (c.noApply || c.argo):
		return errors.New("--no-apply and --argocd need the cluster's folder, which only a cluster with patches has; add --overrides-path")
	case c.patchFiles != "" && c.patchURL == "" && (!c.dryRun || c.argo):
		return errors.New("the patches need a repository to store them; add --patch-repo-url")
	case c.wait && (c.noApply || c.dryRun):
		return errors.New("with --no-apply or --dry-run there is nothing to wait for; leave --wait out")
	}
	if flaws := k8svalidation.IsValidLabelValue(c.request.ClusterSet); len(flaws) > 0 {
		return fmt.Errorf("--cluster-set: %q cannot name a set: %s", c.request.ClusterSet, strings.Join(flaws, "; "))
	}
	if !c.argo {
		c.request.ArgoNamespace = ""
	}
	var urlErr, pathErr error
	c.request.Pin.Repository, urlErr = git.ParseRemote(c.url)
	c.request.Pin.Path, pathErr = git.CleanPath(c.path)
	return cmp.Or(flagError("cluster-name", clustertemplate.CheckName(c.request.Name)), flagError("repo-url", urlErr), flagError("repo-path", pathErr),
		flagError("repo-revision", git.CheckRevision(c.request.Revision)), c.templateFlags.check(), c.timeout.check())
}

func (c *createCommand) run(ctx context.Context, j *job) (err error) {
	if c.request.Namespace = c.namespaceFlag; c.noApply && c.request.Namespace != "" {
		warn(j.Command, "a folder has no namespace; give -n %s to the flotilla cluster sync that brings it to the hub", c.request.Namespace)
	}
	if c.request.Location = c.patches; c.patchFiles != "" {
		if c.request.Patches, err = clustertemplate.ReadPatches(c.patchFiles); err != nil {
			return err
		}
	}
	var existing *clustertemplate.Cluster
	if j.hub != nil {
		if existing, err = j.hub.Find(ctx, c.request.Name); err != nil {
			return err
		}
	}
	change, err := j.repositories.PlanCreation(ctx, c.request, existing)
	if err != nil {
		return err
	}
	changes := []*clustertemplate.Change{change}
	if err := j.check(ctx, changes); err != nil {
		return err
	}
	if c.dryRun {
		text, err := change.CreationYAML(cmp.Or(c.namespaceFlag, metav1.NamespaceDefault))
		_, writeErr := j.OutOrStdout().Write(text)
		return errors.Join(err, writeErr)
	}
	if change.Patches != nil && !change.Pushes() {
		j.printf("%s is already in %s, at %s.", change.Patches.Folder(change.Name), change.Patches.Repository, git.Short(change.Pin.Commit))
	}
	if err := j.apply(ctx, changes, func([]*clustertemplate.Change) string {
		return fmt.Sprintf("Create cluster %s\n\nFrom %s at %s.", change.Name, change.Pin.Template(), change.Pin.Commit)
	}); err != nil {
		return err
	}
	if !c.wait {
		return nil
	}
	if err := j.await(ctx, change.Name, c.timeout, func(ctx context.Context) (clustertemplate.Progress, error) { return j.hub.Progress(ctx, change) }); err != nil {
		return err
	}
	j.printf("%s is ready.", change.Name)
	return nil
}
