package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubevela/pkg/multicluster"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view/vclusterpreview"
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

// A fleetSource is what an inventory file or the hub holds.
type fleetSource struct {
	inventory fleet.Inventory
	catalogue source.Catalogue
	// hub and config are nil offline.
	hub    client.Client
	config *rest.Config
	// warn prints each warning once.
	warn func(format string, args ...any)
}

// gateway is the way to the clusters, with the caller's own rights.
func (f fleetSource) gateway() delivery.Hub {
	return delivery.Hub{Config: f.config, Mapper: f.hub.RESTMapper()}
}

// loadFleet reads from the hub only the definitions that a namespace can use, unless it is empty.
func (f *fleetFlags) loadFleet(cmd *cobra.Command, namespace string) (fleetSource, error) {
	if f.inventory != "" {
		return f.loadOffline(cmd)
	}
	loaded, hubVersion, err := f.connect()
	if err != nil {
		return fleetSource{}, err
	}
	loaded.warn = warnOnce(cmd)
	if loaded.inventory, err = fleet.ReadHub(cmd.Context(), loaded.hub, *hubVersion); apierrors.IsForbidden(err) {
		loaded.inventory, err = loaded.readPublished(cmd.Context())
	}
	if err == nil {
		loaded.inventory.CRDs = source.NewLiveCRDs(loaded.config, loaded.inventory, loaded.warn)
		loaded.catalogue, err = source.ReadCatalogue(cmd.Context(), loaded.hub, namespace)
	}
	if apierrors.IsForbidden(err) && namespace != "" {
		err = fmt.Errorf("%w; ask for a RoleBinding to the ClusterRole flotilla-viewer or flotilla-deployer in namespace %q", err, namespace)
	}
	return loaded, err
}

// readPublished reads the controller's copy of the fleet, which takes no right to Secrets.
func (f fleetSource) readPublished(ctx context.Context) (fleet.Inventory, error) {
	inventory, err := fleetinfo.Read(ctx, f.hub)
	if err != nil {
		return inventory, fmt.Errorf("cannot list clusters: %w", err)
	}
	if fleetinfo.IsStale(ctx, f.hub) {
		f.warn("Flotilla's controller is not running, so clusters and sets are as it last saw them")
	}
	return inventory, nil
}

// readVClusterRules returns where the hub's rules differ from the defaults.
func (f fleetSource) readVClusterRules(ctx context.Context) (*fleet.VClusterRules, error) {
	published, err := fleetinfo.Read(ctx, f.hub)
	if err != nil {
		return nil, err
	}
	if slices.Equal(published.VClusters.AllowedValues, vclusterpreview.DefaultAllowedValues) {
		published.VClusters.AllowedValues = nil
	}
	return &published.VClusters, nil
}

func (f *fleetFlags) loadOffline(cmd *cobra.Command) (fleetSource, error) {
	documents, err := readFile(cmd, f.inventory)
	if err != nil {
		return fleetSource{}, err
	}
	if len(documents) == 0 {
		// A failed export must not pass for a fleet with no clusters.
		return fleetSource{}, inFile(f.inventory, fmt.Errorf("%s: is empty; for a fleet with no clusters yet, write clusters: []", displayName(f.inventory)))
	}
	inventory, catalogue, err := source.ParseInventory(documents)
	return fleetSource{inventory: inventory, catalogue: catalogue, warn: warnOnce(cmd)}, err
}

func (f *fleetFlags) connect() (fleetSource, *version.Info, error) {
	config, err := f.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return fleetSource{}, nil, errors.New("there is no kubeconfig for the hub; set KUBECONFIG, or work offline with --inventory FILE")
	} else if err != nil {
		return fleetSource{}, nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return fleetSource{}, nil, err
	}
	hubVersion, err := server.ServerVersion()
	if err != nil {
		return fleetSource{}, nil, fmt.Errorf("cannot reach the hub: %w; check the kubeconfig, or work offline with --inventory FILE", err)
	}
	// A ref-objects component may name the cluster to copy from.
	anyCluster := rest.CopyConfig(config)
	anyCluster.QPS = -1 // Requests for a whole fleet are bounded by their callers.
	anyCluster.Wrap(multicluster.NewTransportWrapper())
	hub, err := client.New(anyCluster, client.Options{Scheme: scheme.New()})
	return fleetSource{hub: hub, config: config}, hubVersion, err
}
