package worker

import (
	"syscall"
	"time"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// capMemory makes the kernel refuse a single huge allocation, which could be filled before enforceLimits next runs. The
// margin is for memory that is mapped but unused.
func capMemory() {
	const limit = MaxMemory * 3 / 2
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit}) // It fails if the limit is lower already.
}
