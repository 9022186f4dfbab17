package proxyfleet

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

func TestAHungProxyDoesNotAnswerUntilItIsRestored(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	proxy, err := OpenProxy(t.Context(), server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{}
	call := func(patience time.Duration) error { return get(proxy, transport, patience) }

	if err := call(time.Minute); err != nil {
		t.Fatalf("before it hangs: %v", err)
	}
	proxy.Hang()
	// A call that times out closes its connection, so the second makes another.
	for _, connection := range []string{"an open", "a new"} {
		if err := call(200 * time.Millisecond); !os.IsTimeout(err) {
			t.Errorf("on %s connection: want a timeout, got %v", connection, err)
		}
	}
	proxy.Restore()
	if err := call(time.Minute); err != nil {
		t.Errorf("after it is restored: %v", err)
	}
}

func TestADisconnectedProxyFailsAtOnceUntilItIsRestored(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	proxy, err := OpenProxy(t.Context(), server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	proxy.Disconnect()
	if err := get(proxy, &http.Transport{}, time.Minute); err == nil || os.IsTimeout(err) {
		t.Errorf("want a closed connection, got %v", err)
	}
	proxy.Restore()
	if err := get(proxy, &http.Transport{}, time.Minute); err != nil {
		t.Errorf("after it is restored: %v", err)
	}
}

func get(proxy *Proxy, transport *http.Transport, patience time.Duration) error {
	response, err := (&http.Client{Transport: transport, Timeout: patience}).Get("http://" + proxy.address)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
