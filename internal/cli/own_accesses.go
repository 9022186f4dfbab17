package cli

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/controller/access"
)

// withOwnAccesses lets a command use the ClusterAccesses that the user got from cluster kubeconfig --role, so that
// it can reach those namespaces.
func withOwnAccesses(run func(*cobra.Command, application) error) func(*cobra.Command, application) error {
	return func(cmd *cobra.Command, app application) (err error) {
		if app.config, err = access.Route(cmd.Context(), app.hub, app.config); err != nil {
			return err
		}
		return run(cmd, app)
	}
}
