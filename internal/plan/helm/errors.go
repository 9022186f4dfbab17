package helm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

var (
	errPlainHTTP = errors.New("the server does not use TLS; use an http:// URL, or for a registry set insecurePlainHTTP to true in the Secret of auth.secretRef")
	errTraffic   = fmt.Errorf("the server sent more than the limit of %d MiB; check the address", maxTraffic>>20)
	errTimeout   = temporaryError{errors.New("the server did not finish in time; check that it is up and can be reached from here")}
)

// A temporaryError may go away without any change by the user.
type temporaryError struct{ error }

func (e temporaryError) Unwrap() error { return e.error }

func isA[E error](err error) bool {
	_, is := errors.AsType[E](err)
	return is
}

// explain turns the failure of a request into a message for the user. It quotes neither the body of a response nor the
// URL of a redirect, because either may contain a secret.
func (c *connection) explain(err error) error {
	// The registry client may try both HTTPS and HTTP, and join the errors. So check the most specific causes first.
	network, isNetwork := errors.AsType[*net.OpError](err)
	if untrusted, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return fmt.Errorf("the server's certificate is not trusted: %w; put its authority in ca.crt of the Secret of auth.secretRef", untrusted.Err)
	} else if isNetwork && network.Op == "remote error" {
		return fmt.Errorf("the server refused the connection: %w; check tls.crt and tls.key in the Secret of auth.secretRef", network.Err)
	} else if refusal, is := errors.AsType[*transport.Error](err); is {
		return c.explainStatus(refusal.StatusCode)
	} else if lookup, is := errors.AsType[*net.DNSError](err); is && lookup.IsNotFound {
		return fmt.Errorf("there is no host %s; correct the address", lookup.Name)
	}
	request, isRequest := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, errBlockedAddress):
		return errBlockedAddress
	case errors.Is(err, errTraffic):
		return errTraffic
	case errors.Is(err, context.DeadlineExceeded) || isRequest && request.Timeout():
		return errTimeout
	case isNetwork:
		return temporaryError{fmt.Errorf("%w; check that the server is up and can be reached from here", network)}
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return temporaryError{errors.New("the server closed the connection early; try again")}
	case errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errPlainHTTP):
		return errPlainHTTP
	case isRequest:
		err = request.Err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return temporaryError{fmt.Errorf("the request failed: %s; if that lasts, check the address", cause)}
}

func (c *connection) explainStatus(code int) error {
	answer := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", code, http.StatusText(code)))
	refused := code == http.StatusUnauthorized || code == http.StatusForbidden
	switch {
	case refused && c.credentials.secret == "":
		return fmt.Errorf("%s; check the address, and if the chart is private, name a Secret in auth.secretRef", answer)
	case refused:
		return fmt.Errorf("%s; check that the credentials in Secret %s may read the chart at %s", answer, c.credentials.secret, c.server.Host)
	case code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return temporaryError{fmt.Errorf("%s; try again later", answer)}
	}
	return fmt.Errorf("%s; check the address and the version, and that the chart is published", answer)
}
