package notification

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	eventSource     = "/flotilla"
	eventTypePrefix = "dev.oam.flotilla."
)

// The form of a signing key in Standard Webhooks.
const (
	keyPrefix   = "whsec_"
	minKeyBytes = 24
	maxKeyBytes = 64
)

// webhook is the format of a CloudEvent 1.0, signed as https://www.standardwebhooks.com specifies. It uses
// structured mode, which has the attributes in the body, so that the signature covers them too.
type webhook struct {
	// keys each add a signature, so that a key can be replaced without a gap.
	keys [][]byte
}

type cloudEvent struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject,omitempty"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            Message   `json:"data"`
}

// newWebhook reads one key, or several with white space between them.
func newWebhook(keys string) (webhook, error) {
	const cure = `make one with: echo "` + keyPrefix + `$(openssl rand -base64 32)"`
	var w webhook
	for text := range strings.FieldsSeq(keys) {
		encoded, hasPrefix := strings.CutPrefix(text, keyPrefix)
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !hasPrefix || err != nil || len(key) < minKeyBytes || len(key) > maxKeyBytes {
			return w, fmt.Errorf("its entry %q must be %s followed by %d to %d bytes in base64; %s", v1alpha1.NotificationSigningKey, keyPrefix, minKeyBytes, maxKeyBytes, cure)
		}
		w.keys = append(w.keys, key)
	}
	if len(w.keys) == 0 {
		return w, fmt.Errorf("it has no entry %q, with which to sign a webhook's events; %s", v1alpha1.NotificationSigningKey, cure)
	}
	return w, nil
}

func (w webhook) encode(m Message) ([]byte, http.Header, error) {
	m.Time = m.Time.UTC()
	body, header, err := encodeJSON("application/cloudevents+json", cloudEvent{
		SpecVersion: "1.0", ID: m.ID, Source: eventSource, Type: eventTypePrefix + string(m.Event),
		Subject: path.Join(m.Subject.Kind, m.Subject.Namespace, m.Subject.Name),
		Time:    m.Time, DataContentType: "application/json", Data: m,
	})
	if err != nil {
		return nil, nil, err
	}
	// This is the time of the attempt, because receivers refuse an old one as a replay.
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	header.Set("Webhook-Id", m.ID)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", w.sign(fmt.Appendf(nil, "%s.%s.%s", m.ID, timestamp, body)))
	return body, header, nil
}

func (w webhook) sign(content []byte) string {
	var signatures []string
	for _, key := range w.keys {
		mac := hmac.New(sha256.New, key)
		mac.Write(content)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}

// explain finds nothing, because neither specification gives an error's body a form.
func (webhook) explain([]byte) (explanation, bool) { return explanation{}, false }
