package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
)

type deleteCommand struct {
	templateFlags
	yes     bool
	timeout timeoutFlag
}

func newClusterDelete() *cobra.Command {
	var d deleteCommand
	cmd := &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a cluster that was created from a template, and its folder in git",
		Long: `Ask for confirmation, remove the cluster's folder from git, delete the cluster, and
wait until it is gone. If an Application uses the cluster, nothing is changed.`,
		Example: `  flotilla cluster delete shop-eu`,
		PreRunE: func(_ *cobra.Command, names []string) error {
			if len(names) != 1 {
				return errors.New("give the name of one cluster")
			}
			return cmp.Or(checkClusterNames(names), d.timeout.check(), d.check())
		},
		RunE: d.runE(func() bool { return !d.noApply }, d.run),
	}
	cmd.Flags().BoolVarP(&d.yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().DurationVar(&d.timeout.limit, "timeout", 0, "how long to wait; 0 means no limit")
	d.addPatchFlags(cmd)
	d.addTo(cmd)
	return cmd
}

func (d *deleteCommand) run(ctx context.Context, j *job) error {
	clusters, err := d.named(ctx, j, j.Flags().Args())
	if name := j.Flags().Arg(0); errors.As(err, &unknownClusterError{}) && d.alreadyRemoved(ctx, j, name) {
		j.printf("%s has already been removed from %s.", d.patches.Folder(name), d.patches.Repository)
		return nil
	} else if err != nil {
		return err
	}
	c := clusters[0]
	if j.hub != nil {
		if err := j.hub.CheckRemoval(ctx, c); err != nil {
			return err
		}
	}
	change, err := j.repositories.PlanRemoval(ctx, c)
	if err != nil {
		return err
	}
	if !d.yes {
		if err := confirm(ctx, j.Command, deletionQuestion(change)); err != nil {
			return err
		}
	}
	// Remove the folder first. Only the cluster's Application on the hub records where the folder is.
	if err := j.publish(ctx, []*clustertemplate.Change{change}, func([]*clustertemplate.Change) string { return "Delete cluster " + c.Name }); err != nil || !c.OnHub() {
		return err
	}
	if err := j.await(ctx, c.Name, d.timeout, func(ctx context.Context) (clustertemplate.Progress, error) { return j.hub.Remove(ctx, c) }); err != nil {
		return err
	}
	j.printf("%s is deleted.", c.Name)
	return nil
}

// alreadyRemoved reports whether git's history shows that the cluster's folder was removed. This separates a
// repeated deletion from a mistyped name.
func (d *deleteCommand) alreadyRemoved(ctx context.Context, j *job, name string) bool {
	if d.patches == nil {
		return false
	}
	branch, err := j.repositories.Open(ctx, d.patches)
	return err == nil && branch.Removed(ctx, d.patches.Folder(name))
}

func deletionQuestion(c *clustertemplate.Change) string {
	if !c.Pushes() {
		return fmt.Sprintf("Delete the cluster %s, with all that is in it?", c.Name)
	}
	folder := fmt.Sprintf("the folder %s of %s", c.Patches.Folder(c.Name), c.Patches.Repository)
	if !c.OnHub() {
		return "Delete " + folder + "?"
	}
	return fmt.Sprintf("Delete the cluster %s, with all that is in it, and %s?", c.Name, folder)
}
