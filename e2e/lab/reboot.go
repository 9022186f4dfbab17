package lab

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// Halted reports whether the lab's daemons are to stay down.
func (l Lab) Halted() bool {
	_, err := os.Stat(l.Path("halted"))
	return err == nil
}

// Reboot ends every daemon and container of the node with SIGKILL, flushes the rules for Service addresses, and only
// then lets the daemons start again. It returns how many processes it ended.
func (l Lab) Reboot() (ended int, err error) {
	if !Inside() {
		return 0, errors.New("a lab's process IDs are valid only inside it; use lab exec")
	}
	if err := os.WriteFile(l.Path("halted"), nil, 0o600); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.Remove(l.Path("halted"))) }()
	// A process may start another before it ends.
	for pids := l.nodeProcesses(); len(pids) > 0; pids = l.nodeProcesses() {
		for _, pid := range pids {
			if err := kill(pid); err != nil {
				return ended, err
			}
			ended++
		}
	}
	return ended, exec.Command("iptables", "--table=nat", "--flush").Run()
}

// nodeProcesses returns the daemons, and then the containers and their shims.
func (l Lab) nodeProcesses() (pids []int) {
	daemons, _ := filepath.Glob(l.PIDFile("*"))
	for _, file := range daemons {
		if pid, err := l.DaemonPID(filepath.Base(file)); err == nil {
			pids = append(pids, pid)
		}
	}
	return append(pids, processes(func(program, cgroups []byte) bool {
		return bytes.Contains(cgroups, []byte(":/kubepods/")) || bytes.HasSuffix(program, []byte("containerd-shim-runc-v2"))
	})...)
}
