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
	// connectTimeout is how long a connection waits for a ready pod, for example while one is being replaced.
	connectTimeout = 30 * time.Second
	podInterval    = 500 * time.Millisecond
)

// A Port is an open local port, and the target that it is forwarded to.
type Port struct {
	Target
	listener net.Listener
}

// URL returns the local address.
func (p Port) URL() string { return p.Scheme + "://" + p.listener.Addr().String() }

// A Forwarder opens a new tunnel for each local connection, to a pod that is ready at that moment. So it needs no
// recovery after a pod is replaced or the network fails.
type Forwarder struct {
	Cluster Cluster
	// Log gets a message for each connection that fails.
	Log *log.Logger
}

// Listen opens a port for each target, numbered upwards from first. If first is 0, the system chooses free ports.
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

// Check connects to each target once, so that a missing right is reported before the first request.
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
				err = copyStreams(ctx, local, tunnel)
			}
			f.logError(ctx, port, err)
		}()
	}
}

func (f Forwarder) logError(ctx context.Context, port Port, err error) {
	if err != nil && ctx.Err() == nil {
		f.Log.Printf("%s: %v", port.URL(), err)
	}
}

// connect opens a tunnel, and waits for a ready pod if there is none.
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

// copyStreams copies data in both directions until the pod has finished, and then closes both ends. client-go's
// PortForwarder does not fit here, because its local port lasts only as long as one pod.
func copyStreams(ctx context.Context, local net.Conn, tunnel Tunnel) error {
	closeBoth := func() { _, _ = local.Close(), tunnel.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()

	headers := http.Header{}
	headers.Set(corev1.PortHeader, fmt.Sprint(tunnel.Port))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	errorStream, err := tunnel.CreateStream(headers)
	if err != nil {
		return err
	}
	_ = errorStream.Close() // This closes only the direction in which we write.
	errorText := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(errorStream)
		errorText <- text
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
		return nil // The local client has disconnected, which is not an error.
	}
	_ = local.Close()
	if text := <-errorText; len(text) > 0 {
		return errors.New(string(text))
	}
	return nil
}
