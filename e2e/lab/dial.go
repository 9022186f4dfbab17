package lab

import (
	"fmt"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Dial connects to an IP address and port in the lab's network, from inside or outside the lab.
func (l Lab) Dial(address string) (conn net.Conn, err error) {
	if Inside() {
		return net.Dial("tcp", address)
	}
	pid, err := l.runningPID()
	if err != nil {
		return nil, err
	}
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return nil, err
	}
	defer func() { _ = network.Close() }()
	done := make(chan struct{})
	go func() {
		defer close(done)
		// A socket stays in the network of the thread that made it. The thread is never unlocked, so Go discards it.
		runtime.LockOSThread()
		if err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = net.Dial("tcp", address)
		}
	}()
	<-done
	return conn, err
}
