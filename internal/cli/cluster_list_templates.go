package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// fetchTimeout keeps an unreachable repository from delaying the list.
const fetchTimeout = 15 * time.Second

// addTemplates adds each cluster's template to the list, and how many commits it is behind. If it cannot read
// something, it prints a warning and continues.
func (l *clusterListCommand) addTemplates(cmd *cobra.Command, c connection, list *view.ClusterList) error {
	clusters, err := clustertemplate.Hub{Client: c.hub}.Clusters(cmd.Context())
	if err != nil && !apierrors.IsForbidden(err) {
		cmd.PrintErrln(err)
	}
	if len(clusters) == 0 {
		return nil
	}
	repositories, err := clustertemplate.NewRepositories()
	if err != nil {
		return err
	}
	repositories.Quiet = true
	warned := map[string]bool{}
	for _, cluster := range clusters {
		t := view.Template{URL: cluster.Pin.Template(), Commit: cluster.Pin.Commit}
		if !l.noFetch {
			ctx, cancel := context.WithTimeout(cmd.Context(), fetchTimeout)
			behind, err := repositories.Behind(ctx, cluster.Record)
			cancel()
			if err == nil {
				t.Behind = &behind
			} else if !warned[err.Error()] {
				warned[err.Error()] = true
				cmd.PrintErrf("Cannot tell how far behind %s is: %v\n", cluster.Name, err)
			}
		}
		list.SetTemplate(cluster.Name, t)
	}
	return repositories.Close()
}
