package lab

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
)

// KillPod ends every process of one of the node's pods with SIGKILL.
func (l Lab) KillPod(uid types.UID) error {
	if !Inside() {
		return errors.New("a lab's process IDs are valid only inside it; use lab exec")
	}
	pids := processes(func(_, cgroups []byte) bool { return bytes.Contains(cgroups, []byte("/pod"+uid+"/")) })
	// The first process is the pod's sandbox.
	if len(pids) < 2 {
		return fmt.Errorf("the pod %s has no running container", uid)
	}
	var errs []error
	for _, pid := range pids {
		errs = append(errs, kill(pid))
	}
	return errors.Join(errs...)
}

// processes returns the running processes that match. Inside a lab, /proc lists only the lab's own.
func processes(wanted func(program, cgroups []byte) bool) (pids []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		command, _ := os.ReadFile(filepath.Join(dir, "cmdline")) // A process that has exited has no such entry.
		cgroups, _ := os.ReadFile(filepath.Join(dir, "cgroup"))
		program, _, _ := bytes.Cut(command, []byte{0})
		if pid, err := strconv.Atoi(filepath.Base(dir)); err == nil && len(command) > 0 && wanted(program, cgroups) {
			pids = append(pids, pid)
		}
	}
	return pids
}
