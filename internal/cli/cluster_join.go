package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/join"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// joinNamespace is the default namespace for a cluster's credentials. The context's namespace is not used, because
// more people may be able to read its Secrets.
const joinNamespace = "flotilla-system"

type joinCommand struct {
	hubFlags
	join                join.Join
	context, clusterSet string
	timeout             timeoutFlag
}

func newClusterJoin() *cobra.Command {
	var j joinCommand
	cmd := &cobra.Command{
		Use:   "join NAME --context CONTEXT",
		Short: "Join a cluster from your kubeconfig, such as an EKS, GKE or AKS cluster",
		Long: `Use a context of your kubeconfig, including its credential plugin, to create a service
account with a long-lived token in a cluster. Bind the account to cluster-admin,
register the cluster with its token, and wait until KubeVela can reach the cluster.

Your own credentials are not stored. A failed join is undone. Running the command
again changes only the settings that you give, and replaces a deleted token.`,
		Example: `  flotilla cluster join prod-eu --context gke_shop_europe-west1_prod --cluster-set prod --labels region=eu

  # The hub is not the current context, and reaches the cluster at another address
  flotilla cluster join edge --context kind-edge --hub-context kind-hub --endpoint https://edge-control-plane:6443`,
		Args:    oneCluster,
		PreRunE: func(_ *cobra.Command, names []string) error { return j.check(names) },
		RunE:    action(j.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&j.context, "context", "", "an administrator's context for the cluster to join")
	flags.StringVar(&j.clusterSet, "cluster-set", "", "the ClusterSet that the cluster joins")
	flags.StringToStringVar(&j.join.Labels, "labels", nil, "all of the cluster's labels, such as region=eu,tier=edge")
	flags.StringVar(&j.join.Endpoint, "endpoint", "", "the URL at which the hub reaches the cluster (default: the context's)")
	flags.BoolVar(&j.join.Replace, "replace", false, "replace another cluster that has this name, for example after the cluster was rebuilt")
	flags.DurationVar(&j.timeout.limit, "timeout", 2*time.Minute, "how long to wait; 0 means no limit")
	j.addTo(cmd, "namespace of the hub for the Secret with the cluster's kubeconfig (default: "+joinNamespace+")")
	return cmd
}

func (j *joinCommand) check(names []string) error {
	if j.context == "" {
		return errors.New("give the cluster's context with --context; kubectl config get-contexts lists them")
	}
	_, errLabels := fleet.RegisteredLabels(j.clusterSet, j.join.Labels)
	return cmp.Or(checkClusterNames(names), errLabels, checkEndpoint(j.join.Endpoint), j.timeout.check())
}

func (j *joinCommand) run(cmd *cobra.Command) error {
	c, err := j.open()
	if err != nil {
		return err
	}
	// This loader is interactive, unlike the hub's, so that a credential plugin can ask the user to log in.
	cluster, err := clientcmd.NewInteractiveDeferredLoadingClientConfig(j.kubeconfigFiles(), &clientcmd.ConfigOverrides{CurrentContext: j.context}, cmd.InOrStdin()).ClientConfig()
	if err != nil {
		return fmt.Errorf("cannot use --context: %w", err)
	}
	name, say := cmd.Flags().Arg(0), progressPrinter(cmd)
	j.join.Hub, j.join.Cluster, j.join.Name = c.hub, cluster, name
	j.join.Namespace = cmp.Or(j.namespaceFlag, joinNamespace)
	if cmd.Flag("cluster-set").Changed {
		j.join.ClusterSet = &j.clusterSet
	}
	j.join.Progress = func(stage, message string) {
		if message != "" {
			say(fmt.Sprintf("%s: %s (%s)", name, stage, message))
		}
	}
	ctx, cancel := j.timeout.apply(cmd.Context())
	defer cancel()
	switch err := j.join.Run(ctx); {
	case apierrors.IsNotFound(err) && !follow.IsObjectNotFound(err):
		return fmt.Errorf("%w; check that %s is a hub with the addon flotilla, or name the hub with --hub-context", err, c.config.Host)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is joined.\n", name)
	return err
}

// progressPrinter returns a function that prints a line to standard error, unless it is the same as the previous
// line.
func progressPrinter(cmd *cobra.Command) func(string) {
	var last string
	return func(line string) {
		if line != last {
			cmd.PrintErrln(line)
		}
		last = line
	}
}
