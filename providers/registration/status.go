package registration

import (
	"context"
	"strings"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// updateStatus completes the status, once the cluster Secret is up to date. Only then does the status
// describe the current generation.
func (e *external) updateStatus(ctx context.Context, r *v1alpha1.ClusterRegistration) {
	at := &r.Status.AtProvider
	if isAsleep(r) && at.Stage == v1alpha1.StageJoined {
		setAsleepStatus(r)
		return
	}
	at.PassedChecks, at.CredentialsExpireAt = nil, nil
	var problems []string
	if isManaged(e.secret) { // Even while new credentials are refused.
		problems = e.syncCluster(ctx, r)
	}
	expiry := expiryCondition(at.CredentialsExpireAt, r.Spec.ForProvider.KubeconfigSecretRef, e.now)
	if at.Stage == v1alpha1.StageJoined {
		at.Message = strings.Join(problems, "; ")
		if expiry.Message != "" {
			at.Message = strings.Join(append(problems, expiry.Message), "; ")
		}
	}
	switch {
	case at.Stage == v1alpha1.StageJoined && len(problems) == 0:
		r.SetConditions(xpv1.Available())
	case isWaking(r) && !at.Failed:
		r.SetConditions(notReady(v1alpha1.ReasonWaking, at.Message))
	case at.Failed || isManaged(e.secret):
		r.SetConditions(xpv1.Unavailable().WithMessage(at.Message))
	default:
		r.SetConditions(xpv1.Creating().WithMessage(at.Message))
	}
	r.SetConditions(expiry)
	r.Status.ObservedGeneration = r.Generation
}

// syncCluster copies Secrets into a joined cluster and runs its checks, with the stored credentials. It
// returns the problems.
func (e *external) syncCluster(ctx context.Context, r *v1alpha1.ClusterRegistration) (problems []string) {
	at, wanted := &r.Status.AtProvider, r.Spec.ForProvider
	c, err := credentialsIn(e.secret)
	if err != nil {
		return []string{"the endpoint in the cluster's Secret is not an address"}
	}
	at.CredentialsExpireAt = c.expiry()
	if err := gateway.Ping(ctx, e.config, r.Name); apierrors.IsUnauthorized(err) {
		return []string{"the cluster no longer accepts the credentials; put valid ones in the kubeconfig"}
	} else if err != nil && isWaking(r) {
		return []string{"waiting for its API server"}
	} else if err != nil {
		unreachable := "KubeVela's gateway cannot reach the cluster: " + stableMessage(err)
		if at.Stage == v1alpha1.StageJoined && e.statusBefore.AtProvider.Stage != v1alpha1.StageJoined {
			// The probe ran in the controller's pod. The join is complete only once the gateway can reach the cluster too.
			at.Stage, at.Message = v1alpha1.StageAPI, unreachable+"; if this continues, allow the gateway's pods to reach "+c.endpoint.Host
		}
		return []string{unreachable}
	}
	if c, err = e.withGatewayProxies(ctx, c); err != nil {
		return []string{err.Error()}
	}
	cluster, err := connect(c)
	if err != nil {
		return []string{"cannot use the credentials in the cluster's Secret: " + err.Error()}
	}
	if isWaking(r) && !isReady(r) {
		if err := checkStatusIsFresh(ctx, e.secrets, cluster, r.Name); err != nil {
			return []string{err.Error()}
		}
	}
	// A registration that is ready and lists no Secrets has no copies left to remove.
	if len(wanted.Secrets) > 0 || !isReady(r) || r.Status.ObservedGeneration != r.Generation {
		problems = copier{hub: e.secrets, cluster: cluster, registration: r}.sync(ctx)
	}
	passed, failing := cluster.runChecks(ctx, wanted.Checks)
	at.PassedChecks = passed
	return append(problems, failing...)
}
