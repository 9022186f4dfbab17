package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/oci"
)

func newPushImages() *cobra.Command {
	return &cobra.Command{
		Use:   "push-images FILE REGISTRY",
		Short: "Push a release's images and charts to your registry",
		Long: `Push the images, the Crossplane package and the charts of a release, for all of its
platforms. REGISTRY is a host and path, and is then the addon's registry parameter.
It uses what docker login or a credential helper has, and needs no container engine.`,
		Example: `  flotilla push-images flotilla_*_images.tar registry.example.com/platform`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("give a release's archive of images, and a registry")
			}
			return checkRegistry(args[1])
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"tar"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: failing(func(cmd *cobra.Command) error {
			file, registry := cmd.Flags().Arg(0), strings.TrimSuffix(cmd.Flags().Arg(1), "/")
			return oci.Pusher{Transport: remote.DefaultTransport}.PushBundle(cmd.Context(), file, registry, func(reference string) {
				_, _ = fmt.Fprintln(cmd.OutOrStdout(), "pushed", reference)
			})
		}),
	}
}

// checkRegistry wants a host, for a bare word would be taken as an account on Docker Hub.
func checkRegistry(registry string) error {
	if _, err := name.NewRepository(strings.TrimSuffix(registry, "/")+"/flotilla", name.StrictValidation); err != nil || strings.Contains(registry, "//") {
		return fmt.Errorf("REGISTRY is a host and path, such as registry.example.com/platform, not %q", registry)
	}
	return nil
}
