// Package forwardtest has test doubles for servers that forward connections: a kubelet and an HTTP proxy. They connect
// only to the test's own servers.
package forwardtest

import (
	"io"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy"
	"k8s.io/client-go/tools/portforward"
)

// A Pod maps each of its open ports to the address of a server of the test's.
type Pod map[string]string

// ServeHTTP answers a request for the pod's portforward over SPDY, with one connection.
func (p Pod) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	streams := make(chan httpstream.Stream, 2)
	tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			streams <- stream
		}()
		return nil
	})
	if tunnel == nil {
		return
	}
	defer func() { _ = tunnel.Close() }()
	byType := map[string]httpstream.Stream{}
	for len(byType) < 2 {
		select {
		case stream := <-streams:
			byType[stream.Headers().Get(corev1.StreamType)] = stream
		case <-tunnel.CloseChan():
			return
		}
	}
	data, complaints := byType[corev1.StreamTypeData], byType[corev1.StreamTypeError]
	if complaint := p.carry(data); complaint != "" {
		_, _ = io.WriteString(complaints, complaint)
	}
	_, _ = data.Close(), complaints.Close()
	<-tunnel.CloseChan()
}

func (p Pod) carry(data httpstream.Stream) (complaint string) {
	port := data.Headers().Get(corev1.PortHeader)
	if p[port] == "" {
		go func() { _, _ = io.Copy(io.Discard, data) }()
		return "nothing listens on port " + port
	}
	server, err := net.Dial("tcp", p[port])
	if err != nil {
		return err.Error()
	}
	defer func() { _ = server.Close() }()
	go func() {
		_, _ = io.Copy(server, data)
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(data, server)
	return ""
}
