package notification

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// checkError checks that an error has the wanted text, and nothing of a Secret.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	text := fmt.Sprintf("%+v", err)
	if err == nil || !strings.Contains(text, want) {
		t.Errorf("got the error %q, want one with %q", text, want)
	}
	for _, secret := range []string{"t0ps3cret", "127.0.0.1", "localhost", currentKey[len(keyPrefix):]} {
		if strings.Contains(text, secret) {
			t.Errorf("the error has %q: %s", secret, text)
		}
	}
}

func checkRetry(t *testing.T, got Result, want string) {
	t.Helper()
	if got.Outcome != Retry {
		t.Errorf("got %+v, want a retry", got)
	}
	checkError(t, got.Err, want)
}

func TestASecretThatCannotBeUsed(t *testing.T) {
	const address = "https://127.0.0.1" + secretPath
	cases := map[string]struct {
		entries map[string]string
		want    string
	}{
		"NoAddress":    {map[string]string{"url": address}, `it has no entry "address"`},
		"Quoted":       {map[string]string{"address": `"` + address + `"`}, "is not one URL"},
		"TwoAddresses": {map[string]string{"address": address + " " + address}, "is not one URL"},
		"NoScheme":     {map[string]string{"address": "localhost" + secretPath}, "is not one URL"},
		"NoHost":       {map[string]string{"address": "https://:443" + secretPath}, "is not one URL"},
		"NoKey":        {map[string]string{"address": address, "key": "\n"}, `it has no entry "key"`},
		"NoPrefix":     {map[string]string{"address": address, "key": currentKey[len(keyPrefix):]}, "must be whsec_ followed by"},
		"NotBase64":    {map[string]string{"address": address, "key": "whsec_t0ps3cret!"}, "must be whsec_ followed by"},
		"ShortKey":     {map[string]string{"address": address, "key": currentKey + " " + keyOf("k", 23)}, "24 to 64 bytes"},
		"LongKey":      {map[string]string{"address": address, "key": keyOf("k", 65)}, "24 to 64 bytes"},
		"NotPEM":       {map[string]string{"address": address, "key": currentKey, "ca.crt": "t0ps3cret"}, `"ca.crt" has no certificate`},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := NewTarget(v1alpha1.TargetWebhook, secretOf(c.entries))
			checkError(t, err, c.want)
		})
	}
}

func TestAnswers(t *testing.T) {
	const slack, teams, webhook = v1alpha1.TargetSlack, v1alpha1.TargetTeams, v1alpha1.TargetWebhook
	cases := map[string]struct {
		reason  string
		kind    v1alpha1.NotificationTargetType
		status  int
		body    string
		outcome Outcome
		want    string
	}{
		"Down":       {"It may recover.", webhook, 503, "", Retry, "503 (Service Unavailable)"},
		"Throttled":  {"It will take the message later.", slack, 429, "rate_limited", Retry, "429 (Too Many Requests)"},
		"WrongKey":   {"No message is lost while a key is corrected.", webhook, 401, "want " + currentKey, Retry, "its key"},
		"BadRequest": {"It may be about this message alone.", webhook, 400, "", Refused, "400 (Bad Request)"},
		"Echo":       {"A receiver's words are never quoted.", webhook, 404, "Cannot POST " + secretPath, Retry, "still exists"},
		"EchoAsCode": {"Nor is a code that is not known.", teams, 400, `{"error":{"code":"t0ps3cret"}}`, Refused, "400 (Bad Request)"},
		"TooLarge":   {"It would block the messages after it.", webhook, 413, "", Refused, "64 KiB"},
		"Invalid":    {"So would this.", webhook, 422, "", Refused, "422 (Unprocessable Entity)"},
		"BadPayload": {"Slack blames the message.", slack, 400, "invalid_payload", Refused, "400 (invalid_payload)"},
		"Archived":   {"A new webhook gets the messages that waited.", slack, 410, "channel_is_archived", Retry, "restore the channel"},
		"Revoked":    {"Here too.", slack, 404, "no_service\n", Retry, "create a new incoming webhook"},
		"WorkflowOff": {
			"The status blames the request, but the workflow can be turned on.", teams, 400,
			`{"error":{"code":"WorkflowTriggerIsNotEnabled","message":"Could not execute workflow 't0ps3cret'"}}`, Retry, "turn the workflow on",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := targetFor(t, c.kind, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "7")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}).Send(t.Context(), rolledBack())
			if got.Outcome != c.outcome || got.RetryAfter != 7*time.Second {
				t.Errorf("%s\ngot %+v, want %s after 7s", c.reason, got, c.outcome)
			}
			checkError(t, got.Err, c.want)
		})
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 3, 7, 12, 0, 0, 0, time.UTC)
	date := func(d time.Duration) string { return now.Add(d).Format(http.TimeFormat) }
	cases := map[string]struct {
		value, date string
		want        time.Duration
	}{
		"Missing":    {},
		"Seconds":    {value: "120", want: 2 * time.Minute},
		"Negative":   {value: "-5"},
		"Words":      {value: "soon"},
		"Overflow":   {value: "99999999999999999999", want: MaxRetryAfter},
		"Date":       {value: date(time.Minute), want: time.Minute},
		"PastDate":   {value: date(-time.Minute)},
		"FarDate":    {value: date(1000 * time.Hour), want: MaxRetryAfter},
		"OtherClock": {value: date(-9 * time.Minute), date: date(-10 * time.Minute), want: time.Minute},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if got := retryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, now); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	target := targetFor(t, v1alpha1.TargetWebhook, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == secretPath {
			http.Redirect(w, r, "/moved/t0ps3cret", http.StatusTemporaryRedirect)
		}
	})
	checkRetry(t, target.Send(t.Context(), rolledBack()), "follows no redirect")
}

