package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

type inventoryCommand struct {
	fleetFlags
	output    outputFlag
	crdGroups []string
}

func newInventory() *cobra.Command {
	var i inventoryCommand
	cmd := &cobra.Command{
		Use:   "inventory",
		Short: "Print the hub's clusters and sets as a file for --inventory",
		Long: `Print everything that rendering reads from the hub, as a file for --inventory:

  - each cluster's labels and Kubernetes version, and the ClusterSets
  - the definitions and the rules for vClusters that differ from the built-in ones
  - the schemas of the clusters' CRDs

The file has no credentials. With --inventory, print that file in its standard form.`,
		Example: `  # Export once, and then check changes with no access to the hub
  flotilla inventory > fleet.yaml
  flotilla validate -f examples/shop.yaml --inventory fleet.yaml

  # With only the CRDs that your Applications use
  flotilla inventory --crds 'cert-manager.io,*.coreos.com' > fleet.yaml`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(i.output.check(), i.checkGroups()) },
		RunE:    action(i.run),
	}
	i.addTo(cmd, "read the hub's definitions only in this namespace and vela-system (default: in all)")
	cmd.Flags().StringSliceVar(&i.crdGroups, "crds", []string{"*"}, `API groups whose CRDs to include, where * stands for any text; with "", no CRDs are read`)
	i.output.addTo(cmd, "yaml")
	return cmd
}

func (i *inventoryCommand) checkGroups() error {
	for _, pattern := range i.crdGroups {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--crds: %q is not a pattern; write one such as *.example.com", pattern)
		}
	}
	return nil
}

func (i *inventoryCommand) wants(d schemas.Definition) bool {
	return !schemas.IsBuiltIn(d.Group) && slices.ContainsFunc(i.crdGroups, func(pattern string) bool {
		matches, _ := path.Match(pattern, d.Group) // checkGroups has validated the pattern.
		return matches
	})
}

func (i *inventoryCommand) run(cmd *cobra.Command) error {
	namespace := i.namespaceFlag
	loaded, err := i.loadFleet(cmd, namespace)
	if apierrors.IsForbidden(err) && namespace == "" && len(loaded.Inventory.Clusters) > 0 {
		return fmt.Errorf("%w; if you may read them in one namespace, name it with -n", err)
	}
	builtIn := source.NewDefinitions()
	if err := errors.Join(err, builtIn.AddBuiltIn()); err != nil {
		return err
	}
	if loaded.Hub != nil {
		if rules, err := readVClusterRules(cmd.Context(), loaded.Hub); err != nil {
			warn(cmd, "the hub's allowedValues and VClusterAddOns are left out: %v", err)
		} else {
			loaded.Inventory.VClusters = *rules
		}
	}
	export := source.NewExport(loaded.Inventory, loaded.Catalog.WithoutKnown(builtIn))
	if len(i.crdGroups) > 0 {
		if export.CRDs, err = source.ExportCRDs(cmd.Context(), loaded.Inventory, i.wants); err != nil {
			return fmt.Errorf("%w; name the API groups that you need with --crds", err)
		}
	}
	return i.output.print(cmd.OutOrStdout(), export, func(p *page) {
		for n, document := range export.Documents() {
			if n > 0 {
				p.line(faint, "---")
			}
			p.yaml(document)
		}
	})
}
