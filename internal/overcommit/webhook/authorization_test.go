package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

func TestOnlyAuthorizedCallersPass(t *testing.T) {
	var reviews atomic.Int32
	apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reviews.Add(1)
		var review struct{ Spec struct{ Token, User string } }
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Spec.Token == "outage" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"status": {"authenticated": %t, "user": {"username": %q}, "allowed": %t}}`,
			review.Spec.Token != "unknown", review.Spec.Token, review.Spec.User == "api-server")
	}))
	defer apiServer.Close()
	c, err := newClients(&rest.Config{Host: apiServer.URL})
	must(t, err)
	handler := requireAuthorization(c, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	call := func(token string) string {
		request, response := httptest.NewRequest(http.MethodPost, Path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		handler.ServeHTTP(response, request)
		return fmt.Sprint(response.Code, " ", response.Body)
	}
	for token, want := range map[string]string{
		"api-server": "200",
		"tenant":     "403 tenant may not create",
		"":           "403 system:anonymous may not create",
		"unknown":    "401",
		"outage":     "503",
	} {
		if got := call(token); !strings.HasPrefix(got, want) {
			t.Errorf("token %q: got %q, want %q", token, got, want)
		}
	}
	before := reviews.Load()
	if call("api-server"); reviews.Load() != before {
		t.Error("an allowed caller is reviewed again at once")
	}
}
