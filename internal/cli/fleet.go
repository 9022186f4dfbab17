package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/kinds"
	"github.com/flotilla-oam/flotilla/internal/source"
)

// fleetFlags say where clusters, sets and definitions come from: a file, or else the hub.
type fleetFlags struct {
	hubFlags
	inventory string
}

func (f *fleetFlags) addTo(cmd *cobra.Command, namespaceUsage string) {
	cmd.Flags().StringVar(&f.inventory, "inventory", "", "file that lists clusters and ClusterSets, to use instead of the hub")
	f.hubFlags.addTo(cmd, namespaceUsage)
}

// A fleet is what an inventory file or the hub holds.
type fleet struct {
	inventory clusterset.Inventory
	catalogue source.Catalogue
	// hub is nil offline.
	hub client.Reader
}

// loadFleet reads from the hub only the definitions that a namespace can use, unless it is empty.
func (f *fleetFlags) loadFleet(cmd *cobra.Command, namespace string) (fleet, error) {
	if f.inventory != "" {
		return f.loadOffline(cmd)
	}
	hub, hubVersion, err := f.connect()
	if err != nil {
		return fleet{}, err
	}
	loaded := fleet{hub: hub}
	if loaded.inventory, err = clusterset.ReadHub(cmd.Context(), hub, *hubVersion); err != nil {
		return loaded, err
	}
	loaded.catalogue, err = source.ReadCatalogue(cmd.Context(), hub, namespace)
	return loaded, err
}

func (f *fleetFlags) loadOffline(cmd *cobra.Command) (fleet, error) {
	documents, err := readFile(cmd, f.inventory)
	if err != nil {
		return fleet{}, err
	}
	if len(documents) == 0 {
		// A failed export must not pass for a fleet with no clusters.
		return fleet{}, inFile(f.inventory, fmt.Errorf("%s: is empty; for a fleet with no clusters yet, write clusters: []", displayName(f.inventory)))
	}
	inventory, catalogue, err := source.ParseInventory(documents)
	return fleet{inventory: inventory, catalogue: catalogue}, err
}

func (f *fleetFlags) connect() (client.Reader, *version.Info, error) {
	config, err := f.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, errors.New("there is no kubeconfig for the hub; set KUBECONFIG, or work offline with --inventory FILE")
	} else if err != nil {
		return nil, nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	hubVersion, err := server.ServerVersion()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach the hub: %w; check the kubeconfig, or work offline with --inventory FILE", err)
	}
	hub, err := client.New(config, client.Options{Scheme: kinds.Scheme()})
	return hub, hubVersion, err
}
