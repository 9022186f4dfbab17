package registration

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const probeTimeout = 5 * time.Second

// A cause says what to do about an obstacle.
type cause int

const (
	// notYet is waited out for as long as it takes.
	notYet cause = iota
	// notUp is waited out for dnsTimeout. A new endpoint gets its name and
	// starts to accept connections in either order.
	notUp
	// passing is retried with backoff, attempts times.
	passing
	// lasting fails the join at once.
	lasting
)

// An obstacle is where and why a join stopped.
type obstacle struct {
	stage   v1alpha1.JoinStage
	cause   cause
	message string
}

func stopped(stage v1alpha1.JoinStage, why cause, format string, args ...any) *obstacle {
	return &obstacle{stage, why, fmt.Sprintf(format, args...)}
}

// probe goes through DNS, TLS and the API, and returns the cluster's version.
func probe(ctx context.Context, c credentials) (*version.Info, *obstacle) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	host := c.endpoint.Hostname()
	// Go's resolver has no cache, so a name is seen as soon as the server has it.
	if _, err := net.DefaultResolver.LookupHost(ctx, host); err != nil {
		return nil, stopped(v1alpha1.StageDNS, notUp, "%s does not resolve", host)
	}
	if o := handshake(ctx, c); o != nil {
		return nil, o
	}
	return askAPI(ctx, c)
}

func handshake(ctx context.Context, c credentials) *obstacle {
	host := c.endpoint.Hostname()
	address := net.JoinHostPort(host, cmp.Or(c.endpoint.Port(), "443"))
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return stopped(v1alpha1.StageTLS, notUp, "%s accepts no connection", address)
	}
	defer func() { _ = conn.Close() }()
	config, err := rest.TLSConfigFor(c.restConfig())
	if err != nil {
		return stopped(v1alpha1.StageTLS, lasting, "%v", err)
	}
	config.ServerName = host

	var wrongName x509.HostnameError
	var wrongCA x509.UnknownAuthorityError
	var unverified *tls.CertificateVerificationError
	switch err := tls.Client(conn, config).HandshakeContext(ctx); {
	case err == nil:
		return nil
	case errors.As(err, &wrongName):
		return stopped(v1alpha1.StageTLS, lasting, "the server's certificate does not cover %s; add the name to it, or use one that it has: %v", host, wrongName)
	case errors.As(err, &wrongCA):
		return stopped(v1alpha1.StageTLS, lasting, "the certificate of %s is not from the kubeconfig's CA; put the cluster's own CA in certificate-authority-data", address)
	case errors.As(err, &unverified):
		return stopped(v1alpha1.StageTLS, lasting, "the certificate of %s is not valid; renew it: %v", address, unverified.Err)
	default:
		return stopped(v1alpha1.StageTLS, passing, "the handshake with %s failed: %v", address, err)
	}
}

func askAPI(ctx context.Context, c credentials) (*version.Info, *obstacle) {
	config := c.restConfig()
	config.Timeout = probeTimeout
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, stopped(v1alpha1.StageAPI, lasting, "%v", err)
	}
	// Discovery's own ServerVersion would ignore the context, and retry by itself.
	get := func(path string) ([]byte, error) {
		result := server.RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx)
		body, _ := result.Raw() // Error has the same error, with the server's message.
		return body, result.Error()
	}
	// Unlike /version, /api is closed to anonymous callers.
	var body []byte
	if _, err = get("/api"); err == nil {
		body, err = get("/version")
	}
	info := &version.Info{}
	if err == nil {
		err = json.Unmarshal(body, info)
	}
	switch {
	case err == nil:
		return info, nil
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return nil, stopped(v1alpha1.StageAPI, lasting, "%s rejects the credentials; put valid ones in the kubeconfig", c.endpoint.Host)
	default:
		return nil, stopped(v1alpha1.StageAPI, passing, "%s failed to answer: %v", c.endpoint.Host, err)
	}
}
