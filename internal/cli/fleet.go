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
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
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

// A fleetSource has the clusters, sets and definitions from an inventory file or from the hub.
type fleetSource struct {
	inventory fleet.Inventory
	catalog   source.Catalog
	// hub and config are nil offline.
	hub    client.Client
	config *rest.Config
	// warn prints each warning once.
	warn func(format string, args ...any)
}

// gateway returns access to the clusters through the hub, with the user's own rights.
func (f fleetSource) gateway() delivery.Hub {
	return delivery.Hub{Config: f.config, Mapper: f.hub.RESTMapper()}
}

// loadFleet reads the inventory file or the hub. From the hub it reads only the definitions that the namespace can
// use, or all of them if namespace is empty.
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
		loaded.catalog, err = source.ReadCatalog(cmd.Context(), loaded.hub, namespace)
	}
	if apierrors.IsForbidden(err) && namespace != "" {
		err = fmt.Errorf("%w; ask for a RoleBinding to the ClusterRole flotilla-viewer or flotilla-deployer in namespace %q", err, namespace)
	}
	return loaded, err
}

// readPublished reads the controller's copy of the fleet, for users who may not read the cluster Secrets.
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

// readVClusterRules returns the hub's rules for vClusters. It leaves AllowedValues empty if the hub has the
// default.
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
		// An empty file usually comes from a failed export, so do not treat it as a fleet with no clusters.
		return fleetSource{}, input.ErrorInFile(displayName(f.inventory), errors.New("is empty; for a fleet with no clusters yet, write clusters: []"))
	}
	inventory, catalogue, err := source.ParseInventory(documents)
	return fleetSource{inventory: inventory, catalog: catalogue, warn: warnOnce(cmd)}, err
}

func (f *fleetFlags) connect() (fleetSource, *version.Info, error) {
	config, err := f.restConfig()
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
	anyCluster.QPS = -1 // Callers limit their own concurrency.
	anyCluster.Wrap(multicluster.NewTransportWrapper())
	hub, err := client.New(anyCluster, client.Options{Scheme: scheme.New()})
	return fleetSource{hub: hub, config: config}, hubVersion, err
}
