package proxyfleet

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// A Proxy forwards connections to a server, or makes them hang or fail.
type Proxy struct {
	address string
	dial    func() (net.Conn, error)
	current atomic.Pointer[session]
}

// A session is the time until the proxy is next restored. The connections that were opened in it are closed when it
// ends.
type session struct {
	context.Context
	end  context.CancelFunc
	hung atomic.Bool
}

func newSession() *session {
	s := &session{}
	s.Context, s.end = context.WithCancel(context.Background())
	return s
}

// OpenProxy listens on another port of a server's address, until the context ends.
func OpenProxy(ctx context.Context, server string) (*Proxy, error) {
	host, _, err := net.SplitHostPort(server)
	if err != nil {
		return nil, err
	}
	return OpenProxyWith(ctx, host, func() (net.Conn, error) { return net.Dial("tcp", server) })
}

// OpenProxyWith listens on a free port of a host until the context ends, and reaches its server with dial.
func OpenProxyWith(ctx context.Context, host string, dial func() (net.Conn, error)) (*Proxy, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	p := &Proxy{address: listener.Addr().String(), dial: dial}
	p.current.Store(newSession())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		defer func() { p.current.Load().end() }()
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(p.current.Load(), near)
		}
	}()
	return p, nil
}

// URL returns the address to use for the server in a kubeconfig.
func (p *Proxy) URL() string { return "https://" + p.address }

// Hang makes the proxy accept connections and never answer. Connections that are already open stay open, and hang too.
func (p *Proxy) Hang() { p.current.Load().hung.Store(true) }

// Disconnect closes the connections that are open, and each new one at once.
func (p *Proxy) Disconnect() { p.current.Load().end() }

// Restore closes the connections that are open, and lets new ones through.
func (p *Proxy) Restore() { p.current.Swap(newSession()).end() }

func (p *Proxy) serve(s *session, near net.Conn) {
	ctx, hangUp := context.WithCancel(s)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = near.Close() })
	if ctx.Err() != nil {
		return
	}
	far, err := p.dial()
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	go func() {
		_, _ = io.Copy(gatedWriter{near, &s.hung}, far)
		// The server eventually closes an idle connection, and the client must not see that while the proxy hangs.
		if !s.hung.Load() {
			hangUp()
		}
	}()
	_, _ = io.Copy(gatedWriter{far, &s.hung}, near)
}

// A gatedWriter is a writer that discards data while the proxy hangs.
type gatedWriter struct {
	to   io.Writer
	shut *atomic.Bool
}

func (v gatedWriter) Write(data []byte) (int, error) {
	if v.shut.Load() {
		return len(data), nil
	}
	return v.to.Write(data)
}
