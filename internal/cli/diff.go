package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
	"github.com/flotilla-oam/flotilla/internal/view/vclusterpreview"
)

type diffCommand struct {
	inputFlags
	output         outputFlag
	against        string
	againstCharts  chartFlag
	live, exitCode bool
}

func newDiff() *cobra.Command {
	var d diffCommand
	cmd := &cobra.Command{
		Use:   "diff -f APP [--against OLD | --live]",
		Short: "Show what would change on each cluster",
		Long: `Show what an Application would change on each cluster, field by field. Compare it
with an older file (--against), with the live objects (--live) or, by default, with
Flotilla's record of the last deployment. KubeVela's built-in steps leave no record,
so for those the default is to plan the hub's Application and compare with that.

Changes to vClusters come first. A change to the expiry, and any reason why the hub
would refuse the edit, come last. Clusters with the same change are shown as one
group. The values of Secrets are masked. Nothing is changed.`,
		Example: `  # Against what is deployed
  flotilla diff -f examples/shop.yaml

  # Against the clusters, so that changes made there by hand show too
  flotilla diff -f examples/shop.yaml --live

  # Offline, against the last commit; exit status 3 if anything would change
  git show HEAD:examples/shop.yaml |
    flotilla diff -f examples/shop.yaml --against - --inventory examples/fleet.yaml --exit-code`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(d.output.check(), d.check(), d.checkAgainst()) },
		RunE:    action(d.run),
	}
	d.addTo(cmd)
	cmd.Flags().StringVar(&d.against, "against", "", "file with the old Application, or - for standard input (default: what is deployed)")
	cmd.Flags().Var(&d.againstCharts, "against-chart", "like --chart, for the old Application (default: the value of --chart, if both use the same chart and version)")
	cmd.Flags().BoolVar(&d.live, "live", false, "compare with the objects on the clusters, which are read with your rights")
	cmd.Flags().BoolVar(&d.exitCode, "exit-code", false, "exit with status 3 if there are differences")
	d.output.addTo(cmd, "text")
	return cmd
}

func (d *diffCommand) checkAgainst() error {
	switch {
	case d.live && (d.against != "" || d.inventory != ""):
		return errors.New("--live asks the clusters through the hub; leave out --against and --inventory")
	case d.against == "" && d.inventory != "":
		return errors.New("an inventory does not say what is deployed; add --against OLD, or leave out --inventory to ask the hub")
	case d.against == "" && len(d.againstCharts) > 0:
		return errors.New("--against-chart is for the old Application; add --against OLD")
	case d.against == "-" && (d.file == "-" || d.inventory == "-"):
		return errors.New("only one of --file, --against and --inventory can be standard input")
	}
	return nil
}

func (d *diffCommand) run(cmd *cobra.Command) error {
	in, err := d.load(cmd)
	if err != nil {
		return err
	}
	compare := d.withHub
	if d.against != "" {
		compare = d.withFile
	}
	result, failed := compare(cmd, in)
	if failed != nil && len(result.Unread) == 0 {
		return failed
	}
	if err := errors.Join(failed, d.output.print(cmd.OutOrStdout(), result, result.describe)); err != nil {
		return err
	}
	if d.exitCode && result.differs() {
		return errDifferences
	}
	return nil
}

func (d *diffCommand) withHub(cmd *cobra.Command, in inputs) (comparison, error) {
	ctx := cmd.Context()
	current := in.current(ctx)
	in.Revision.Name = source.RevisionName(in.App.Application, current)
	before, err := in.sideOnHub(ctx, current, d.live)
	if err != nil {
		return comparison{}, err
	}
	result := comparison{VClusters: vclusterpreview.Compare(before, in.side(ctx)), Refusals: in.refusals(ctx, current)}
	result.Report, err = d.objectsOnHub(cmd, in, current)
	result, errKept := result.withExpiry(current, in.App.Application).withKept(ctx, current, in, in)
	return result, errors.Join(err, errKept)
}

// objectsOnHub compares the planned objects with what is deployed. Flotilla has no record of what KubeVela's
// built-in steps deploy, so for those it plans the hub's Application and compares with that.
func (d *diffCommand) objectsOnHub(cmd *cobra.Command, in inputs, current *v1beta1.Application) (diff.Report, error) {
	unrecorded := len(plan.BuiltInStepNames(current)) > 0 || current.Spec.Workflow != nil && current.Spec.Workflow.Ref != ""
	if unrecorded && !d.live {
		old, err := d.loadCurrent(cmd, in, current)
		if err != nil {
			return diff.Report{}, fmt.Errorf("%w\ngive the old Application with --against, or use --live to compare with the clusters", err)
		}
		if len(plan.Steps(in.App.Application)) == 0 || switchesSteps(old, in) {
			return comparePlans(cmd.Context(), old, in)
		}
	}
	outcomes, err := in.planCompared(cmd.Context())
	if err != nil {
		return diff.Report{}, err
	}
	report, err := d.withDeployed(cmd, in, outcomes)
	report.Mask(in.charts.secrets(outcomes).Mask)
	return report, err
}

