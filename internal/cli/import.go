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
		Short: "Convert a ManifestWorkReplicaSet to an Application",
		Long: `Convert a ManifestWorkReplicaSet of Open Cluster Management to an Application, with
its overrides and rollout strategy, and print it. No hub is needed.

The target clusters come from the Placements in the same file. If a topology policy
would select more clusters than a Placement does, the file must also have that
Placement's PlacementDecisions. Anything else that cannot be converted gets a warning.`,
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
		RunE: action(c.run),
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
