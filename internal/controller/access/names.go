package access

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// groupVersion is that of the aggregated API. It has one connection for each ClusterAccess, with the same name.
var groupVersion = schema.GroupVersion{Group: "access.flotilla.oam.dev", Version: "v1alpha1"}

const (
	connections = "connections"
	// The hub's API server applies no timeout to a subresource with this name.
	proxySubresource = "proxy"

	fieldManager = "flotilla-access"
)

func apiRoot() string { return "/apis/" + groupVersion.String() }

// Path returns the path on the hub that serves the cluster's API for a granted access.
func Path(a *v1alpha1.ClusterAccess) string {
	return path.Join(apiRoot(), "namespaces", a.Status.ServiceAccount.Namespace, connections, a.Name, proxySubresource)
}

// objectName is the name of every object that is created for an access, on the hub and in the cluster. It contains
// the UID, so that a later access with the same name cannot use the objects of an earlier one.
func objectName(a *v1alpha1.ClusterAccess) string { return "flotilla-access-" + string(a.UID) }

// clusterUser is the user name that the cluster sees, and writes to its audit log.
func clusterUser(a *v1alpha1.ClusterAccess) string { return objectName(a) + ":" + a.Spec.User }
