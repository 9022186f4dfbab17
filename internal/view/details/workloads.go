package details

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/access"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

// URLs are the addresses of an Application on one cluster.
type URLs struct {
	URLs    []workloads.URL
	Problem *view.Problem
}

// URLs returns what flotilla urls shows for one cluster.
func (r *Reader) URLs(ctx context.Context, app client.ObjectKey, cluster string) URLs {
	urls, problem := within(ctx, r.readTimeout, r.config(), fmt.Sprintf("the URLs on cluster %q", cluster), func(ctx context.Context, config *rest.Config) ([]workloads.URL, error) {
		found, err := findWorkloads(ctx, config, app)
		if err != nil {
			return nil, err
		}
		urls, err := workloads.Footprint{cluster: found.footprint[cluster]}.URLs(ctx, found.config)
		_ = workloads.CheckPublished(ctx, found.hub, app, urls) // After an error, the notes say that the URLs may not be published.
		return urls, err
	})
	return URLs{urls, problem}
}

// Logs are the ends of the logs of an Application on one cluster, with the values of its pods' Secrets masked.
type Logs struct {
	Logs []workloads.LogTail
	// Notes say why a workload or a container has no log here.
	Notes   []string
	Problem *view.Problem
}

// Logs returns the last lines of what flotilla logs prints for one cluster.
func (r *Reader) Logs(ctx context.Context, app client.ObjectKey, cluster string) Logs {
	logs, problem := within(ctx, r.readTimeout, r.config(), fmt.Sprintf("the logs on cluster %q", cluster), func(ctx context.Context, config *rest.Config) (logs Logs, err error) {
		found, err := findWorkloads(ctx, config, app)
		if err != nil {
			return logs, err
		}
		refs := found.footprint.WithPods()[cluster]
		if len(refs) == 0 {
			return Logs{Notes: []string{fmt.Sprintf("%s has no workload that runs pods on cluster %q", app.Name, cluster)}}, nil
		}
		member, err := workloads.Connect(found.config, cluster)
		if err == nil {
			logs.Logs, logs.Notes, err = member.Tails(ctx, refs)
		}
		return logs, err
	})
	logs.Problem = problem
	return logs
}

type foundWorkloads struct {
	hub       client.Client
	footprint workloads.Footprint
	// config reaches clusters through the caller's own ClusterAccesses, if there are any.
	config *rest.Config
}

func findWorkloads(ctx context.Context, config *rest.Config, key client.ObjectKey) (found foundWorkloads, err error) {
	hub, app, err := connect(ctx, config, key)
	if err != nil {
		return found, err
	}
	if found.footprint, err = workloads.Find(ctx, hub, app); err != nil {
		return found, err
	}
	found.hub = hub
	found.config, err = access.Route(ctx, hub, config)
	return found, err
}
