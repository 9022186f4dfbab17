package ui

import (
	"context"
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/details"
)

const (
	deploymentsPerPage = 25
	shownDrift         = 20
)

type clusterData struct {
	view.ClusterPage
	Here link
	// Credentials is nil if the cluster's own record has the endpoint and the expiry.
	Credentials *part[details.Credentials]
	Deployments paged[view.Deployment]
	// Chosen is the Application that URLs, Logs and Fields are about. It is nil if nothing runs on the cluster.
	Chosen *view.Deployment
	URLs   part[details.URLs]
	Logs   part[details.Logs]
	Fields part[details.Explanation]
}

func (s *Server) clusterPage(v visit) page {
	name := v.PathValue("name")
	cluster, found := v.hub.Cluster(name)
	if !found {
		return errorPage(http.StatusNotFound, "There is no such cluster",
			"The hub has no cluster “"+name+"” that you may see. It may have been deleted or detached. Look for it in the list of clusters.")
	}
	cluster.Drift = firstOf(cluster.Drift, shownDrift)
	d := clusterData{ClusterPage: cluster, Here: v.here, Deployments: paginate(cluster.Applications, deploymentsPerPage, v.here)}
	if cluster.Origin == view.FromVela {
		d.Credentials = new(load(v.parts, "credentials", name, v.version(), func(ctx context.Context) details.Credentials {
			return s.Details.Credentials(ctx, name)
		}))
	}
	if d.Chosen = chooseDeployment(cluster.Applications, v.here.Get("application"), d.Deployments.First-1); d.Chosen != nil {
		app, version := keyOf(*d.Chosen), v.version(d.Chosen.Revision, d.Chosen.Health)
		d.URLs = loadDetail(v, "urls", app, name, version, s.Details.URLs)
		d.Logs = loadDetail(v, "logs", app, name, version, s.Details.Logs)
		d.Fields = loadDetail(v, "fields", app, name, v.version(d.Chosen.Revision, cluster.Sets, cluster.Labels), s.Details.Explain)
	}
	return page{Template: "cluster", Title: name, Data: d}
}

// chooseDeployment returns the deployment of the Application NAMESPACE/NAME, or else the one at the given index.
func chooseDeployment(all []view.Deployment, application string, index int) *view.Deployment {
	if i := slices.IndexFunc(all, func(d view.Deployment) bool { return keyOf(d).String() == application }); i >= 0 {
		index = i
	}
	if index >= len(all) {
		return nil
	}
	return &all[index]
}

func keyOf(d view.Deployment) client.ObjectKey {
	return client.ObjectKey{Namespace: d.Namespace, Name: d.Application}
}
