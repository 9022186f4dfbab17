package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

type doctorCommand struct {
	hubFlags
	output  outputFlag
	timeout time.Duration
}

func newDoctor() *cobra.Command {
	var d doctorCommand
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the hub and its clusters, and say how to fix each problem",
		Long: `Check the installation: versions, CRDs, definitions, admission policies, roles, the
controller, the provider and its Package, the cluster gateway and Crossplane. Check
that each cluster is reachable and has valid credentials.

Check what vClusters need, even before you create one: images, the pull Secret, a
default StorageClass, a node with free capacity, DNS on port 1053 between nodes, and
a network that enforces NetworkPolicies. List the vClusters that are not isolated,
whose pods cannot run, or whose published domain does not resolve.

The command uses your own rights, and changes nothing. A check that needs a right you
do not have is shown as unchecked. The exit status is 1 if any check finds a fault.`,
		Example: `  flotilla doctor

  # Every cluster that has a fault
  flotilla doctor -o json | jq -r '.findings[] | select(.state == "fault") | .clusters[]?'`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if d.timeout <= 0 {
				return fmt.Errorf("--timeout must be a positive duration, such as 2m, not %s", d.timeout)
			}
			return d.output.check()
		},
		RunE: action(d.run),
	}
	d.output.addTo(cmd, "text")
	cmd.Flags().DurationVar(&d.timeout, "timeout", 2*time.Minute, "time limit; clusters that are not checked by then are shown as unchecked")
	d.addTo(cmd, "has no effect")
	cobra.CheckErr(cmd.Flags().MarkHidden("namespace"))
	return cmd
}

func (d *doctorCommand) run(cmd *cobra.Command) error {
	hub, err := d.open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), d.timeout)
	defer cancel()
	facts, err := doctor.Gather(ctx, hub.config)
	if err != nil {
		return err
	}
	report := doctor.Evaluate(facts, flotilla.Version())
	if err := d.output.print(cmd.OutOrStdout(), report, func(p *page) { p.findings(report) }); err != nil {
		return err
	}
	if faults := report.Count(doctor.Fault); faults > 0 {
		return errors.New("found " + plural(faults, "fault"))
	}
	return nil
}

var findingStyles = map[doctor.State]style{doctor.Warning: yellow, doctor.Unchecked: yellow, doctor.Fault: red}

func (p *page) findings(report doctor.Report) {
	const row = "%-9s  %-14s  %s"
	for _, f := range report.Findings {
		p.line(findingStyles[f.State], row, f.State, f.Check, strings.Join(strings.Fields(f.Message), " "))
		if f.Fix != "" {
			p.line(plain, row, "", "", "To fix: "+f.Fix)
		}
	}
	if unchecked := report.Count(doctor.Unchecked); unchecked > 0 {
		p.line(yellow, "\n%s could not run, so the hub may have faults that are not shown.", plural(unchecked, "check"))
	} else if report.Healthy {
		p.line(green, "\nNo faults.")
	}
}
