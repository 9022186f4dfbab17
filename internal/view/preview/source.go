package preview

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubevela/pkg/multicluster"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/internal/controller/fleetinfo"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

// ErrUnreachable means that the hub did not answer the first request.
var ErrUnreachable = errors.New("cannot reach the hub")

// A Source has the clusters, sets and definitions from an inventory file or from the hub.
type Source struct {
	Inventory fleet.Inventory
	Catalog   source.Catalog
	// Hub and Config are nil offline.
	Hub    client.Client
	Config *rest.Config
	// Warn reports what a preview leaves out or assumes.
	Warn func(format string, args ...any)
}

// ReadHub reads the fleet, and the definitions that a namespace can use, or all of them if namespace is empty. With an
// error, it returns as much as it has read.
func ReadHub(ctx context.Context, config *rest.Config, namespace string, warn func(format string, args ...any)) (Source, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Source{}, err
	}
	hubVersion, err := server.ServerVersion()
	if err != nil {
		return Source{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	// A ref-objects component may name the cluster to copy from.
	anyCluster := rest.CopyConfig(config)
	anyCluster.QPS = -1 // Callers limit their own concurrency.
	anyCluster.Wrap(multicluster.NewTransportWrapper())
	s := Source{Config: config, Warn: warn}
	if s.Hub, err = client.New(anyCluster, client.Options{Scheme: scheme.New()}); err != nil {
		return Source{}, err
	}
	if s.Inventory, err = fleet.ReadHub(ctx, s.Hub, *hubVersion); apierrors.IsForbidden(err) {
		s.Inventory, err = s.readPublished(ctx)
	}
	if err == nil {
		s.Inventory.CRDs = source.NewLiveCRDs(config, s.Inventory, warn)
		s.Catalog, err = source.ReadCatalog(ctx, s.Hub, namespace)
	}
	return s, err
}

// readPublished reads the controller's copy of the fleet, for users who may not read the cluster Secrets.
func (s Source) readPublished(ctx context.Context) (fleet.Inventory, error) {
	inventory, err := fleetinfo.Read(ctx, s.Hub)
	if err != nil {
		return inventory, fmt.Errorf("cannot list clusters: %w", err)
	}
	if fleetinfo.IsStale(ctx, s.Hub) {
		s.Warn("Flotilla's controller is not running, so clusters and sets are as it last saw them")
	}
	return inventory, nil
}

// Gateway returns access to the clusters through the hub, with the user's own rights.
func (s Source) Gateway() delivery.Hub {
	return delivery.Hub{Config: s.Config, Mapper: s.Hub.RESTMapper()}
}

// Inputs has everything that a plan is made from, except charts.
type Inputs struct {
	Source
	App      source.Application
	Revision *v1beta1.ApplicationRevision
	// BadReferences are the problems from reading the objects that ref-objects components copy.
	BadReferences input.Problems
}

// Inputs finds the pinned definitions and the other objects that an Application refers to.
func (s Source) Inputs(ctx context.Context, app source.Application, definitions source.Definitions) (Inputs, error) {
	app, problems := app.WithReferences(ctx, s.Hub)
	if problems = append(problems, definitions.Pin(ctx, app, s.Hub)...); len(problems) > 0 {
		return Inputs{}, app.Document.Locate(problems)
	}
	in := Inputs{Source: s, App: app, Revision: definitions.Revision(app.Application)}
	if s.Hub != nil {
		var forbidden error
		if in.BadReferences, forbidden = source.AddReferredObjects(ctx, s.Hub, in.Revision); forbidden != nil {
			s.Warn("%v", forbidden)
		}
	}
	return in, nil
}
