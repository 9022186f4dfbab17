package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/ocm"
)

type importCommand struct{ file, output string }

func newImport() *cobra.Command {
	var c importCommand
	cmd := &cobra.Command{
		Use:   "import -f FILE",
		Short: "Print the Application that does what a ManifestWorkReplicaSet does",
		Long: `Print the Application that does what one of Open Cluster Management's
ManifestWorkReplicaSets does, with its overrides and rollout strategy.

The targets come from the Placements in the same file. One that a topology could
only follow by selecting more clusters is refused, unless the file has its
PlacementDecisions. Whatever else cannot be carried over is named on standard
error. No hub is needed.`,
		Example: `  # Convert a file, then look at each cluster's result
  flotilla import -f replicaset.yaml > app.yaml
  flotilla render -f app.yaml --inventory fleet.yaml

  # Straight from an Open Cluster Management hub
  { kubectl get manifestworkreplicaset/web placement/web -o yaml; echo ---
    kubectl get managedclustersetbindings,placementdecisions,managedclusters -o yaml; } | flotilla import -f -`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(*cobra.Command, []string) error {
			if c.output != "yaml" && c.output != "json" {
				return fmt.Errorf("--output is yaml or json, not %q", c.output)
			}
			return nil
		},
		RunE: failing(c.run),
	}
	cmd.Flags().StringVarP(&c.file, "file", "f", "", "file with the ManifestWorkReplicaSet, or - for standard input")
	cmd.Flags().StringVarP(&c.output, "output", "o", "yaml", "yaml or json")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	cobra.CheckErr(cmd.MarkFlagFilename("file", "yaml", "yml", "json"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"yaml", "json"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (c *importCommand) run(cmd *cobra.Command) error {
	documents, err := readFile(cmd, c.file)
	if err != nil {
		return err
	}
	app, warnings, err := ocm.Import(displayName(c.file), documents)
	if err != nil {
		return err
	}
	for _, w := range warnings {
		_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s: %s\n", w.Position, w.Problem)
	}
	if c.output == "json" {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(app)
	}
	text, err := input.MarshalYAML(app)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}
