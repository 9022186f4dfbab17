package registration

import (
	"context"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// checkCredentials says why credentials that the cluster accepts may not be stored in its
// Secret. If they may, it records which cluster they lead to.
func (e *external) checkCredentials(ctx context.Context, r *v1alpha1.ClusterRegistration, c credentials) *joinProblem {
	if r.OfVCluster() {
		return nil // These are always its administrator's, and a vCluster that is rebuilt must rejoin by itself.
	}
	failed := func(err error) *joinProblem {
		return problemAt(v1alpha1.StageAPI, retryWithBackoff, "%s failed to answer: %s", c.endpoint.Host, stableMessage(err)).withFix(fixServer)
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
	case !allowed: // A binding that was just made may take a moment to count.
		return problemAt(v1alpha1.StageAPI, retryWithBackoff, "the credentials have no right to deploy anything on %s", c.endpoint.Host).
			withFix("bind them to a role such as cluster-admin, or if their rights are in one namespace, name it in the kubeconfig's context")
	}
	r.Status.ClusterUID = uid
	return nil
}
