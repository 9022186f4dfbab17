package user

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// networkLimit bounds each wait for a part of the node's network.
const networkLimit = 5 * time.Minute

// forwardChain is where the firewall sends each pod's traffic to its policies.
const forwardChain = "KUBE-ROUTER-FORWARD"

// EnforceNetworkPolicies turns the node's firewall on or off, and returns once that has taken effect.
func (u *User) EnforceNetworkPolicies(ctx context.Context, enforce bool) error {
	if enforce {
		if err := u.Release(lab.Firewall); err != nil {
			return err
		}
		// It writes all its rules at once.
		return Await(ctx, networkLimit, func() error { return u.firewallHas(ctx, "KUBE-POD-FW-") })
	}
	if u.Held(lab.Firewall) {
		return nil
	}
	if err := u.StopDaemon(lab.Firewall); err != nil {
		return err
	}
	var errs []error
	for _, chain := range []string{"KUBE-ROUTER-INPUT", forwardChain, "KUBE-ROUTER-OUTPUT"} {
		_, err := u.Run(ctx, "iptables", "--wait", "--flush", chain)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (u *User) firewallHas(ctx context.Context, text string) error {
	rules, err := u.Run(ctx, "iptables", "--wait", "--list-rules", forwardChain)
	if err == nil && !strings.Contains(rules, text) {
		return fmt.Errorf("the firewall has no rule with %q; see %s", text, u.Path("logs", lab.Firewall+".log"))
	}
	return err
}

const publicGateway = `
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: %[1]s, name: %[2]s}
spec:
  gatewayClassName: traefik
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
`

// StartGateway installs the Gateway API on the hub, and returns once lab.PublicGateway serves.
func (u *User) StartGateway(ctx context.Context) error {
	crds := filepath.Join(u.Modules["gateway-api"].Dir, "config", "crd", "standard")
	if _, err := u.Run(ctx, "kubectl", "apply", "--server-side", "--filename="+crds); err != nil {
		return err
	}
	namespace, name, _ := strings.Cut(lab.PublicGateway, "/")
	// The new kinds take a moment to be served.
	if err := Await(ctx, networkLimit, func() error {
		_, err := u.RunOn(ctx, fmt.Sprintf(publicGateway, namespace, name), "kubectl", "apply")
		return err
	}); err != nil {
		return err
	}
	if err := u.Release(lab.GatewayController); err != nil {
		return err
	}
	_, err := u.Run(ctx, "kubectl", "wait", "--namespace="+namespace, "gateways.gateway.networking.k8s.io/"+name,
		"--for=condition=Programmed", "--timeout="+networkLimit.String())
	return err
}
