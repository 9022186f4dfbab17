package lab

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Some of the daemons of a hub-only lab.
const (
	Controller = "flotilla-controller"
	VelaCore   = "vela-core"
	Gateway    = "cluster-gateway"
	// HubAPIServer is a daemon on a node too.
	HubAPIServer = "hub-apiserver"
)

// Daemons of a node that tests turn on and off.
const (
	Firewall          = "firewall"
	GatewayController = "traefik-gateway"
)

// PIDFile is where the lab records a daemon's process each time that it starts it.
func (l Lab) PIDFile(daemon string) string { return l.Path("pids", daemon) }

// DaemonPID returns the process of one of the lab's daemons, if it is running.
func (l Lab) DaemonPID(daemon string) (int, error) {
	if !Inside() {
		return 0, errors.New("a lab's process IDs are valid only inside it; use lab exec")
	}
	text, err := os.ReadFile(l.PIDFile(daemon))
	if err != nil {
		return 0, err
	}
	pid, err := strconv.Atoi(string(text))
	if err == nil {
		err = unix.Kill(pid, 0)
	}
	if err != nil {
		return 0, fmt.Errorf("%s is not running: %w", daemon, err)
	}
	return pid, nil
}

// KillDaemon ends one of the lab's daemons with SIGKILL, and returns its process
// once that has exited. The lab starts it again a second later.
func (l Lab) KillDaemon(daemon string) (int, error) {
	pid, err := l.DaemonPID(daemon)
	if err != nil {
		return 0, err
	}
	return pid, kill(pid)
}

func (l Lab) holdFile(daemon string) string { return l.Path("held." + daemon) }

// Held reports whether a daemon is to stay down.
func (l Lab) Held(daemon string) bool {
	_, err := os.Stat(l.holdFile(daemon))
	return err == nil
}

// Hold keeps the lab from starting a daemon, until Release.
func (l Lab) Hold(daemon string) error { return os.WriteFile(l.holdFile(daemon), nil, 0o600) }

// Release lets the lab start a daemon, which it does within a second.
func (l Lab) Release(daemon string) error { return os.RemoveAll(l.holdFile(daemon)) }

// StopDaemon holds a running daemon, asks it to end, and returns once it has.
func (l Lab) StopDaemon(daemon string) error {
	pid, err := l.DaemonPID(daemon)
	if err != nil {
		return err
	}
	if err := l.Hold(daemon); err != nil {
		return err
	}
	return end(pid, unix.SIGTERM)
}
