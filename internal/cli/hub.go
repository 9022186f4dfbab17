package cli

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
)

// Without a kubeconfig, ConfigFlags would send requests to http://localhost:8080. Removing that default makes
// it report the missing kubeconfig instead.
func init() { clientcmd.ClusterDefaults.Server = "" }

// hubFlags are kubectl's flags for reaching a cluster, which here is the hub.
type hubFlags struct {
	kubectl *genericclioptions.ConfigFlags
	// namespaceFlag is empty unless -n is given.
	namespaceFlag string
	// ConfigFlags has no --proxy-url. Its own --password makes it prompt on standard input, which may hold a file.
	proxyURL, password string
}

func (f *hubFlags) addTo(cmd *cobra.Command, namespaceUsage string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.namespaceFlag, "namespace", "n", "", namespaceUsage)

	// These are persistent flags so that help lists them after the command's own.
	flags = cmd.PersistentFlags()
	flags.SortFlags = false
	f.kubectl = genericclioptions.NewConfigFlags(false)
	// AddFlags skips nil fields. Here --cluster means a cluster of the fleet, and nothing is cached on disk.
	f.kubectl.Namespace, f.kubectl.ClusterName, f.kubectl.CacheDir = nil, nil, nil
	f.kubectl.Username = new("")
	hubServer, hubContext := f.kubectl.APIServer, f.kubectl.Context
	if cmd.Flags().Lookup("server") != nil {
		f.kubectl.APIServer = nil
		flags.StringVar(hubServer, "hub-server", "", "Address of the hub, for validate, where --server means a dry run")
	}
	if cmd.Flags().Lookup("context") != nil {
		f.kubectl.Context = nil
		flags.StringVar(hubContext, "hub-context", "", "Context of the hub, for cluster join, where --context means the cluster to join")
	}
	f.kubectl.AddFlags(flags)
	f.kubectl.Namespace, f.kubectl.APIServer, f.kubectl.Context = &f.namespaceFlag, hubServer, hubContext
	flags.StringVar(&f.password, "password", "", "Password for basic authentication to the API server")
	flags.StringVar(&f.proxyURL, "proxy-url", "", "URL of a proxy through which to reach the API server")
}

// restConfig returns the client configuration for the hub. It sends no request.
func (f *hubFlags) restConfig() (*rest.Config, error) {
	config, err := f.kubectl.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// Like client-go, send no credentials without TLS.
	if f.password != "" && rest.IsConfigTransportTLS(*config) {
		config.Password = f.password
	}
	if f.proxyURL != "" {
		proxy, err := url.Parse(f.proxyURL)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return nil, errors.New("--proxy-url must be a URL that starts with http://, https:// or socks5://")
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	return config, nil
}

// kubeconfigFiles returns the rules for finding the user's kubeconfig files.
func (f *hubFlags) kubeconfigFiles() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = *f.kubectl.KubeConfig
	return rules
}

// A connection is a client for the hub, with the user's own rights.
type connection struct {
	hub              client.WithWatch
	config           *rest.Config
	contextNamespace string
}

// open returns a connection to the hub. It sends no request.
func (f *hubFlags) open() (connection, error) {
	config, err := f.restConfig()
	if clientcmd.IsEmptyConfig(err) {
		return connection{}, errors.New("there is no kubeconfig for the hub; set KUBECONFIG, or give --kubeconfig FILE")
	} else if err != nil {
		return connection{}, err
	}
	namespace, _, err := f.kubectl.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return connection{}, err
	}
	hub, err := client.NewWithWatch(config, client.Options{Scheme: scheme.New(), Mapper: knownKinds()})
	return connection{hub, config, namespace}, err
}

// knownKinds returns a fixed mapper for the kinds that commands use. Discovery takes no context, so a hub that
// hangs during discovery would block a command past its --timeout.
func knownKinds() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(applicationKind, meta.RESTScopeNamespace)
	mapper.Add(clustertemplate.ArgoKind, meta.RESTScopeNamespace)
	mapper.Add(rolloutKind, meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind(v1alpha1.KindClusterInventory), meta.RESTScopeNamespace)
	mapper.Add(requestKind, meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind(v1alpha1.KindPreviewEnvironment), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ServiceAccount"), meta.RESTScopeNamespace)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	mapper.Add(v1beta1.ResourceTrackerKindVersionKind, meta.RESTScopeRoot)
	mapper.Add(notificationTargetKind, meta.RESTScopeRoot)
	for _, kind := range []string{v1alpha1.KindClusterSet, v1alpha1.KindClusterRegistration, v1alpha1.KindClusterAccess, v1alpha1.KindVClusterEnvironment} {
		mapper.Add(v1alpha1.GroupVersion.WithKind(kind), meta.RESTScopeRoot)
	}
	return mapper
}
