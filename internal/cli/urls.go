package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

type urlsCommand struct {
	appFlags
	output  outputFlag
	cluster string
}

func newURLs() *cobra.Command {
	var u urlsCommand
	cmd := &cobra.Command{
		Use:   "urls APP",
		Short: "Show the URLs of an Application's services on every cluster",
		Long: `Show the URLs of an Application's Knative Services and their tags, its Services and its
Ingresses, whichever step deployed them. If a URL is not published, also show the
flotilla port-forward command that reaches it.

If a cluster cannot be read, the others are still shown, and the exit status is 1.`,
		Example: `  flotilla urls shop

  # For a script
  flotilla urls shop --cluster shop-prod -o json | jq -r '.urls[] | select(.published).url'`,
		PreRunE: func(*cobra.Command, []string) error { return u.output.check() },
		RunE:    u.runE(steer.ApproverOrOperatorRole, withOwnAccesses(u.run)),
	}
	cmd.Flags().StringVar(&u.cluster, "cluster", "", "show only this cluster")
	u.output.addTo(cmd, "text", "yaml")
	u.addTo(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("cluster", u.completeDeployed(workloads.Footprint.WithURLs)))
	return cmd
}

func (u *urlsCommand) run(cmd *cobra.Command, app application) error {
	exposed, err := app.exposed(cmd.Context(), u.cluster)
	if err != nil {
		return err
	}
	urls, clusterErrs := exposed.URLs(cmd.Context(), app.config)
	if len(urls) == 0 && clusterErrs != nil {
		return clusterErrs
	}
	if err := workloads.CheckPublished(cmd.Context(), app.hub, app.ObjectKey, urls); apierrors.IsForbidden(err) {
		warn(cmd, "cannot tell which vClusters are published; ask for a RoleBinding to the ClusterRole flotilla-viewer in namespace %q", app.Namespace)
	} else if err != nil {
		warn(cmd, "cannot tell which vClusters are published: %v", err)
	}
	result := struct {
		URLs []workloads.URL `json:"urls"`
	}{append([]workloads.URL{}, urls...)}
	if err := u.output.print(cmd.OutOrStdout(), result, func(p *page) { p.lines(terminal.URLs(urls)) }); err != nil {
		return err
	}
	return clusterErrs
}

// exposed returns the objects that can have URLs, on one cluster or, if cluster is empty, on all. It fails if
// there are none.
func (a application) exposed(ctx context.Context, cluster string) (workloads.Footprint, error) {
	all, err := a.footprint(ctx)
	if err != nil {
		return nil, err
	}
	switch exposed := all.WithURLs(); {
	case len(exposed) == 0:
		return nil, fmt.Errorf("%s has no Knative Service, Service or Ingress; expose a port of a component, or give it the trait gateway", a.Name)
	case cluster == "":
		return exposed, nil
	case exposed[cluster] == nil:
		return nil, fmt.Errorf("%s has no URL on cluster %q%s", a.Name, cluster, input.Suggest(cluster, exposed.Clusters()))
	default:
		return workloads.Footprint{cluster: exposed[cluster]}, nil
	}
}

// footprint returns the Application's Services and workloads on all clusters. It fails if there are none.
func (a application) footprint(ctx context.Context) (workloads.Footprint, error) {
	parent, err := a.get(ctx)
	if err != nil {
		return nil, err
	}
	footprint, err := workloads.Find(ctx, a.hub, parent)
	if err == nil && len(footprint) == 0 {
		err = fmt.Errorf("%s has deployed no service or workload; check its progress with vela status %[1]s -n %s", a.Name, a.Namespace)
	}
	return footprint, err
}
