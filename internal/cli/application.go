package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

var (
	applicationKind = v1beta1.ApplicationKindVersionKind
	rolloutKind     = v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterSetRollout)
	requestKind     = v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutRequest)
)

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
	return follow.GetApplication(ctx, a.hub, a.ObjectKey)
}

func (a application) read(ctx context.Context) (*v1beta1.Application, []v1alpha1.ClusterSetRollout, error) {
	return follow.ReadApplication(ctx, a.hub, a.ObjectKey)
}

func listInventories(ctx context.Context, hub client.Reader, app client.ObjectKey) ([]v1alpha1.ClusterInventory, error) {
	var list v1alpha1.ClusterInventoryList
	if err := hub.List(ctx, &list, client.InNamespace(app.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: app.Name}); err != nil {
		return nil, fmt.Errorf("cannot list what is deployed: %w", follow.WithAddonHint(err))
	}
	return list.Items, nil
}