func (d *diffCommand) withDeployed(cmd *cobra.Command, in inputs, outcomes []plan.Outcome) (diff.Report, error) {
	inventories, err := listInventories(cmd.Context(), in.Hub, client.ObjectKeyFromObject(in.App.Application))
	if err != nil {
		return diff.Report{}, err
	}
	for _, part := range preview.LeaveOutUnread(outcomes, inventories) {
		warn(cmd, "the objects of component %q are not compared, because %s", part.Spec.Name, part.Opaque)
	}
	if d.live {
		warnOfOpaque(cmd, outcomes, "read")
		return diff.Live{Hub: in.Gateway(), Application: in.App.Application, Inventories: inventories, Registered: in.Inventory.Fleet()}.Compare(cmd.Context(), outcomes)
	}
	return preview.CompareWithDeployed(outcomes, inventories, in.Warn)
}

func (d *diffCommand) withFile(cmd *cobra.Command, in inputs) (comparison, error) {
	ctx := cmd.Context()
	old, err := d.loadAgainst(cmd, in)
	if err != nil {
		return comparison{}, err
	}
	report, err := comparePlans(ctx, old, in)
	if err != nil {
		return comparison{}, err
	}
	refusals, err := admission.CheckEdit(ctx, nil, old.App.Application, in.App.Application)
	result := comparison{Report: report, VClusters: vclusterpreview.Compare(old.side(ctx), in.side(ctx)), Refusals: refusals}
	result, errKept := result.withExpiry(old.App.Application, in.App.Application).withKept(ctx, old.App.Application, old, in)
	return result, errors.Join(err, errKept)
}

// switchesSteps reports whether an edit changes which steps are KubeVela's built-in steps.
func switchesSteps(old, now inputs) bool {
	return !slices.Equal(plan.BuiltInStepNames(old.App.Application), plan.BuiltInStepNames(now.App.Application))
}

func comparePlans(ctx context.Context, old, now inputs) (diff.Report, error) {
	// Plan every step. Otherwise a step that changes its type would seem to add or remove everything that it
	// deploys.
	if switchesSteps(old, now) {
		old.everyStep, old.charts.uses = true, plan.ChartUsesOfEveryStep(old.Revision)
		now.everyStep, now.charts.uses = true, plan.ChartUsesOfEveryStep(now.Revision)
	}
	outcomes, err := now.planCompared(ctx)
	if err != nil {
		return diff.Report{}, err
	}
	oldOutcomes, err := old.planCompared(ctx)
	if err != nil {
		return diff.Report{}, err
	}
	before, errBefore := diff.Planned(oldOutcomes)
	after, errAfter := diff.Planned(outcomes)
	report := diff.Compare(before, after)
	report.Mask(masking.Join(old.charts.secrets(oldOutcomes), now.charts.secrets(outcomes)).Mask)
	return report, errors.Join(errBefore, errAfter)
}

// loadCurrent loads the hub's Application as the old side, with the hub's own definitions.
func (d *diffCommand) loadCurrent(cmd *cobra.Command, in inputs, current *v1beta1.Application) (inputs, error) {
	app, err := source.FromHub(current)
	if err != nil {
		return inputs{}, err
	}
	old, err := d.oldSide(cmd, &inputFlags{}, app, in.Source, in)
	if err == nil {
		old.Revision.Name = source.RevisionName(current, current)
	}
	return old, err
}

// loadAgainst reads the old Application, for the same fleet as the new one.
func (d *diffCommand) loadAgainst(cmd *cobra.Command, in inputs) (inputs, error) {
	app, err := d.loadApplication(cmd, d.against)
	if err != nil {
		return inputs{}, err
	}
	loaded := in.Source
	if loaded.Hub != nil && app.Namespace != in.App.Namespace {
		if loaded, err = d.loadFleet(cmd, app.Namespace); err != nil {
			return inputs{}, err
		}
	}
	return d.oldSide(cmd, &d.inputFlags, app, loaded, in)
}

func (d *diffCommand) oldSide(cmd *cobra.Command, flags *inputFlags, app source.Application, loaded preview.Source, in inputs) (inputs, error) {
	old, err := flags.withDefinitions(cmd, app, loaded)
	if err != nil {
		return inputs{}, err
	}
	if old.charts, err = d.againstCharts.read("--against-chart", old.Revision); err != nil {
		return inputs{}, err
	}
	old.charts.shareUnchanged(in.charts)
	return old, nil
}
