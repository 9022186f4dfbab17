package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
)

// hubFlags are kubectl's, and say how to reach the hub.
type hubFlags struct {
	kubeconfig *clientcmd.ClientConfigLoadingRules
	overrides  clientcmd.ConfigOverrides
}

func (f *hubFlags) addTo(cmd *cobra.Command, namespaceUsage string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", namespaceUsage)

	// Cobra's help lists these after the command's own, which matter more.
	flags = cmd.PersistentFlags()
	flags.SortFlags = false
	f.kubeconfig = clientcmd.NewDefaultClientConfigLoadingRules()
	flags.StringVar(&f.kubeconfig.ExplicitPath, "kubeconfig", "", "kubeconfig of the hub")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.ContextOverrideFlags.Namespace.LongName = ""
	names.ContextOverrideFlags.ClusterName.LongName = "" // Here --cluster means a member of the fleet.
	names.Timeout.Description = "how long to wait for one request, such as 30s; 0 is for ever"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
}

func (f *hubFlags) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.kubeconfig, &f.overrides)
}
