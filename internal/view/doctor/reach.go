package doctor

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

// probesAtOnce is generous because a hung cluster holds one until it times out.
const probesAtOnce = 64

// A reach is how a request to a cluster ended. Nothing that the cluster said is
// kept: it could repeat its credentials, and would keep like faults apart.
type reach int

const (
	outOfTime reach = iota
	noGateway
	notAllowed
	answers
	refusesCredentials
	silent
	refusesConnections
	unresolved
	untrusted
	failing
)

type cluster struct {
	name    string
	reach   reach
	expires *metav1.Time
}

type fleetFacts struct {
	clusters []cluster
	// unlisted is why no cluster is known, and secrets why no expiry is.
	unlisted, secrets error
}

func (h hub) readFleet(ctx context.Context, hasGateway bool) fleetFacts {
	f := h.listClusters(ctx)
	var probes errgroup.Group
	probes.SetLimit(probesAtOnce)
	for i := range f.clusters {
		c := &f.clusters[i]
		if !hasGateway {
			c.reach = noGateway
			continue
		}
		probes.Go(func() error {
			if err := gateway.Ping(ctx, h.config, c.name); err == nil || ctx.Err() == nil {
				c.reach = reachOf(err)
			}
			return nil
		})
	}
	_ = probes.Wait() // None fails.
	return f
}

func (h hub) listClusters(ctx context.Context) fleetFacts {
	secrets := list[corev1.Secret](ctx, h, ref{"v1", "Secret", velaNamespace, ""}, fleet.LabelCredentialType)
	f := fleetFacts{unlisted: secrets.err, secrets: secrets.err}
	for _, s := range secrets.value {
		f.clusters = append(f.clusters, cluster{name: s.Name, expires: kubeconfig.Expiry(s.Data["tls.crt"], string(s.Data["token"]))})
	}
	if !apierrors.IsForbidden(secrets.err) {
		return f
	}
	if gateways := ask[metav1.PartialObjectMetadataList](ctx, h.api.Get().AbsPath(gatewayPath, "clustergateways")); gateways.err == nil {
		f.unlisted = nil
		for _, g := range gateways.value.Items {
			f.clusters = append(f.clusters, cluster{name: g.Name})
		}
	}
	return f
}

// reachOf sorts an error from the gateway, which passes on only the text of its own.
func reachOf(err error) reach {
	if err == nil {
		return answers
	}
	var status *apierrors.StatusError
	aboutGateway := errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "clustergateways"
	switch text := err.Error(); {
	case apierrors.IsForbidden(err) && aboutGateway:
		return notAllowed
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return refusesCredentials
	case timedOut(err) || strings.Contains(text, "timeout") || strings.Contains(text, "deadline exceeded"):
		return silent
	case strings.Contains(text, "no such host"):
		return unresolved
	case strings.Contains(text, "connection refused"):
		return refusesConnections
	case strings.Contains(text, "x509:"):
		return untrusted
	}
	return failing
}
