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
)

// joinNamespace keeps a cluster's credentials from those who may read the Secrets of the context's namespace.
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
		Short: "Join a cluster that your kubeconfig reaches, such as one of EKS, GKE or AKS",
		Long: `Use a context of your own kubeconfig, with its plugins, to make a service account
with a lasting token in a cluster. Bind that to cluster-admin, register the
cluster with it, and wait until KubeVela reaches the cluster.

Your own credentials are not stored. A join that fails is undone. Repeating one
changes only what you give, and renews a token that was deleted.`,
		Example: `  flotilla cluster join prod-eu --context gke_shop_europe-west1_prod --cluster-set prod --labels region=eu

  # The hub is not the current context, and reaches the cluster at another address
  flotilla cluster join edge --context kind-edge --hub-context kind-hub --endpoint https://edge-control-plane:6443`,
		Args:    oneCluster,
		PreRunE: func(_ *cobra.Command, names []string) error { return j.check(names) },
		RunE:    failing(j.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&j.context, "context", "", "the context of the cluster to join, as its administrator")
	flags.StringVar(&j.clusterSet, "cluster-set", "", "the ClusterSet that the cluster joins")
	flags.StringToStringVar(&j.join.Labels, "labels", nil, "all of the cluster's labels, such as region=eu,tier=edge")
	flags.StringVar(&j.join.Endpoint, "endpoint", "", "the URL at which the hub reaches the cluster (default: the context's)")
	flags.BoolVar(&j.join.Replace, "replace", false, "let the name pass to this cluster from another, such as one that was rebuilt")
	flags.DurationVar(&j.timeout.limit, "timeout", 2*time.Minute, "how long to wait; 0 is for ever")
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
	// Unlike the hub's, this loader lets a plugin ask for a login.
	cluster, err := clientcmd.NewInteractiveDeferredLoadingClientConfig(j.kubeconfig, &clientcmd.ConfigOverrides{CurrentContext: j.context}, cmd.InOrStdin()).ClientConfig()
	if err != nil {
		return fmt.Errorf("cannot use --context: %w", err)
	}
	name, say := cmd.Flags().Arg(0), sayingOnce(cmd)
	j.join.Hub, j.join.Cluster, j.join.Name = c.hub, cluster, name
	j.join.Namespace = cmp.Or(j.overrides.Context.Namespace, joinNamespace)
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
	case apierrors.IsNotFound(err) && !isGone(err):
		return fmt.Errorf("%w; check that %s is a hub with the addon flotilla, or name the hub with --hub-context", err, c.config.Host)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is joined.\n", name)
	return err
}

// sayingOnce prints a line of progress, unless it is the same as the last.
func sayingOnce(cmd *cobra.Command) func(string) {
	var last string
	return func(line string) {
		if line != last {
			cmd.PrintErrln(line)
		}
		last = line
	}
}
