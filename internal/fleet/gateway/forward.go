package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

// DialPortForward connects to the URL of a pod's portforward subresource, as kubectl does: it tries WebSocket
// first, and then SPDY. The connection outlives the context.
func DialPortForward(ctx context.Context, config *rest.Config, address *url.URL) (httpstream.Connection, error) {
	webSocket, errWebSocket := portforward.NewSPDYOverWebsocketDialer(address, config)
	transport, upgrader, errSPDY := spdy.RoundTripperFor(config)
	if err := errors.Join(errWebSocket, errSPDY); err != nil {
		return nil, err
	}
	dialer := portforward.NewFallbackDialer(webSocket, spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, address),
		func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) })

	// client-go's dialers take no context.
	type result struct {
		connection httpstream.Connection
		err        error
	}
	dialled := make(chan result)
	go func() {
		connection, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
		select {
		case dialled <- result{connection, err}:
		case <-ctx.Done():
			if err == nil {
				_ = connection.Close()
			}
		}
	}()
	select {
	case r := <-dialled:
		return r.connection, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
