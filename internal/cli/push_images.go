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
		Long: `Push the images, the Crossplane package and the charts of a release, for all of its
platforms. REGISTRY is a host and path, and is then the addon's registry parameter.
The host needs a dot. On Docker Hub, REGISTRY is docker.io/ACCOUNT.
It uses what docker login or a credential helper has, and needs no container engine.`,
		Example: `  flotilla push-images flotilla_*_images.tar registry.example.com/platform`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) != 2 {
				return errors.New("give a release's archive of images, and a registry")
			}
			registry, err = oci.ParseRegistry(args[1])
			return err
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"tar"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: failing(func(cmd *cobra.Command) error {
			return oci.Pusher{Transport: remote.DefaultTransport}.PushBundle(cmd.Context(), cmd.Flags().Arg(0), registry, func(reference string) {
				_, _ = fmt.Fprintln(cmd.OutOrStdout(), "pushed", reference)
			})
		}),
	}
}
