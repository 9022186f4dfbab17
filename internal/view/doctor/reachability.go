package doctor

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

// maxConcurrentProbes is high because the probe of an unresponsive cluster holds its slot until it times out.
const maxConcurrentProbes = 64

// A reachability is the outcome of a request to a cluster. The cluster's own response is not kept: it
// could contain credentials, and it would keep clusters with the same fault from sharing a finding.
type reachability int

const (
	notProbed reachability = iota
	gatewayDown
	notAllowed
	reachable
	asleep
	credentialsRejected
	noResponse
	connectionRefused
	unresolved
	untrusted
	failing
)

type cluster struct {
	name         string
	reachability reachability
	expires      *metav1.Time
}

type fleetFacts struct {
	clusters []cluster
	// labelled has the clusters with their labels, which can put them in a set.
	labelled []fleet.Cluster
	// listErr is why the clusters could not be listed. secretsErr is why their expiry times are unknown.
	listErr, secretsErr error
}

func (h hub) readFleet(ctx context.Context, hasGateway bool) fleetFacts {
	f, dormant := h.listClusters(ctx), map[string]bool{}
	for _, r := range list[v1alpha1.ClusterRegistration](ctx, h, registrationsRef, "").value { // checkJoins reports the error.
		dormant[r.Name] = r.SleepState().Phase.Dormant()
	}
	var probes errgroup.Group
	probes.SetLimit(maxConcurrentProbes)
	for i := range f.clusters {
		c := &f.clusters[i]
		if dormant[c.name] {
			c.reachability = asleep
			continue
		}
		if !hasGateway {
			c.reachability = gatewayDown
			continue
		}
		probes.Go(func() error {
			if err := gateway.Ping(ctx, h.config, c.name); err == nil || ctx.Err() == nil {
				c.reachability = reachabilityOf(err)
			}
			return nil
		})
	}
	_ = probes.Wait() // No probe returns an error.
	return f
}

func (h hub) listClusters(ctx context.Context) fleetFacts {
	secrets := list[corev1.Secret](ctx, h, ref{"v1", "Secret", velaNamespace, ""}, fleet.LabelCredentialType)
	f := fleetFacts{listErr: secrets.err, secretsErr: secrets.err}
	for _, s := range secrets.value {
		f.labelled = append(f.labelled, fleet.Cluster{Name: s.Name, Labels: s.Labels})
		f.clusters = append(f.clusters, cluster{name: s.Name, expires: kubeconfig.Expiry(s.Data["tls.crt"], string(s.Data["token"]))})
	}
	if !apierrors.IsForbidden(secrets.err) {
		return f
	}
	if gateways := fetch[metav1.PartialObjectMetadataList](ctx, h.api.Get().AbsPath(gatewayPath, "clustergateways")); gateways.err == nil {
		f.listErr = nil
		for _, g := range gateways.value.Items {
			f.labelled = append(f.labelled, fleet.Cluster{Name: g.Name, Labels: g.Labels})
			f.clusters = append(f.clusters, cluster{name: g.Name})
		}
	}
	return f
}

// reachabilityOf classifies the error of a request through the gateway. The gateway reports its own
// connection errors only as text.
func reachabilityOf(err error) reachability {
	if err == nil {
		return reachable
	}
	switch text := err.Error(); {
	case gateway.IsForbiddenByHub(err):
		return notAllowed
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return credentialsRejected
	case isTimeout(err) || strings.Contains(text, "timeout") || strings.Contains(text, "deadline exceeded"):
		return noResponse
	case strings.Contains(text, "no such host"):
		return unresolved
	case strings.Contains(text, "connection refused"):
		return connectionRefused
	case strings.Contains(text, "x509:"):
		return untrusted
	}
	return failing
}
