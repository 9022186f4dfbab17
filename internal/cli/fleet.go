package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view/preview"
	"github.com/flotilla-oam/flotilla/internal/view/vclusterpreview"
)

// fleetFlags say where clusters, sets and definitions come from: an inventory file, or else the hub.
type fleetFlags struct {
	hubFlags
	inventory string
}

func (f *fleetFlags) addTo(cmd *cobra.Command, namespaceUsage string) {
	cmd.Flags().StringVar(&f.inventory, "inventory", "", "file that lists clusters and ClusterSets, to use instead of the hub")
	f.hubFlags.addTo(cmd, namespaceUsage)
}

// loadFleet reads the inventory file or the hub. From the hub it reads only the definitions that the namespace can
// use, or all of them if namespace is empty.
func (f *fleetFlags) loadFleet(cmd *cobra.Command, namespace string) (preview.Source, error) {
	if f.inventory != "" {
		return f.loadOffline(cmd)
	}
	config, err := f.restConfig()
	if clientcmd.IsEmptyConfig(err) {
		return preview.Source{}, errors.New("there is no kubeconfig for the hub; set KUBECONFIG, or work offline with --inventory FILE")
	} else if err != nil {
		return preview.Source{}, err
	}
	loaded, err := preview.ReadHub(cmd.Context(), config, namespace, warnOnce(cmd))
	if errors.Is(err, preview.ErrUnreachable) {
		err = fmt.Errorf("%w; check the kubeconfig, or work offline with --inventory FILE", err)
	} else if apierrors.IsForbidden(err) && namespace != "" {
		err = fmt.Errorf("%w; ask for a RoleBinding to the ClusterRole flotilla-viewer or flotilla-deployer in namespace %q", err, namespace)
	}
	return loaded, err
}

// readVClusterRules returns the hub's rules for vClusters. It leaves AllowedValues empty if the hub has the
// default.
func readVClusterRules(ctx context.Context, hub client.Reader) (*fleet.VClusterRules, error) {
	published, err := fleetinfo.Read(ctx, hub)
	if err != nil {
		return nil, err
	}
	if slices.Equal(published.VClusters.AllowedValues, vclusterpreview.DefaultAllowedValues) {
		published.VClusters.AllowedValues = nil
	}
	return &published.VClusters, nil
}

func (f *fleetFlags) loadOffline(cmd *cobra.Command) (preview.Source, error) {
	documents, err := readFile(cmd, f.inventory)
	if err != nil {
		return preview.Source{}, err
	}
	if len(documents) == 0 {
		// An empty file usually comes from a failed export, so do not treat it as a fleet with no clusters.
		return preview.Source{}, input.ErrorInFile(displayName(f.inventory), errors.New("is empty; for a fleet with no clusters yet, write clusters: []"))
	}
	inventory, catalogue, err := source.ParseInventory(documents)
	return preview.Source{Inventory: inventory, Catalog: catalogue, Warn: warnOnce(cmd)}, err
}
