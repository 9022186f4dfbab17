package proxyfleet

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// A Proxy forwards connections to a server, or makes them hang.
type Proxy struct {
	address, server string
	present         atomic.Pointer[spell]
}

// A spell is the time until the proxy is next restored. The connections that were opened in it are closed when it
// ends.
type spell struct {
	context.Context
	end  context.CancelFunc
	hung atomic.Bool
}

func newSpell() *spell {
	s := &spell{}
	s.Context, s.end = context.WithCancel(context.Background())
	return s
}

// OpenProxy listens on another port of a server's address, until the context ends.
func OpenProxy(ctx context.Context, server string) (*Proxy, error) {
	host, _, err := net.SplitHostPort(server)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	p := &Proxy{address: listener.Addr().String(), server: server}
	p.present.Store(newSpell())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		defer func() { p.present.Load().end() }()
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(p.present.Load(), near)
		}
	}()
	return p, nil
}

// URL returns the address to use for the server in a kubeconfig.
func (p *Proxy) URL() string { return "https://" + p.address }

// Hang makes the proxy accept connections and never answer. Connections that are already open stay open, and hang too.
func (p *Proxy) Hang() { p.present.Load().hung.Store(true) }

// Mend closes the connections that are open, and lets new ones through.
func (p *Proxy) Mend() { p.present.Swap(newSpell()).end() }

func (p *Proxy) serve(s *spell, near net.Conn) {
	ctx, hangUp := context.WithCancel(s)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = near.Close() })
	far, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	go func() {
		_, _ = io.Copy(valve{near, &s.hung}, far)
		// The server eventually closes an idle connection, and the client must not see that while the proxy hangs.
		if !s.hung.Load() {
			hangUp()
		}
	}()
	_, _ = io.Copy(valve{far, &s.hung}, near)
}

// A valve is a writer that discards data while the proxy hangs.
type valve struct {
	to   io.Writer
	shut *atomic.Bool
}

func (v valve) Write(data []byte) (int, error) {
	if v.shut.Load() {
		return len(data), nil
	}
	return v.to.Write(data)
}
