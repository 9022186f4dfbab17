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

func judgeController(f fact[appsv1.Deployment]) Finding {
	switch {
	case f.absent():
		return found(Fault, "the %s is missing", controllerRef).curedBy(cureReinstall)
	case f.err != nil:
		return unread(f.err, "get the "+controllerRef.String())
	}
	finding, wanted := judgeDeployment(f.value), ptr.Deref(f.value.Spec.Replicas, 1)
	if wanted == 1 && finding.State == OK {
		finding = found(Warning, "it has one replica, so rollouts and joins wait whenever that is down")
	} else if wanted > 0 {
		return finding
	}
	return finding.curedBy("kubectl scale %s --replicas=2", controllerObject)
}

func judgeLeader(f fact[coordinationv1.Lease], now time.Time) Finding {
	const cure = "a ready replica takes over within 20 s; if none does, see kubectl logs " + controllerObject
	if f.err != nil && !f.absent() {
		return unread(f.err, "get the "+leaseRef.String())
	}
	lease := f.value.Spec
	// The holder is the pod's name and a random suffix.
	pod, _, _ := strings.Cut(ptr.Deref(lease.HolderIdentity, ""), "_")
	if pod == "" || lease.RenewTime == nil {
		return found(Fault, "no replica leads, so no rollout or join moves").curedBy(cure)
	}
	if age := now.Sub(lease.RenewTime.Time); age > time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0))*time.Second {
		return found(Fault, "no replica leads: %s last renewed the Lease %s ago", pod, age.Round(time.Second)).curedBy(cure)
	}
	return found(OK, "%s leads", pod)
}

var errNoVerdict = errors.New("something else answers there")

// callProvider asks, through the API server's proxy, about no rollout at all. The provider says that it needs one.
func (h hub) callProvider(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, gateway.Timeout)
	defer cancel()
	body, err := h.api.Post().AbsPath(providerRef.path(), "proxy/v1/deploy").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body([]byte("{}")).MaxRetries(0).DoRaw(ctx)
	if err == nil && !strings.Contains(string(body), `"done"`) {
		return errNoVerdict
	}
	return err
}

func judgeProvider(err error) Finding {
	const endpoint = "flotilla." + systemNamespace + ":8080"
	switch {
	case err == nil:
		return found(OK, "%s answers", endpoint)
	case apierrors.IsForbidden(err):
		return unread(err, "create services/proxy in "+systemNamespace)
	case apierrors.IsNotFound(err):
		return found(Fault, "there is no provider at %s, so steps cannot finish", endpoint).curedBy(cureReinstall)
	case timedOut(err):
		return found(Unchecked, "the API server's call to %s timed out, as it does if a firewall or NetworkPolicy is between them", endpoint).
			curedBy("see with vela status whether steps get answers; vela-core must be able to reach that port")
	}
	return found(Fault, "%s does not answer, so steps cannot finish: %v", endpoint, err).
		curedBy("the Service needs a ready replica behind it: see kubectl describe -n %s service/flotilla", systemNamespace)
}

func timedOut(err error) bool {
	var network net.Error
	return errors.As(err, &network) && network.Timeout() || apierrors.IsTimeout(err)
}
