package registration

import (
	"context"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// checkCredentials checks that credentials which the cluster accepts are for the right cluster and have
// enough rights to be stored. If so, it records the cluster's UID.
func (e *external) checkCredentials(ctx context.Context, r *v1alpha1.ClusterRegistration, c credentials) *joinProblem {
	if r.IsVCluster() {
		return nil // A vCluster always has admin credentials, and must rejoin automatically after it is rebuilt.
	}
	failed := func(err error) *joinProblem {
		return problemAt(v1alpha1.StageAPI, retryWithBackoff, "%s failed to respond: %s", c.endpoint.Host, stableMessage(err)).withFix(fixServer)
	}
	cluster, err := connect(c)
	if err != nil {
		return failed(err)
	}
	uid, err := cluster.uid(ctx)
	if err != nil {
		return failed(err)
	}
	joined := identity{uid: r.Status.ClusterUID}
	if inUse, err := credentialsIn(e.secret); err == nil && e.secret.ResourceVersion != "" {
		e.refreshClusterUID(ctx, r, e.secret) // A cluster can be rebuilt and keep its credentials.
		joined = identityOf(r.Status.ClusterUID, inUse)
	}
	if problem := identityOf(uid, c).checkReplaces(joined, r); problem != nil {
		return problem
	}
	switch allowed, err := cluster.mayDeploy(ctx, namespacesToCheck(c, r.Spec.ForProvider)); {
	case err != nil:
		return failed(err)
	case !allowed: // A binding that was just created may take a moment to take effect.
		return problemAt(v1alpha1.StageAPI, retryWithBackoff, "the credentials have no right to deploy anything on %s", c.endpoint.Host).
			withFix("bind them to a role such as cluster-admin, or if their rights are in one namespace, name it in the kubeconfig's context")
	}
	r.Status.ClusterUID = uid
	return nil
}
