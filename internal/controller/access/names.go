// Package access lets a developer into one namespace of one cluster for a limited time.
//
// Neither way that the hub has into a cluster will do for that. Its API server drops the
// Authorization header of whatever it passes on, and KubeVela's gateway acts with the
// cluster's own credentials unless the caller asks it not to. So the controller serves an
// aggregated API: the hub says who calls, and the controller passes the request on to
// the cluster as a user that has only the Role of one ClusterAccess.
package access

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The aggregated API has one connection for each ClusterAccess, of the same name.
var groupVersion = schema.GroupVersion{Group: "access.flotilla.oam.dev", Version: "v1alpha1"}

const (
	connections = "connections"
	// The hub puts no time limit on a subresource of this name.
	proxySubresource = "proxy"

	fieldManager = "flotilla-access"
)

func apiRoot() string { return "/apis/" + groupVersion.String() }

// Path returns where the hub serves the cluster's API for an access that has been granted.
func Path(a *v1alpha1.ClusterAccess) string {
	return path.Join(apiRoot(), "namespaces", a.Status.ServiceAccount.Namespace, connections, a.Name, proxySubresource)
}

// partName is the name of all that is made for an access, on the hub and in the cluster.
// It has the UID, so that nothing of an earlier access serves a later one of the same name.
func partName(a *v1alpha1.ClusterAccess) string { return "flotilla-access-" + string(a.UID) }

// clusterUser is who the cluster sees, and writes in its audit log.
func clusterUser(a *v1alpha1.ClusterAccess) string { return partName(a) + ":" + a.Spec.User }
