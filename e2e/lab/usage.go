package lab

import (
	"errors"
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a process has used since it started.
type Usage struct {
	CPU     time.Duration
	PeakMiB float64
}

// UsageOf returns the usage of a process.
func UsageOf(pid int) (Usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return Usage{CPU: time.Duration(stat.CPUTime() * float64(time.Second)), PeakMiB: float64(status.VmHWM) / (1 << 20)}, errors.Join(statErr, statusErr)
}
