package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/tools/clientcmd/api/latest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/access"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// grantTimeout limits the wait for the controller to grant a ClusterAccess.
const grantTimeout = time.Minute

type kubeconfigCommand struct {
	hubFlags
	output   outputFlag
	role     string
	ttl      time.Duration
	viaHub   bool
	endpoint string
}

func newKubeconfig() *cobra.Command {
	var k kubeconfigCommand
	cmd := &cobra.Command{
		Use:   "kubeconfig NAME",
		Short: "Print a kubeconfig for a cluster",
		Long: `With --role, print a kubeconfig for one namespace of a cluster. It works from anywhere
that can reach the hub, until --ttl has passed. The role view can read workloads and
logs, but not Secrets. The role edit can also change workloads, exec into pods, and use
Secrets. Neither can write a Service, because that could capture other namespaces' traffic.

Without --role, the kubeconfig is for administrators: it has all the access that the hub
has to the cluster, including Secrets. By default it has the cluster's own endpoint and
credentials, so you need the right to read the Secret that stores them.

The endpoint of a ClusterIP vCluster resolves only inside the hub. From outside, forward
a port and give --endpoint, or use --via-hub to go through KubeVela's gateway. The
kubeconfig from --via-hub contains your own credentials for the hub, so do not share it.`,
		Example: `  # For a developer
  flotilla cluster kubeconfig shop-staging --role view -n default --ttl 8h > shop-staging.yaml
  kubectl --kubeconfig shop-staging.yaml get pods

  # For an administrator
  flotilla cluster kubeconfig shop-prod > shop-prod.yaml
  flotilla cluster kubeconfig shop-prod --via-hub > shop-prod.yaml`,
		Args:              oneCluster,
		ValidArgsFunction: k.completeCluster,
		PreRunE:           func(cmd *cobra.Command, _ []string) error { return k.check(cmd) },
		RunE:              action(k.run),
	}
	cmd.Flags().StringVar(&k.role, "role", "", "limit the access to this role, view or edit, in the namespace of -n")
	cmd.Flags().DurationVar(&k.ttl, "ttl", 8*time.Hour, "how long the access of --role lasts, at most 24h")
	cmd.Flags().BoolVar(&k.viaHub, "via-hub", false, "reach the cluster through KubeVela's gateway, with your own credentials for the hub")
	cmd.Flags().StringVar(&k.endpoint, "endpoint", "", "reach the cluster at this URL instead, such as that of a forwarded port")
	k.output.addTo(cmd, "yaml")
	k.addTo(cmd, "namespace of the printed kubeconfig's context, and the only one that --role reaches")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(accessRoles, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

var accessRoles = []string{string(v1alpha1.AccessView), string(v1alpha1.AccessEdit)}

func (k *kubeconfigCommand) check(cmd *cobra.Command) error {
	// An empty --role, such as from an unset shell variable, must not give full access.
	switch limited := cmd.Flag("role").Changed; {
	case k.viaHub && k.endpoint != "":
		return errors.New("give only one of --via-hub and --endpoint")
	case !limited && cmd.Flag("ttl").Changed:
		return errors.New("--ttl needs --role; the other kubeconfigs do not expire")
	case !limited:
	case !slices.Contains(accessRoles, k.role):
		return fmt.Errorf("--role is view or edit, not %q", k.role)
	case k.viaHub || k.endpoint != "":
		return errors.New("--role always goes through the hub, and takes neither --via-hub nor --endpoint")
	case k.namespaceFlag == "":
		return errors.New("--role is for one namespace of the cluster; give it with -n")
	case k.ttl <= 0 || k.ttl > v1alpha1.MaxAccessTTL:
		return fmt.Errorf("--ttl must be more than 0 and at most 24h, not %s", k.ttl)
	}
	return cmp.Or(checkEndpoint(k.endpoint), k.output.check())
}

func (k *kubeconfigCommand) run(cmd *cobra.Command) error {
	name := cmd.Flags().Arg(0)
	if name == fleet.Hub {
		return fmt.Errorf("%s is the hub; for the kubeconfig that you reach it with, run kubectl config view --minify --flatten", name)
	}
	c, err := k.open()
	if err != nil {
		return err
	}
	find := k.direct
	if k.role != "" {
		find = k.limited
	} else if k.viaHub {
		find = k.throughHub
	}
	found, err := find(cmd, c, name)
	if err != nil {
		return err
	}
	config, err := latest.Scheme.ConvertToVersion(new(found.Config(name, k.namespaceFlag)), latest.ExternalVersion)
	if err != nil {
		return err
	}
	return k.output.print(cmd.OutOrStdout(), config, func(p *page) { p.yaml(config) })
}

// direct returns the cluster's own endpoint and credentials, as the hub stores them.
func (k *kubeconfigCommand) direct(cmd *cobra.Command, c connection, name string) (kubeconfig.Access, error) {
	found, err := kubeconfig.Find(cmd.Context(), c.hub, name)
	if errors.Is(err, kubeconfig.ErrNoCluster) {
		return found.Access, fmt.Errorf("%w%s", err, input.Suggest(name, c.clusterNames(cmd.Context())))
	} else if err != nil {
		return found.Access, err
	}
	cmd.PrintErrln("This kubeconfig has all the access that the hub has to the cluster, Secrets included. For less, give --role.")
	if found.Caveat != "" {
		cmd.PrintErrln(found.Caveat)
	}
	if k.endpoint != "" {
		return found.At(k.endpoint), nil
	}
	if service, inside := found.HubService(); inside {
		cmd.PrintErrf(`%s resolves only inside the hub. From outside, add --via-hub, or forward a port:
  kubectl port-forward -n %s service/%s 8443:%s
  flotilla cluster kubeconfig %s --endpoint https://localhost:8443
`, found.Cluster.Server, service.Namespace, service.Name, service.Port, name)
	}
	return found.Access, nil
}

// throughHub returns access through KubeVela's gateway. It sends one request first, so that a wrong name or a
// missing right is reported now.
func (k *kubeconfigCommand) throughHub(cmd *cobra.Command, c connection, name string) (kubeconfig.Access, error) {
	if err := gateway.Ping(cmd.Context(), c.config, name); err != nil {
		return kubeconfig.Access{}, gateway.ExplainError(name, err)
	}
	own, err := k.own()
	if err != nil {
		return own, err
	}
	own.Cluster.Server = gateway.Config(c.config, name).Host
	cmd.PrintErrln(`This kubeconfig holds your own credentials for the hub. Keep it to yourself.
Unless KubeVela's authentication is on, it has the hub's access to the cluster, Secrets included. For less, give --role.`)
	return own, nil
}

// limited requests access for a role. It copies only the hub's address and TLS settings from the user's
// kubeconfig, and no credentials, so that the result can be given to someone else.
func (k *kubeconfigCommand) limited(cmd *cobra.Command, c connection, name string) (kubeconfig.Access, error) {
	own, err := k.own()
	if err != nil {
		return kubeconfig.Access{}, err
	}
	hub := api.Cluster{
		Server: c.config.Host, CertificateAuthorityData: c.config.CAData, TLSServerName: c.config.ServerName,
		InsecureSkipTLSVerify: c.config.Insecure, ProxyURL: own.Cluster.ProxyURL,
	}
	if len(hub.CertificateAuthorityData) == 0 && c.config.CAFile != "" {
		if hub.CertificateAuthorityData, err = os.ReadFile(c.config.CAFile); err != nil {
			return kubeconfig.Access{}, err
		}
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), grantTimeout)
	defer cancel()
	spec := v1alpha1.ClusterAccessSpec{Cluster: name, Namespace: k.namespaceFlag, Role: v1alpha1.AccessRole(k.role), TTL: metav1.Duration{Duration: k.ttl}}
	grant, err := access.Request(ctx, c.hub, hub, spec)
	if apierrors.IsForbidden(err) && ctx.Err() == nil {
		return kubeconfig.Access{}, fmt.Errorf("%w\nAsk for a ClusterRole with the verbs create, get and list on clusteraccesses, and %s for the name %s/%s", err, spec.Role, name, spec.Namespace)
	} else if err != nil {
		return kubeconfig.Access{}, follow.WithAddonHint(err)
	}
	cmd.PrintErrf("This kubeconfig may %s the namespace %s of %s until %s. An administrator can revoke it earlier with: kubectl delete clusteraccess %s\n",
		spec.Role, spec.Namespace, name, grant.End.UTC().Format(time.RFC3339), grant.Name)
	return grant.Access, nil
}

// own returns the user's own access to the hub, with the flags applied.
func (k *kubeconfigCommand) own() (kubeconfig.Access, error) {
	files, err := k.kubectl.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return kubeconfig.Access{}, err
	}
	merged, err := clientcmd.NewNonInteractiveClientConfig(files, "", k.overrides(), k.kubeconfigFiles()).MergedRawConfig()
	if err != nil {
		return kubeconfig.Access{}, err
	}
	own, err := kubeconfig.Current(&merged)
	if err != nil {
		return own, fmt.Errorf("cannot use the hub's kubeconfig: %w", err)
	}
	return own, nil
}

// overrides returns the flags that belong in a printed kubeconfig. ConfigFlags applies them only to a rest.Config.
func (k *kubeconfigCommand) overrides() *clientcmd.ConfigOverrides {
	f := k.kubectl
	return &clientcmd.ConfigOverrides{
		CurrentContext: *f.Context,
		Context:        api.Context{AuthInfo: *f.AuthInfoName, Namespace: k.namespaceFlag},
		ClusterInfo: api.Cluster{
			Server: *f.APIServer, TLSServerName: *f.TLSServerName, CertificateAuthority: *f.CAFile,
			InsecureSkipTLSVerify: *f.Insecure, DisableCompression: *f.DisableCompression, ProxyURL: k.proxyURL,
		},
		AuthInfo: api.AuthInfo{
			ClientCertificate: *f.CertFile, ClientKey: *f.KeyFile, Token: *f.BearerToken, Username: *f.Username, Password: k.password,
			Impersonate: *f.Impersonate, ImpersonateUID: *f.ImpersonateUID, ImpersonateGroups: *f.ImpersonateGroup,
		},
	}
}
