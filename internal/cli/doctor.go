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
		Short: "Check the hub and its clusters, and say how to mend each fault",
		Long: `Check versions, the addon's CRDs, definitions, admission policies and roles, the
controller, the provider and its Package, the cluster gateway, Crossplane, and each
cluster's reach and credentials.

Check what vClusters need, also before there is one: images and the pull Secret, a
default StorageClass, a node with room, DNS on port 1053 between nodes, and a network
that enforces NetworkPolicies. List the vClusters that are not isolated, whose pods
cannot run, or whose published domain does not resolve.

It changes nothing, and uses your own rights. A check that you may not make is
shown as unchecked. The exit status is 1 if there is a fault.`,
		Example: `  flotilla doctor

  # Every cluster that has a fault
  flotilla doctor -o json | jq -r '.findings[] | select(.state == "fault") | .clusters[]?'`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if d.timeout <= 0 {
				return fmt.Errorf("--timeout is a positive duration, such as 2m, not %s", d.timeout)
			}
			return d.output.check()
		},
		RunE: failing(d.run),
	}
	d.output.addTo(cmd, "text")
	cmd.Flags().DurationVar(&d.timeout, "timeout", 2*time.Minute, "how long to take at most; clusters not asked by then are unchecked")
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
	report := doctor.Judge(facts, flotilla.Version())
	if err := d.output.print(cmd.OutOrStdout(), report, func(p *page) { p.findings(report) }); err != nil {
		return err
	}
	if faults := report.Count(doctor.Fault); faults > 0 {
		return errors.New("found " + counted(faults, "fault"))
	}
	return nil
}

var findingStyles = map[doctor.State]style{doctor.Warning: yellow, doctor.Unchecked: yellow, doctor.Fault: red}

func (p *page) findings(report doctor.Report) {
	const row = "%-9s  %-14s  %s"
	for _, f := range report.Findings {
		p.line(findingStyles[f.State], row, f.State, f.Check, strings.Join(strings.Fields(f.Message), " "))
		if f.Cure != "" {
			p.line(plain, row, "", "", "To mend: "+f.Cure)
		}
	}
	if unchecked := report.Count(doctor.Unchecked); unchecked > 0 {
		p.line(yellow, "\n%s could not be made, so the hub may have faults that are not shown.", counted(unchecked, "check"))
	} else if report.Healthy {
		p.line(green, "\nNo faults.")
	}
}
