package notification

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// Timeout limits one attempt. Standard Webhooks recommends 15 to 30 seconds.
	Timeout = 15 * time.Second

	maxAnswerHeader = 64 << 10
	maxAnswerBody   = 4 << 10
)

// MinInterval returns the time to leave between two messages to one target.
func MinInterval(kind v1alpha1.NotificationTargetType) time.Duration {
	if kind == v1alpha1.TargetTeams {
		// A workflow may post 25 cards in five minutes. It accepts a message before it posts the card, so no answer
		// would tell of one that is lost to this limit.
		return 5 * time.Minute / 25
	}
	// This is Slack's limit.
	return time.Second
}

// A format is what differs between the services.
type format interface {
	// encode returns the body and the headers of the request for a message.
	encode(Message) ([]byte, http.Header, error)
	// explain looks for one of the service's known error codes in the body of an answer.
	explain(answer []byte) (explanation, bool)
}

// A Target sends messages to one receiver. It keeps no connection open, and needs no closing.
type Target struct {
	address *url.URL
	format  format
	client  *http.Client
}

// NewTarget returns a target from the data of a NotificationTarget's Secret. In an error, "it" is the Secret.
func NewTarget(kind v1alpha1.NotificationTargetType, secret map[string][]byte) (*Target, error) {
	address, err := parseAddress(string(secret[v1alpha1.NotificationAddressKey]))
	if err != nil {
		return nil, err
	}
	client, err := newClient(secret[v1alpha1.NotificationCAKey])
	if err != nil {
		return nil, err
	}
	t := &Target{address: address, client: client}
	switch kind {
	case v1alpha1.TargetSlack:
		t.format = slack{}
	case v1alpha1.TargetTeams:
		t.format = teams{}
	case v1alpha1.TargetWebhook:
		t.format, err = newWebhook(string(secret[v1alpha1.NotificationSigningKey]))
	default:
		err = fmt.Errorf("this version of Flotilla does not know the target's type %q; correct spec.type", kind)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func parseAddress(text string) (*url.URL, error) {
	// A Secret that is made from a file usually ends with a line break.
	if text = strings.TrimSpace(text); text == "" {
		return nil, fmt.Errorf("it has no entry %q; put the webhook's URL there", v1alpha1.NotificationAddressKey)
	}
	// The parser's error would quote the address.
	address, err := url.Parse(text)
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") || address.Hostname() == "" || strings.ContainsFunc(text, unicode.IsSpace) {
		return nil, fmt.Errorf("its entry %q is not one URL that starts with https:// or http://; put the webhook's URL there, without quotes", v1alpha1.NotificationAddressKey)
	}
	return address, nil
}

// newClient returns a client that trusts the given authorities, or the public ones if there are none.
func newClient(authorities []byte) (*http.Client, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(authorities) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("its entry %q has no certificate; give one in PEM, or remove the entry", v1alpha1.NotificationCAKey)
		}
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config,
			DisableKeepAlives: true, MaxResponseHeaderBytes: maxAnswerHeader,
		},
		// Only an administrator names the addresses that the controller calls.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       Timeout,
	}, nil
}

// Send makes one attempt to deliver a message.
func (t *Target) Send(ctx context.Context, m Message) Result {
	body, header, err := t.format.encode(m.bounded())
	if err != nil {
		return Result{Outcome: Refused, Err: fmt.Errorf("cannot encode the message: %w; report this as a bug in Flotilla", err)}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.address.String(), bytes.NewReader(body))
	if err != nil {
		return unanswered(err)
	}
	request.Header = header
	response, err := t.client.Do(request)
	if err != nil {
		return unanswered(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 == 2 {
		return Result{Outcome: Delivered}
	}
	// The status is enough for a result, so a body that breaks off does not matter.
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBody))
	why, known := t.format.explain(answer)
	if !known {
		why = explainStatus(response.StatusCode)
	}
	return why.result(response.StatusCode, retryAfter(response.Header, time.Now()))
}

func encodeJSON(mediaType string, payload any) ([]byte, http.Header, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	// The limits on a message's text do not allow for six bytes in place of one.
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(payload)
	return bytes.TrimSpace(body.Bytes()), http.Header{"Content-Type": {mediaType + "; charset=utf-8"}, "User-Agent": {"Flotilla"}}, err
}
