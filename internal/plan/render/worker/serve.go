package worker

import (
	"encoding/gob"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// workerVariable is the environment variable that makes the program run as the worker.
const workerVariable = "FLOTILLA_RENDER_WORKER"

const (
	// Go's runtime also exits with exitMemory when it runs out of memory or stack.
	exitMemory = 2
	exitTime   = 3
)

// ServeIfWorker returns at once, unless this process is the worker. The worker answers requests until its input ends,
// and then exits. handle must not panic.
func ServeIfWorker(handle func(request []byte) []byte) {
	if os.Getenv(workerVariable) == "" {
		return
	}
	// Idle processors would collect garbage, and that would count against MaxTime.
	runtime.GOMAXPROCS(2)
	debug.SetMemoryLimit(MaxMemory * 3 / 4)
	debug.SetMaxStack(MaxMemory / 4)
	capMemory()
	requests, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // Keep what libraries print out of the responses.
	for {
		var request []byte
		if requests.Decode(&request) != nil {
			os.Exit(0)
		}
		done := make(chan struct{})
		go enforceLimits(done)
		answer := handle(request)
		done <- struct{}{}
		if answers.Encode(answer) != nil {
			os.Exit(0)
		}
	}
}

// enforceLimits exits the process if the current request exceeds a limit before done receives a value.
func enforceLimits(done <-chan struct{}) {
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for began := processorTime(); ; {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > MaxMemory {
			os.Exit(exitMemory)
		}
		if processorTime()-began > MaxTime {
			os.Exit(exitTime)
		}
	}
}
