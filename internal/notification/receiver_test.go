package notification

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// secretPath is the part of an address that no error may have.
const secretPath = "/services/t0ps3cret?sig=t0ps3cret"

var (
	currentKey = keyOf("c", 32)
	allTypes   = []v1alpha1.NotificationTargetType{v1alpha1.TargetSlack, v1alpha1.TargetTeams, v1alpha1.TargetWebhook}
	chatTypes  = allTypes[:2]
)

func keyOf(letter string, size int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, size)))
}

func rolledBack() Message {
	return Message{
		ID: NewID("uid", "shop-v4", "RolledBack"), Event: v1alpha1.EventRolledBack,
		Time:     time.Date(2030, 3, 7, 16, 4, 10, 0, time.FixedZone("CET", 3600)),
		Subject:  Subject{Kind: "Application", Namespace: "default", Name: "shop", Revision: "shop-v4"},
		Summary:  "default/shop was rolled back to shop-v3",
		Cause:    "the check errors failed on prod-1\npanic: cannot reach db.example.com",
		Command:  "flotilla status shop -n default",
		Clusters: []string{"prod-1", "prod-2"},
	}
}

func secretOf(entries map[string]string) map[string][]byte {
	data := map[string][]byte{}
	for name, value := range entries {
		data[name] = []byte(value)
	}
	return data
}

func mustTarget(t *testing.T, kind v1alpha1.NotificationTargetType, entries map[string]string) *Target {
	t.Helper()
	target, err := NewTarget(kind, secretOf(entries))
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// targetFor returns a target that sends to a handler on loopback.
func targetFor(t *testing.T, kind v1alpha1.NotificationTargetType, handler http.HandlerFunc) *Target {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return mustTarget(t, kind, map[string]string{"address": server.URL + secretPath, "key": currentKey})
}

type received struct {
	header http.Header
	body   []byte
}

// deliver sends a message, and returns what the receiver got. Like a file, each entry of the Secret ends in a line break.
func deliver(t *testing.T, kind v1alpha1.NotificationTargetType, keys string, m Message) received {
	t.Helper()
	requests := make(chan received, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method != http.MethodPost || r.RequestURI != secretPath {
			t.Errorf("got %s %s, %v; want POST %s", r.Method, r.RequestURI, err, secretPath)
		}
		requests <- received{r.Header, body}
		w.WriteHeader(http.StatusAccepted)
	}))
	defer server.Close()
	target := mustTarget(t, kind, map[string]string{"address": server.URL + secretPath + "\r\n", "key": keys + "\n"})
	if result := target.Send(t.Context(), m); result != (Result{Outcome: Delivered}) {
		t.Fatalf("got %+v, want it delivered", result)
	}
	return <-requests
}
