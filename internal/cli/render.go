package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/source"
)

type renderCommand struct {
	inputFlags
	cluster, output string
}

func newRender() *cobra.Command {
	var r renderCommand
	cmd := &cobra.Command{
		Use:   "render -f APP",
		Short: "Print the objects that each cluster would get",
		Long: `Print the objects that each cluster would get from an Application's
clusterset-deploy steps, with the code that the controller deploys with:

  1. select clusters, counting those that the Application itself creates
  2. render each component with KubeVela's renderer
  3. apply each cluster's overrides

Nothing is printed if any cluster has a problem. With --inventory, no hub and no
kubeconfig are needed, and KubeVela's and Flotilla's definitions are built in.`,
		Example: `  # Offline, for every cluster
  flotilla render -f examples/shop.yaml --inventory examples/fleet.yaml

  # For one cluster of the hub, as JSON
  flotilla render -f examples/shop.yaml --cluster shop-prod -o json`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if r.output != "yaml" && r.output != "json" {
				return fmt.Errorf("--output is yaml or json, not %q", r.output)
			}
			return r.check()
		},
		RunE: failing(r.run),
	}
	r.addTo(cmd)
	cmd.Flags().StringVar(&r.cluster, "cluster", "", "print this cluster alone")
	cmd.Flags().StringVarP(&r.output, "output", "o", "yaml", "yaml or json")
	return cmd
}

func (r *renderCommand) run(cmd *cobra.Command) error {
	in, err := r.load(cmd)
	if err != nil {
		return err
	}
	fleet, problems := source.WithOwnClusters(cmd.Context(), in.inventory, in.revision)
	var outcomes []plan.Outcome
	if len(problems) == 0 {
		outcomes, problems = plan.Whole(cmd.Context(), in.revision, fleet)
	}
	if len(problems) > 0 {
		return in.app.Document.Locate(problems)
	}
	if r.cluster != "" {
		if outcomes, err = only(r.cluster, outcomes); err != nil {
			return err
		}
	}
	warnOfOpaque(cmd.ErrOrStderr(), outcomes)

	out := bufio.NewWriter(cmd.OutOrStdout())
	write := writeYAML
	if r.output == "json" {
		write = writeJSON
	}
	if err := write(out, outcomes); err != nil {
		return err
	}
	return out.Flush()
}

func only(cluster string, outcomes []plan.Outcome) ([]plan.Outcome, error) {
	var selected []string
	for i, o := range outcomes {
		if o.Cluster.Name == cluster {
			return outcomes[i : i+1], nil
		}
		selected = append(selected, o.Cluster.Name)
	}
	return nil, fmt.Errorf("--cluster: the Application selects no cluster %q%s", cluster, problem.Suggest(cluster, selected))
}

func warnOfOpaque(w io.Writer, outcomes []plan.Outcome) {
	var warned []string
	for _, o := range outcomes {
		for _, part := range o.Parts {
			if name := part.Spec.Name; part.Opaque != "" && !slices.Contains(warned, name) {
				warned = append(warned, name)
				_, _ = fmt.Fprintf(w, "warning: component %q is deployed as it is and not shown, because %s\n", name, part.Opaque)
			}
		}
	}
}

type renderedCluster struct {
	Name    string           `json:"name"`
	Sets    []string         `json:"sets"`
	Objects []map[string]any `json:"objects"`
}

func rendered(o plan.Outcome) renderedCluster {
	c := renderedCluster{Name: o.Cluster.Name, Sets: append([]string{}, o.Cluster.Sets...), Objects: []map[string]any{}}
	for _, part := range o.Parts {
		for _, object := range part.Objects {
			c.Objects = append(c.Objects, object.Final.Object)
		}
	}
	return c
}

func writeJSON(w io.Writer, outcomes []plan.Outcome) error {
	all := struct {
		Clusters []renderedCluster `json:"clusters"`
	}{make([]renderedCluster, len(outcomes))}
	for i, o := range outcomes {
		all.Clusters[i] = rendered(o)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(all)
}

// writeYAML writes a stream that kubectl can read, with each object's cluster in a comment.
func writeYAML(w io.Writer, outcomes []plan.Outcome) error {
	for _, o := range outcomes {
		c := rendered(o)
		heading := "---\n# cluster: " + c.Name
		if len(c.Sets) > 0 {
			heading += " (sets: " + strings.Join(c.Sets, ", ") + ")"
		}
		if len(c.Objects) == 0 {
			if _, err := fmt.Fprintf(w, "%s\n# no objects\n", heading); err != nil {
				return err
			}
		}
		for _, object := range c.Objects {
			text, err := yaml.Marshal(object)
			if err == nil {
				_, err = fmt.Fprintf(w, "%s\n%s", heading, text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
