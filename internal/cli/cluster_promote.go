package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// An updateCommand implements both promote and sync. They differ in that sync keeps each cluster's pinned commit.
type updateCommand struct {
	templateFlags
	set, to          string
	all, yes, dryRun bool
}

func newClusterPromote() *cobra.Command {
	var u updateCommand
	cmd := &cobra.Command{
		Use:   "promote NAME... | --set SET [--to REVISION]",
		Short: "Move clusters to another commit of their template",
		Long: `Show what another commit of the template changes in each cluster. Then pin the
clusters to it in one git commit, and apply them. If a patch no longer applies,
nothing is changed. The command asks before it removes or renames an object.`,
		Example: `  flotilla cluster promote --set staging

  # Go back to an earlier version
  flotilla cluster promote shop-eu --to v1.4`,
		PreRunE: func(_ *cobra.Command, names []string) error {
			if (len(names) == 0) == (u.set == "") {
				return errors.New("give either the names of clusters or --set")
			}
			return cmp.Or(checkClusterNames(names), flagError("to", git.CheckRevision(u.to)), u.check())
		},
		RunE: u.runE(func() bool { return !u.noApply }, func(ctx context.Context, j *job) error {
			return u.run(ctx, j, func(c clustertemplate.Cluster) (*clustertemplate.Change, error) {
				return j.repositories.PlanPromotion(ctx, c, u.to)
			})
		}),
	}
	cmd.Flags().StringVar(&u.set, "set", "", "promote this ClusterSet's clusters that are from templates")
	cmd.Flags().StringVar(&u.to, "to", "", "tag, commit, or branch to follow from now on (default: the tip of the branch that each follows)")
	u.addOwnFlags(cmd)
	u.addTo(cmd)
	return cmd
}

func newClusterSync() *cobra.Command {
	var u updateCommand
	cmd := &cobra.Command{
		Use:   "sync NAME... | --all",
		Short: "Apply clusters as they are in git, after you have edited their patches",
		Long: `Build clusters from their folders in git, show the changes, and apply them. The
command asks before it removes or renames an object. It writes nothing to git.

With --patch-repo-url, use the folders in that repository, and create the clusters
that are missing on the hub.`,
		Example: `  # In the patch repository's pipeline
  flotilla cluster sync --all --patch-repo-url "$REPOSITORY" --patch-repo-path clusters`,
		PreRunE: func(_ *cobra.Command, names []string) error {
			if (len(names) == 0) != u.all {
				return errors.New("give either the names of clusters or --all")
			}
			return cmp.Or(checkClusterNames(names), u.check())
		},
		RunE: u.runE(func() bool { return true }, func(ctx context.Context, j *job) error {
			return u.run(ctx, j, func(c clustertemplate.Cluster) (*clustertemplate.Change, error) {
				return j.repositories.PlanSync(ctx, c)
			})
		}),
	}
	cmd.Flags().BoolVar(&u.all, "all", false, "sync every cluster that is from a template")
	u.addOwnFlags(cmd)
	u.addHubFlags(cmd)
	return cmd
}

func (u *updateCommand) addOwnFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&u.yes, "yes", "y", false, "drop or rename objects without asking")
	cmd.Flags().BoolVar(&u.dryRun, "dry-run", false, "show and check the changes, and make none")
	u.addPatchFlags(cmd)
}

func (u *updateCommand) choose(ctx context.Context, j *job) ([]clustertemplate.Cluster, error) {
	switch {
	case u.all:
		return u.known(ctx, j)
	case u.set != "":
		return u.inSet(ctx, j, u.set)
	}
	return u.named(ctx, j, j.Flags().Args())
}

func (u *updateCommand) run(ctx context.Context, j *job, plan func(clustertemplate.Cluster) (*clustertemplate.Change, error)) error {
	clusters, err := u.choose(ctx, j)
	if err != nil {
		return err
	}
	var changes []*clustertemplate.Change
	var errs []error
	for _, c := range clusters {
		change, err := plan(c)
		changes, errs = append(changes, change), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	risks, err := showChanges(j, changes)
	if err = errors.Join(err, j.check(ctx, changes)); err != nil || u.dryRun {
		return err
	}
	if len(risks) > 0 && !u.yes {
		if err := confirm(ctx, j.Command, strings.Join(risks, ".\n")+".\nContinue?"); err != nil {
			return err
		}
	}
	return j.apply(ctx, changes, promotionMessage)
}

// showChanges prints the changes. It returns the risks that the user should confirm, such as a deleted object.
func showChanges(j *job, changes []*clustertemplate.Change) (risks []string, err error) {
	p := page{coloured: supportsColour(j.OutOrStdout())}
	for _, c := range changes {
		if c.From != c.Pin.Commit || c.BranchChanged {
			p.line(bold, "%s", describeMove(c))
		}
		if c.CompareErr != nil {
			j.PrintErrf("%s: at its current commit, %v\n", c.Name, c.CompareErr)
		}
		if risk := c.Risk(); risk != "" {
			risks = append(risks, risk)
		}
	}
	describeDiff(&p, clustertemplate.Compare(changes...))
	_, err = p.text.WriteTo(j.OutOrStdout())
	return risks, errors.Join(p.err, err)
}

func describeMove(c *clustertemplate.Change) string {
	line := fmt.Sprintf("%s: %s -> %s of %s", c.Name, git.Short(c.From), git.Short(c.Pin.Commit), c.Pin.Template())
	if c.BranchChanged {
		line += ", and follows branch " + c.Pin.Branch + " from now on"
	}
	return line
}

func promotionMessage(changes []*clustertemplate.Change) string {
	var names, moves []string
	for _, c := range changes {
		names, moves = append(names, c.Name), append(moves, describeMove(c))
	}
	return "Promote " + input.AbbreviateList(names) + "\n\n" + strings.Join(moves, "\n")
}
