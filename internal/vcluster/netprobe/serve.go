package netprobe

import (
	"context"
	"fmt"
	"io"
	"net"
)

// The caller checks the reply, because a service mesh accepts a connection to any port.
const question, answer = "ping", "pong"

// Serve runs a probe pod: it replies on each port until the context ends.
func Serve(ctx context.Context) error {
	failed := make(chan error, 4)
	packets, err := net.ListenPacket("udp", fmt.Sprint(":", DNSPort))
	if err != nil {
		return err
	}
	defer func() { _ = packets.Close() }()
	go func() { failed <- answerPackets(packets) }()
	for _, port := range []int{DNSPort, AllowedPort, DeniedPort} {
		listener, err := net.Listen("tcp", fmt.Sprint(":", port))
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		go func() { failed <- answerConnections(listener) }()
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

func answerPackets(conn net.PacketConn) error {
	packet := make([]byte, len(question)+1)
	for {
		n, caller, err := conn.ReadFrom(packet)
		if err != nil {
			return err
		}
		if string(packet[:n]) == question {
			_, _ = conn.WriteTo([]byte(answer), caller) // If this fails, the caller retries.
		}
	}
}

func answerConnections(listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		_, _ = io.WriteString(conn, answer) // If this fails, the caller retries.
		_ = conn.Close()
	}
}
