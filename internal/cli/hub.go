package cli

import (
	"errors"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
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
	if cmd.Flags().Lookup("server") != nil {
		names.ClusterOverrideFlags.APIServer = clientcmd.FlagInfo{LongName: "hub-server", Description: "the hub's address, for validate, whose --server means a dry run"}
	}
	if cmd.Flags().Lookup("context") != nil {
		names.CurrentContext = clientcmd.FlagInfo{LongName: "hub-context", Description: "the hub's context, for cluster join, whose --context is the cluster's"}
	}
	names.ContextOverrideFlags.Namespace.LongName = ""
	names.ContextOverrideFlags.ClusterName.LongName = "" // Here --cluster means a member of the fleet.
	names.Timeout.Description = "how long to wait for one request, such as 30s; 0 is for ever"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
}

func (f *hubFlags) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.kubeconfig, &f.overrides)
}

// A connection leads to the hub, with the caller's own rights.
type connection struct {
	hub              client.WithWatch
	config           *rest.Config
	contextNamespace string
}

// open sends no request.
func (f *hubFlags) open() (connection, error) {
	loader := f.loader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return connection{}, errors.New("there is no kubeconfig for the hub; set KUBECONFIG, or give --kubeconfig FILE")
	} else if err != nil {
		return connection{}, err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return connection{}, err
	}
	hub, err := client.NewWithWatch(config, client.Options{Scheme: scheme.New(), Mapper: knownKinds()})
	return connection{hub, config, namespace}, err
}

// knownKinds stands in for discovery, which takes no context: a hub that hangs in it would outlast any --timeout.
func knownKinds() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(applicationKind, meta.RESTScopeNamespace)
	mapper.Add(clustertemplate.ArgoKind, meta.RESTScopeNamespace)
	mapper.Add(rolloutKind, meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterInventory), meta.RESTScopeNamespace)
	mapper.Add(requestKind, meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ServiceAccount"), meta.RESTScopeNamespace)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	mapper.Add(v1beta1.ResourceTrackerKindVersionKind, meta.RESTScopeRoot)
	for _, kind := range []string{v1alpha1.KindClusterSet, v1alpha1.KindClusterRegistration, v1alpha1.KindClusterAccess, v1alpha1.KindVClusterEnvironment} {
		mapper.Add(v1alpha1.GroupVersion.WithKind(kind), meta.RESTScopeRoot)
	}
	return mapper
}
