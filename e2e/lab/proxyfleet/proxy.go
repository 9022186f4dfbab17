package proxyfleet

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// A Proxy passes connections on to a server, or keeps them waiting.
type Proxy struct {
	address, server string
	present         atomic.Pointer[spell]
}

// A spell lasts until the proxy is next mended. Its connections end with it.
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

// URL stands for the server in a kubeconfig.
func (p *Proxy) URL() string { return "https://" + p.address }

// Hang makes the proxy accept connections and never answer. Those that are
// already open stay open, and fall silent too.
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
		// The server gives up on a silent client, and that would be an answer.
		if !s.hung.Load() {
			hangUp()
		}
	}()
	_, _ = io.Copy(valve{far, &s.hung}, near)
}

// A valve drops what is written while it is shut.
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
