package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var (
	applicationKind = v1beta1.ApplicationKindVersionKind
	rolloutKind     = v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterSetRollout)
	requestKind     = v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutRequest)
)

var errNoApplication = errors.New("there is no Application")

// appFlags are the flags of commands that take the name of an Application on the hub.
type appFlags struct{ hubFlags }

func (f *appFlags) addTo(cmd *cobra.Command) {
	f.hubFlags.addTo(cmd, "namespace of the Application (default: the namespace of the kubeconfig's context)")
	cmd.ValidArgsFunction = f.completeApplication
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New("give the name of one Application")
		}
		return nil
	}
}

// runE returns a cobra RunE function that connects to the hub and calls run. If the hub forbids a request, the
// error says which of the roles to ask for.
func (f *appFlags) runE(roles string, run func(*cobra.Command, application) error) func(*cobra.Command, []string) error {
	return action(func(cmd *cobra.Command) error {
		app, err := f.connect(cmd.Flags().Arg(0))
		if err != nil {
			return err
		}
		if err = run(cmd, app); apierrors.IsForbidden(err) {
			return fmt.Errorf("%w; ask for a RoleBinding to the ClusterRole %s in namespace %q", err, roles, app.Namespace)
		}
		return err
	})
}

// The ClusterRoles that a command needs, as they appear in messages.
const (
	operatorRole           = "flotilla-operator"
	approverOrOperatorRole = "flotilla-approver or " + operatorRole
	fleetAdministratorRole = "flotilla-fleet-administrator"
)

// An application is the name of an Application, with a connection to its hub.
type application struct {
	client.ObjectKey
	connection
}

// connect returns the Application with the given name in the current namespace. It sends no request.
func (f *appFlags) connect(name string) (application, error) {
	c, err := f.open()
	return application{client.ObjectKey{Namespace: c.contextNamespace, Name: name}, c}, err
}

func (a application) get(ctx context.Context) (*v1beta1.Application, error) {
	var parent v1beta1.Application
	switch err := a.hub.Get(ctx, a.ObjectKey, &parent); {
	case isObjectNotFound(err):
		return nil, fmt.Errorf("%w %q in namespace %q", errNoApplication, a.Name, a.Namespace)
	case err != nil:
		return nil, fmt.Errorf("cannot read the Application: %w", err)
	}
	return &parent, nil
}

// read returns the Application and its rollouts. It reads the rollouts second, so that they are new enough to
// explain why the workflow failed.
func (a application) read(ctx context.Context) (*v1beta1.Application, []v1alpha1.ClusterSetRollout, error) {
	parent, err := a.get(ctx)
	if err != nil {
		return nil, nil, err
	}
	var list v1alpha1.ClusterSetRolloutList
	if err := a.hub.List(ctx, &list, client.InNamespace(a.Namespace)); err != nil {
		return nil, nil, fmt.Errorf("cannot list the rollouts: %w", withAddonHint(err))
	}
	return parent, slices.DeleteFunc(list.Items, func(r v1alpha1.ClusterSetRollout) bool { return r.Spec.Application != a.Name }), nil
}

func listInventories(ctx context.Context, hub client.Reader, app client.ObjectKey) ([]v1alpha1.ClusterInventory, error) {
	var list v1alpha1.ClusterInventoryList
	if err := hub.List(ctx, &list, client.InNamespace(app.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: app.Name}); err != nil {
		return nil, fmt.Errorf("cannot list what is deployed: %w", withAddonHint(err))
	}
	return list.Items, nil
}

// isObjectNotFound reports whether the API server says that an object does not exist. It is false for a plain 404
// from a proxy, or from a server that does not serve the kind yet.
func isObjectNotFound(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// withAddonHint adds a hint to a NotFound error from listing or creating one of Flotilla's kinds, which means that
// the CRD is missing.
func withAddonHint(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; check that the addon flotilla is enabled on this hub", err)
	}
	return err
}
