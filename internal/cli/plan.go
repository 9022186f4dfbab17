package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
)

type planCommand struct {
	inputFlags
	output outputFlag
}

func newPlan() *cobra.Command {
	var c planCommand
	cmd := &cobra.Command{
		Use:   "plan -f APP",
		Short: "Print the order in which clusters would be rolled out",
		Long: `Print the waves of an Application's rolloutStrategy: which clusters are in each, how
many are updated at a time, and which waves need approval. Each of KubeVela's
built-in steps is one wave.

If a step has checks or traffic steps, also print those, and the least time that the
rollout takes. If the Application has an expiry, print when it is deleted.

If any cluster has a problem, only the problems are printed. Nothing is changed.`,
		Example: `  # Offline
  flotilla plan -f examples/progressive.yaml --inventory examples/fleet.yaml

  # For the hub's clusters, as JSON
  flotilla plan -f examples/progressive.yaml -o json`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(c.output.check(), c.check()) },
		RunE:    action(c.run),
	}
	c.addTo(cmd)
	c.output.addTo(cmd, "text")
	return cmd
}

type plannedWaves struct {
	Waves []plannedWave `json:"waves"`
	// Steps and LeastTime are set only if a step has checks or traffic steps.
	Steps     []plannedTurns `json:"steps,omitempty"`
	LeastTime *span          `json:"leastTime,omitempty"`
	Expiry    *plannedExpiry `json:"expiry,omitempty"`
}

type plannedWave struct {
	Name           string   `json:"name"`
	Clusters       []string `json:"clusters"`
	MaxConcurrency int      `json:"maxConcurrency"`
	Approval       bool     `json:"approval"`
	// Parallelism is the parallelism of KubeVela's deploy step, if that sets one.
	Parallelism int `json:"parallelism,omitempty"`
	// Step is set only if the Application has several steps.
	Step string `json:"step,omitempty"`
	// LeastTime is set only if a step has checks or traffic steps.
	LeastTime *span `json:"leastTime,omitempty"`

	gates []string
}

func (c *planCommand) run(cmd *cobra.Command) error {
	in, err := c.load(cmd)
	if err != nil {
		return err
	}
	clusters, outcomes, err := in.planValid(cmd.Context())
	if err != nil {
		return err
	}
	result, steps := plannedWaves{Waves: []plannedWave{}}, plan.PreviewedSteps(in.App.Application)
	timed, stepTimes := slices.ContainsFunc(steps, (*plan.Step).HasChecksOrTraffic), map[string]time.Duration{}
	for _, step := range steps {
		turns := plan.TurnsIn(outcomes, step.Name)
		if step.HasChecksOrTraffic() {
			result.Steps = append(result.Steps, summarizeTurns(step.Name, turns))
		}
		targets, _ := step.Select(clusters) // planValid has already reported any problem.
		if step.Disabled {
			_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "warning: step %q has enable: false, so none of its clusters would start\n", step.Name)
		}
		for _, w := range step.Schedule(targets).Waves {
			wave := plannedWave{Name: w.Name, Clusters: w.Clusters, MaxConcurrency: w.MaxConcurrency, Approval: len(w.Gates) > 0, gates: w.Gates}
			if step.BuiltIn != nil {
				wave.Approval, wave.Parallelism = step.BuiltIn.Suspends, step.BuiltIn.Parallelism
			}
			if len(steps) > 1 {
				wave.Step = step.Name
			}
			if timed {
				least := plan.LeastWaveTime(w, turns)
				wave.LeastTime = new(span(least))
				stepTimes[step.Name] += least
			}
			result.Waves = append(result.Waves, wave)
		}
	}
	if timed {
		result.LeastTime = new(span(plan.LeastWorkflowTime(in.App.Spec.Workflow, stepTimes)))
	}
	if policy, _ := expiry.Read(in.App.Application); policy != nil {
		result.Expiry = planExpiry(policy, in.current(cmd.Context()))
	}
	return c.output.print(cmd.OutOrStdout(), result, func(p *page) { describePlan(p, result) })
}

func describePlan(p *page, result plannedWaves) {
	describeWaves(p, result.Waves)
	for _, step := range result.Steps {
		describeTurns(p, step)
	}
	if result.LeastTime != nil && len(result.Waves) > 0 {
		describeLeastTime(p, result)
	}
	if result.Expiry != nil {
		p.line(plain, "")
		p.line(yellow, "Policy %q deletes the Application %s.", result.Expiry.Policy, result.Expiry.when())
	}
}

func describeWaves(p *page, waves []plannedWave) {
	if len(waves) == 0 {
		p.line(plain, "No cluster is selected.")
	}
	for i, w := range waves {
		heading := fmt.Sprintf("%d. %s", i+1, w.Name)
		if w.Step != "" {
			heading += fmt.Sprintf(" (step %s)", w.Step)
		}
		heading += ": " + plural(len(w.Clusters), "cluster")
		if w.MaxConcurrency < len(w.Clusters) {
			heading += fmt.Sprintf(", %d at a time", w.MaxConcurrency)
		} else if len(w.Clusters) > 1 {
			heading += ", all at once"
		}
		if w.Parallelism > 0 {
			heading += ", applying " + plural(w.Parallelism, "component") + " at a time"
		}
		if w.LeastTime != nil && *w.LeastTime > 0 {
			heading += ", for at least " + w.LeastTime.String()
		}
		if len(w.gates) > 0 {
			heading += ", after approval of " + strings.Join(w.gates, " and ")
		} else if w.Approval {
			heading += ", after vela workflow resume"
		}
		p.line(bold, "%s", heading)
		describeNames(p, w.Clusters)
	}
}

// describeNames prints names, wrapped at 80 columns.
func describeNames(p *page, names []string) {
	const indent, width = "  ", 80
	row := indent
	for _, name := range names {
		if row != indent && len(row)+1+len(name) > width {
			p.line(plain, "%s", row)
			row = indent
		}
		row += " " + name
	}
	p.line(plain, "%s", row)
}
