package cli

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"
)

func TestUIPrintsItsLinkBeforeTheHubAnswersAndStopsCleanly(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(hub.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	config := "---\n{current-context: hub, contexts: [{name: hub, context: {cluster: hub}}], clusters: [{name: hub, cluster: {server: '" + hub.URL + "'}}]}"
	if err := os.WriteFile(kubeconfig, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- execute(ctx, []string{"ui", "--kubeconfig", kubeconfig}, strings.NewReader(""), stdout, io.Discard)
		_ = stdout.Close()
	}()
	line, _ := bufio.NewReader(output).ReadString('\n')
	link, err := url.Parse(strings.TrimSpace(line))
	if err != nil || link.Hostname() != "127.0.0.1" || link.Query().Get("token") == "" {
		t.Fatalf("the first line is %q, want a link to 127.0.0.1 with a token", line)
	}
	response, err := http.Get(link.String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "Connecting to the hub") {
		t.Errorf("the first page is:\n%s", page)
	}

	stop()
	if got := <-status; got != 0 {
		t.Errorf("the exit status is %d, want 0", got)
	}
}

func TestUIRefusesAPortThatItCannotUse(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = busy.Close() })
	_, port, _ := net.SplitHostPort(busy.Addr().String())
	staticHub{}.runCases(t, map[string]staticCase{
		"InUse":      {reason: "The error says what to do.", line: "ui HUB --port " + port, want: result{1, "", "choose another --port"}},
		"OutOfRange": {reason: "It is a usage error.", line: "ui HUB --port 70000", want: result{2, "", "--port must be a number from 1 to 65535"}},
	})
}

func TestUIActsWithRenewedCredentials(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply(w, authenticationv1.SelfSubjectReview{Status: authenticationv1.SelfSubjectReviewStatus{UserInfo: authenticationv1.UserInfo{Username: r.Header.Get("Authorization")}}})
	}))
	defer hub.Close()
	config := &rest.Config{Host: hub.URL, BearerToken: "expired"}
	c, err := renewingClient(func() *rest.Config { return config })
	if err != nil {
		t.Fatal(err)
	}
	for _, token := range []string{"first", "second"} {
		config = &rest.Config{Host: hub.URL, BearerToken: token}
		var review authenticationv1.SelfSubjectReview
		if err := c.Create(t.Context(), &review); err != nil || review.Status.UserInfo.Username != "Bearer "+token {
			t.Errorf("got %q and %v, want the token %q", review.Status.UserInfo.Username, err, token)
		}
	}
}
