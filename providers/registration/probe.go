package registration

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const probeTimeout = 5 * time.Second

// probe checks DNS, TLS and the API in the way that KubeVela's gateway would use them, and returns the cluster's version.
func probe(ctx context.Context, c credentials, proxied bool) (*version.Info, *joinProblem) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// A proxy resolves the name itself, and the hub's resolver may never know it.
	if c.effectiveProxy() == nil {
		// Go's resolver has no cache, so a name is seen as soon as the server has it.
		if _, err := net.DefaultResolver.LookupHost(ctx, c.endpoint.Hostname()); err != nil {
			return nil, unresolved(c.endpoint)
		}
	}
	if err := handshake(ctx, c); err != nil {
		return nil, cmp.Or(proxyProblem(err, c), connectionProblem(err, c.endpoint, proxied))
	}
	info, err := probeAPI(ctx, c)
	var unverified *tls.CertificateVerificationError
	switch {
	case err == nil:
		return info, nil
	case isDialError(err) || errors.As(err, &unverified):
		// This connection reached a different replica of the resolver or the proxy.
		return nil, connectionProblem(err, c.endpoint, proxied)
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return nil, rejected(c)
	}
	return nil, problemAt(v1alpha1.StageAPI, retryWithBackoff, "%s failed to respond: %s", c.endpoint.Host, stableMessage(err)).withFix(fixServer)
}

func addressOf(endpoint *url.URL) string {
	return net.JoinHostPort(endpoint.Hostname(), cmp.Or(endpoint.Port(), "443"))
}

func handshake(ctx context.Context, c credentials) error {
	config, err := rest.TLSConfigFor(c.restConfig())
	if err != nil {
		return err
	}
	if proxy := c.effectiveProxy(); proxy != nil {
		return handshakeThrough(ctx, proxy, c.endpoint, config)
	}
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", addressOf(c.endpoint))
	if err == nil {
		_ = conn.Close()
	}
	return err
}

func probeAPI(ctx context.Context, c credentials) (*version.Info, error) {
	server, err := connect(c)
	if err != nil {
		return nil, err
	}
	// Unlike /version, /api is closed to anonymous callers.
	if _, err := server.get(ctx, "/api"); err != nil {
		return nil, err
	}
	body, err := server.get(ctx, "/version")
	if err != nil {
		return nil, err
	}
	info := &version.Info{}
	return info, json.Unmarshal(body, info)
}

func isDialError(err error) bool {
	var op *net.OpError
	return errors.As(err, &op) && op.Op == "dial"
}

func unresolved(endpoint *url.URL) *joinProblem {
	return problemAt(v1alpha1.StageDNS, waitForEndpoint, "%s does not resolve", endpoint.Hostname()).withFix(fixAddress)
}

func rejected(c credentials) *joinProblem {
	problem := problemAt(v1alpha1.StageAPI, failAtOnce, "%s rejects the credentials", c.endpoint.Host).withFix("put valid ones in the kubeconfig")
	if end := c.expiry(); end != nil && time.Since(end.Time) > 0 {
		problem.message += ", which expired at " + end.UTC().Format(time.RFC3339)
	}
	return problem
}

// connectionProblem explains why no verified TLS connection could be made.
func connectionProblem(err error, endpoint *url.URL, proxied bool) *joinProblem {
	const stage = v1alpha1.StageTLS
	var (
		problem    *joinProblem
		address    = addressOf(endpoint)
		noName     *net.DNSError
		wrongName  x509.HostnameError
		wrongCA    x509.UnknownAuthorityError
		unverified *tls.CertificateVerificationError
	)
	switch {
	case errors.As(err, &noName):
		return unresolved(endpoint)
	case isDialError(err):
		return problemAt(stage, waitForEndpoint, "%s does not accept connections", address).withFix(fixAddress)
	case errors.As(err, &wrongName):
		problem = problemAt(stage, failAtOnce, "the server's certificate does not cover %s (%v)", endpoint.Hostname(), wrongName).withFix("add the name to the certificate, or use one that it has")
	case errors.As(err, &wrongCA):
		problem = problemAt(stage, failAtOnce, "the certificate of %s is not from the kubeconfig's CA", address).withFix("put the cluster's own CA in certificate-authority-data")
	case errors.As(err, &unverified):
		problem = problemAt(stage, failAtOnce, "the certificate of %s is not valid (%s)", address, stableMessage(unverified.Err)).withFix("renew it")
	case proxied:
		return problemAt(stage, waitForEndpoint, "%s does not complete the TLS handshake", address).withFix(fixProxy)
	default:
		return problemAt(stage, retryWithBackoff, "the handshake with %s failed: %s", address, stableMessage(err)).withFix(fixServer)
	}
	if proxied {
		problem.retry, problem.fix = waitForEndpoint, fixProxy+"; if the certificate is the API server's, "+problem.fix
	}
	return problem
}
