package doctor

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

var (
	controllerRef = ref{"apps/v1", "Deployment", systemNamespace, "flotilla"}
	leaseRef      = ref{"coordination.k8s.io/v1", "Lease", systemNamespace, "flotilla"}
	providerRef   = ref{"v1", "Service", systemNamespace, "flotilla:8080"}
)

const controllerObject = "-n " + systemNamespace + " deployment/flotilla"

func checkController(f fact[appsv1.Deployment]) Finding {
	switch {
	case f.notFound():
		return newFinding(Fault, "the %s is missing", controllerRef).withFix(fixReinstall)
	case f.err != nil:
		return readFailure(f.err, "get the "+controllerRef.String())
	}
	finding, wanted := checkDeployment(f.value), ptr.Deref(f.value.Spec.Replicas, 1)
	if wanted == 1 && finding.State == OK {
		finding = newFinding(Warning, "it has one replica, so rollouts and joins wait whenever that is down")
	} else if wanted > 0 {
		return finding
	}
	return finding.withFix("kubectl scale %s --replicas=2", controllerObject)
}

func checkLeader(f fact[coordinationv1.Lease], now time.Time) Finding {
	const fix = "a ready replica takes over within 20 s; if none does, see kubectl logs " + controllerObject
	if f.err != nil && !f.notFound() {
		return readFailure(f.err, "get the "+leaseRef.String())
	}
	lease := f.value.Spec
	// The holder's identity is the pod's name, followed by a random suffix.
	pod, _, _ := strings.Cut(ptr.Deref(lease.HolderIdentity, ""), "_")
	if pod == "" || lease.RenewTime == nil {
		return newFinding(Fault, "no replica leads, so no rollout or join moves").withFix(fix)
	}
	if age := now.Sub(lease.RenewTime.Time); age > time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0))*time.Second {
		return newFinding(Fault, "no replica leads: %s last renewed the Lease %s ago", pod, age.Round(time.Second)).withFix(fix)
	}
	return newFinding(OK, "%s leads", pod)
}

var errNotTheProvider = errors.New("something else answers there")

// callProvider sends the workflow provider an empty request through the API server's proxy. A working
// provider responds that the request must name a rollout.
func (h hub) callProvider(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, gateway.Timeout)
	defer cancel()
	body, err := h.api.Post().AbsPath(providerRef.path(), "proxy/v1/deploy").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body([]byte("{}")).MaxRetries(0).DoRaw(ctx)
	if err == nil && !strings.Contains(string(body), `"done"`) {
		return errNotTheProvider
	}
	return err
}

func checkProvider(err error) Finding {
	const endpoint = "flotilla." + systemNamespace + ":8080"
	switch {
	case err == nil:
		return newFinding(OK, "%s answers", endpoint)
	case apierrors.IsForbidden(err):
		return readFailure(err, "create services/proxy in "+systemNamespace)
	case apierrors.IsNotFound(err):
		return newFinding(Fault, "there is no provider at %s, so steps cannot finish", endpoint).withFix(fixReinstall)
	case isTimeout(err):
		return newFinding(Unchecked, "the API server's call to %s timed out, as it does if a firewall or NetworkPolicy is between them", endpoint).
			withFix("see with vela status whether steps get answers; vela-core must be able to reach that port")
	}
	return newFinding(Fault, "%s does not answer, so steps cannot finish: %v", endpoint, err).
		withFix("the Service needs a ready replica behind it: see kubectl describe -n %s service/flotilla", systemNamespace)
}

func isTimeout(err error) bool {
	var network net.Error
	return errors.As(err, &network) && network.Timeout() || apierrors.IsTimeout(err)
}
