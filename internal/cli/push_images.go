package cli

import (
	"errors"
	"fmt"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/tools/oci"
)

func newPushImages() *cobra.Command {
	var registry oci.Registry
	return &cobra.Command{
		Use:   "push-images FILE REGISTRY",
		Short: "Push a release's images and charts to your registry",
		Long: `Push a release's images, Crossplane package and charts, for all of its platforms.

REGISTRY is a host and a path. The host must contain a dot; for Docker Hub, write
docker.io/ACCOUNT. Use the same value for the addon's registry parameter.

Credentials come from docker login or a credential helper. No container engine is needed.`,
		Example: `  flotilla push-images flotilla_*_images.tar registry.example.com/platform`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) != 2 {
				return errors.New("give a release's archive of images, and a registry")
			}
			registry, err = oci.ParseRegistry(args[1])
			return err
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"tar"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: action(func(cmd *cobra.Command) error {
			return oci.Pusher{Transport: remote.DefaultTransport}.PushBundle(cmd.Context(), cmd.Flags().Arg(0), registry, func(reference string) {
				_, _ = fmt.Fprintln(cmd.OutOrStdout(), "pushed", reference)
			})
		}),
	}
}
