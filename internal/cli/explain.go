package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/internal/view/explain"
)

type explainCommand struct {
	inputFlags
	output  outputFlag
	cluster string
}

func newExplain() *cobra.Command {
	var e explainCommand
	cmd := &cobra.Command{
		Use:   "explain -f APP --cluster NAME",
		Short: "Explain why a cluster gets its objects and values",
		Long: `Explain why each step does or does not select a cluster, and which components are
excluded. For each overridden property and field, show the base value, every rule
that set it with its file and line, and which rule won. The values of Secrets are masked.`,
		Example: `  # Offline
  flotilla explain -f examples/shop.yaml --inventory examples/fleet.yaml --cluster prod-eu-1

  # For a cluster of the hub, as JSON
  flotilla explain -f examples/shop.yaml --cluster shop-prod -o json`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(e.output.check(), e.check()) },
		RunE:    action(e.run),
	}
	e.addTo(cmd)
	cmd.Flags().StringVar(&e.cluster, "cluster", "", "the cluster to explain")
	cobra.CheckErr(cmd.MarkFlagRequired("cluster"))
	e.output.addTo(cmd, "text")
	return cmd
}

// run explains as much as it can even if the Application has problems. For example, a topology that selects
// nothing is a problem, and is also a common reason to ask for an explanation.
func (e *explainCommand) run(cmd *cobra.Command) error {
	in, err := e.load(cmd)
	if err != nil {
		return err
	}
	clusters, outcomes, problems := in.planAll(cmd.Context())
	failed := in.App.Document.Locate(problems).OrNil()
	result, err := explain.Cluster(e.cluster, in.App, clusters, outcomes)
	if err != nil {
		return errors.Join(failed, fmt.Errorf("--cluster: %w", err))
	}
	result.Mask(in.charts.secrets(outcomes).Mask)
	if len(result.Steps) == 0 {
		return failed
	}
	return errors.Join(failed, e.output.print(cmd.OutOrStdout(), result, func(p *page) {
		describeExplanation(p, result)
		if result.Selected && len(result.Components)+len(result.Objects) == 0 && failed == nil {
			p.line(plain, "\nNo field is overridden.")
		}
	}))
}

func describeExplanation(p *page, e explain.Explanation) {
	verdict := "is not selected"
	if e.Selected {
		verdict = "is selected"
	}
	p.line(bold, "Cluster %s %s.", e.Cluster, verdict)
	p.line(plain, "  sets:   %s", listOrNone(e.Sets))
	p.line(plain, "  labels: %s", cmp.Or(labels.Set(e.Labels).String(), "none"))
	for _, step := range e.Steps {
		p.line(plain, "")
		describeStep(p, step)
	}
	for _, component := range e.Components {
		p.line(plain, "")
		p.line(bold, "Component %q, before step %q renders it", component.Name, component.Step)
		for _, f := range component.Fields {
			describeHistory(p, f)
		}
	}
	for _, object := range e.Objects {
		p.line(plain, "")
		p.line(bold, "%s %s, of component %q", object.Kind, path.Join(object.Namespace, object.Name), object.Component)
		for _, f := range object.Fields {
			describeHistory(p, f)
		}
	}
}

func describeStep(p *page, step explain.Step) {
	verbs := map[bool]string{true: "selects it", false: "does not select it"}
	p.line(bold, "Step %q %s.", step.Name, verbs[step.Selected])
	for _, t := range step.Topologies {
		if t.Policy != "" { // Some of KubeVela's built-in steps have no topology policy.
			p.line(map[bool]style{true: green, false: red}[t.Selected], "  policy %q %s", t.Policy, verbs[t.Selected])
		}
		for _, reason := range t.Reasons {
			p.line(plain, "    %s: %s", reason.Position, reason.Text)
		}
	}
	if !step.Selected {
		return
	}
	p.line(plain, "  components: %s", listOrNone(step.Components))
	if len(step.Namespaces) > 0 {
		p.line(plain, "  namespaces: %s", strings.Join(step.Namespaces, ", "))
	}
	where := ""
	if len(step.Namespaces) > 1 {
		where = " in the namespaces that both have"
	}
	for _, e := range step.Excluded {
		p.line(yellow, "  component %q is excluded by %s", e.Component, ruleText(e.Rule))
	}
	for _, component := range step.Superseded {
		p.line(yellow, "  component %q is also deployed by a later step, which wins%s", component, where)
	}
	for _, policy := range step.BeforeRendering {
		p.line(plain, "  policy %q (%s) acts before rendering, so base values include it", policy.Name, policy.Position)
	}
}

func describeHistory(p *page, f explain.Field) {
	orElse := func(value any, missing string) string {
		if value == nil {
			return missing
		}
		return valueText(value)
	}
	p.line(plain, "  %s", f.Path)
	p.line(faint, "    base    %s", orElse(f.Base, "(not set)"))
	for _, w := range f.Writes {
		s, outcome := faint, "lost  "
		if w.Winner {
			s, outcome = green, "winner"
		}
		p.line(s, "    %s  %s  by %s", outcome, orElse(w.Value, "(removed)"), ruleText(w.Rule))
	}
}

func ruleText(r explain.Rule) string {
	if r.Set == "" {
		return fmt.Sprintf("%s (policy %q, by labels)", r.Position, r.Policy)
	}
	return fmt.Sprintf("%s (policy %q, set %q)", r.Position, r.Policy, r.Set)
}

func listOrNone(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
