// Package forward leads ports of the loopback address to an Application's services,
// through the hub's API server and KubeVela's gateway.
package workloads

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
)

const (
	loopback = "127.0.0.1"
	// connectTimeout is how long a connection waits for a pod, as while one is replaced.
	connectTimeout = 30 * time.Second
	podInterval    = 500 * time.Millisecond
)

// A Port is a local one, with what it leads to.
type Port struct {
	Target
	listener net.Listener
}

// URL returns the local address.
func (p Port) URL() string { return p.Scheme + "://" + p.listener.Addr().String() }

// A Forwarder gives each local connection a tunnel of its own, to a pod that is ready
// at that moment. So nothing has to be mended when a pod or the network goes away.
type Forwarder struct {
	Cluster Cluster
	// Log is told of each connection that fails.
	Log *log.Logger
}

// Listen opens a port for each target, from first upwards. With 0, the system chooses free ones.
func Listen(targets []Target, first int) ([]Port, error) {
	var ports []Port
	for i, target := range targets {
		number := 0
		if first != 0 {
			number = first + i
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(number)))
		if err != nil {
			closeAll(ports)
			return nil, err
		}
		ports = append(ports, Port{target, listener})
	}
	return ports, nil
}

func closeAll(ports []Port) {
	for _, port := range ports {
		_ = port.listener.Close()
	}
}

// Check tries each way once, so that a missing right is told before any request meets it.
func (f Forwarder) Check(ctx context.Context, targets []Target) error {
	tried := map[ServicePort]bool{}
	for _, target := range targets {
		if tried[target.Via] {
			continue
		}
		tried[target.Via] = true
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		tunnel, err := f.Cluster.Tunnel(ctx, target.Via)
		cancel()
		switch {
		case errors.Is(err, ErrNoPod):
			f.Log.Printf("%v; a connection waits %s for one", err, connectTimeout)
		case err != nil:
			return err
		default:
			_ = tunnel.Close()
		}
	}
	return nil
}

// Serve forwards until the context ends, and then closes the ports and their connections.
func (f Forwarder) Serve(ctx context.Context, ports []Port) error {
	group, serving := errgroup.WithContext(ctx)
	context.AfterFunc(serving, func() { closeAll(ports) })
	for _, port := range ports {
		group.Go(func() error {
			if port.Host != "" {
				return f.serveHTTP(serving, port)
			}
			return f.serveTCP(serving, port)
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f Forwarder) serveTCP(ctx context.Context, port Port) error {
	for {
		local, err := port.listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer func() { _ = local.Close() }()
			tunnel, err := f.connect(ctx, port.Via)
			if err == nil {
				err = carry(ctx, local, tunnel)
			}
			f.tell(ctx, port, err)
		}()
	}
}

func (f Forwarder) tell(ctx context.Context, port Port, err error) {
	if err != nil && ctx.Err() == nil {
		f.Log.Printf("%s: %v", port.URL(), err)
	}
}

// connect waits for a ready pod.
func (f Forwarder) connect(ctx context.Context, to ServicePort) (Tunnel, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for {
		tunnel, err := f.Cluster.Tunnel(ctx, to)
		if !errors.Is(err, ErrNoPod) {
			return tunnel, err
		}
		select {
		case <-ctx.Done():
			return tunnel, err
		case <-time.After(podInterval):
		}
	}
}

// carry copies both ways until the pod has finished, and closes both ends. It stands in for
// client-go's PortForwarder, whose local port lasts only as long as one pod.
func carry(ctx context.Context, local net.Conn, tunnel Tunnel) error {
	hangUp := func() { _, _ = local.Close(), tunnel.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	headers := http.Header{}
	headers.Set(corev1.PortHeader, fmt.Sprint(tunnel.Port))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	complaints, err := tunnel.CreateStream(headers)
	if err != nil {
		return err
	}
	_ = complaints.Close() // Only our own direction.
	complaint := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(complaints)
		complaint <- text
	}()

	headers = headers.Clone()
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	data, err := tunnel.CreateStream(headers)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(data, local)
		_ = data.Close()
	}()
	if _, err := io.Copy(local, data); err != nil {
		return nil // The caller has left, which is no fault.
	}
	_ = local.Close()
	if text := <-complaint; len(text) > 0 {
		return errors.New(string(text))
	}
	return nil
}