func TestAnEndlessAnswerIsNotRead(t *testing.T) {
	target := targetFor(t, v1alpha1.TargetSlack, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, secretPath)
		}
	})
	// Without a time limit, only the limit on the size ends the attempt.
	target.client.Timeout = 0
	checkRetry(t, target.Send(t.Context(), rolledBack()), "status 503")
}

func TestNoAnswer(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	t.Run("Hangs", func(t *testing.T) {
		target := targetFor(t, v1alpha1.TargetSlack, hang)
		target.client.Timeout /= 1000
		checkRetry(t, target.Send(t.Context(), rolledBack()), "did not answer in time")
	})
	t.Run("Stopped", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		checkRetry(t, targetFor(t, v1alpha1.TargetSlack, hang).Send(ctx, rolledBack()), "was stopped")
	})
	t.Run("EchoesTheRequest", func(t *testing.T) {
		target := targetFor(t, v1alpha1.TargetSlack, func(w http.ResponseWriter, r *http.Request) {
			connection, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return
			}
			_, _ = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\n\r\n", r.RequestURI)
			_ = connection.Close()
		})
		checkRetry(t, target.Send(t.Context(), rolledBack()), "without a valid HTTP answer")
	})
	t.Run("NotListening", func(t *testing.T) {
		server := httptest.NewServer(http.NotFoundHandler())
		server.Close()
		target := mustTarget(t, v1alpha1.TargetSlack, map[string]string{"address": server.URL + secretPath})
		checkRetry(t, target.Send(t.Context(), rolledBack()), "refused the connection")
	})
	t.Run("UnknownHost", func(t *testing.T) {
		lookup := &net.OpError{Op: "dial", Err: &net.DNSError{Name: "t0ps3cret.example.com", IsNotFound: true}}
		checkRetry(t, unanswered(&url.Error{URL: secretPath, Err: lookup}), "cannot look up")
	})
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	send := func(address, authority string) Result {
		return mustTarget(t, v1alpha1.TargetTeams, map[string]string{"address": address + secretPath, "ca.crt": authority}).Send(t.Context(), rolledBack())
	}
	if got := send(server.URL, authority); got.Outcome != Delivered {
		t.Errorf("with the private authority: got %+v", got)
	}
	checkRetry(t, send(server.URL, ""), "certificate is not trusted")
	checkRetry(t, send(strings.Replace(server.URL, "127.0.0.1", "localhost", 1), authority), "for another host name")
}
