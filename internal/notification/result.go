package notification

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// MaxRetryAfter limits the wait that a receiver can ask for, so that one wrong header does not silence a target.
const MaxRetryAfter = time.Hour

// An Outcome says what to do with a message after an attempt.
type Outcome string

const (
	// Delivered means that the receiver took the message.
	Delivered Outcome = "Delivered"
	// Retry means that the receiver may take the message later, perhaps after an administrator has corrected something.
	Retry Outcome = "Retry"
	// Refused means that the answer may be about this message, so the receiver may take others.
	Refused Outcome = "Refused"
)

// A Result is what came of one attempt.
type Result struct {
	Outcome Outcome
	// RetryAfter is how long the receiver asked to be left alone, or zero.
	RetryAfter time.Duration
	// Err has the cause and the cure, unless the message was delivered. It is safe to show to anyone.
	Err error
}

// An explanation is the meaning of an answer that is not a success. It never has the receiver's own words, which
// may repeat the address in any encoding.
type explanation struct {
	outcome Outcome
	// code is one of the service's known error codes, if the answer had one.
	code string
	cure string
}

func (e explanation) result(status int, retryAfter time.Duration) Result {
	answer := strconv.Itoa(status)
	if name := cmp.Or(e.code, http.StatusText(status)); name != "" {
		answer += " (" + name + ")"
	}
	return Result{Outcome: e.outcome, RetryAfter: retryAfter, Err: fmt.Errorf("the receiver answered with status %s; %s", answer, e.cure)}
}

// explainStatus explains an answer without a known code. No status proves that the message is at fault: a webhook may
// send 400 for a wrong key, and a firewall 403 for a line of a log.
func explainStatus(status int) explanation {
	e := explanation{outcome: Retry}
	switch status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusConflict, http.StatusRequestEntityTooLarge,
		http.StatusUnprocessableEntity, http.StatusInternalServerError:
		e.outcome = Refused
	}
	switch {
	case status == http.StatusRequestEntityTooLarge:
		e.cure = "let the receiver accept requests of 64 KiB"
	case status == http.StatusUnprocessableEntity:
		e.cure = "see the receiver's log for what it found wrong in the message"
	case status == http.StatusTooManyRequests:
		e.cure = "if this goes on, select fewer events"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.cure = "check that the Secret has the receiver's current address and, for a webhook, its key"
	case status == http.StatusNotFound || status == http.StatusGone:
		e.cure = "check that the webhook still exists, and that the Secret has its address"
	case status/100 == 3:
		e.cure = "Flotilla follows no redirect, so put the final address in the Secret"
	case status/100 == 5 || status == http.StatusRequestTimeout:
		e.cure = "check that the receiver is healthy"
	default:
		e.cure = "check the target's type and its Secret, and see the receiver's log"
	}
	return e
}

// retryAfter reads the header Retry-After, which has either seconds or a date.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, MaxRetryAfter)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// Compare the date with the receiver's own clock, which may differ from ours.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(until.Sub(now), 0), MaxRetryAfter)
}

// unanswered returns the result of a request that got no answer. It neither quotes nor wraps err, because the errors
// of HTTP, DNS and TLS all have the address or its host.
func unanswered(err error) Result {
	return Result{Outcome: Retry, Err: errors.New(whyUnanswered(err))}
}

func whyUnanswered(err error) string {
	var network net.Error
	var operation *net.OpError
	errors.As(err, &operation)
	switch {
	case errors.Is(err, context.Canceled):
		return "the attempt was stopped before the receiver answered"
	case operation != nil && operation.Op == "proxyconnect":
		return "cannot connect to the proxy; check HTTPS_PROXY and HTTP_PROXY in the controller's environment"
	case errors.As(err, new(*net.DNSError)):
		return "cannot look up the receiver's host name; check the address in the Secret, and the hub's DNS"
	case errors.As(err, &network) && network.Timeout():
		return "the receiver did not answer in time; check that it is running, and that the hub may connect to it"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the receiver refused the connection; check that it is running, and the port in the Secret's address"
	case errors.As(err, new(x509.HostnameError)):
		return "the receiver's certificate is for another host name; check the address in the Secret"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Sprintf("the receiver's certificate is not trusted; check that it has not expired, and put a private authority in the Secret's entry %q", v1alpha1.NotificationCAKey)
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver does not use TLS; check the scheme and the port in the Secret's address"
	case operation != nil && operation.Op == "dial":
		return "cannot connect to the receiver; check the address in the Secret, and that the hub may connect to it"
	}
	return "the connection ended without a valid HTTP answer; check the address in the Secret, and see the receiver's log"
}
