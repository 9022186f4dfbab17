// Package worker runs work that cannot be interrupted, such as evaluating CUE, in a second copy of this program. That
// process exits when it exceeds a limit on time or memory. The package starts that one process, and touches nothing
// else.
package worker

import (
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// The limits on one request. MaxTime is processor time, so that a busy machine does not cause valid work to be refused.
const (
	MaxTime   = 5 * time.Second
	MaxMemory = 512 << 20
)

// The errors for work that exceeded a limit.
var (
	ErrTime   = fmt.Errorf("takes longer than the limit of %s", MaxTime)
	ErrMemory = fmt.Errorf("needs more than the limit of %d MiB of memory", MaxMemory>>20)
)

// stuckTimeout is when a worker is killed that is stuck without using the processor.
const stuckTimeout = 2 * time.Minute

var shared struct {
	sync.Mutex
	process *process
	// refused has the requests that exceeded a limit, so that none is tried twice. It is never pruned: an entry takes
	// seconds to make, and only a few bytes to keep.
	refused map[[sha256.Size]byte]error
}

// Do sends a request to the worker and returns its response. One worker serves all callers in turn, so MaxMemory limits
// them all together. After a request has exceeded a limit, every request with the same key is refused at once.
func Do(key, request []byte) ([]byte, error) {
	shared.Lock()
	defer shared.Unlock()
	sum := sha256.Sum256(key)
	if err := shared.refused[sum]; err != nil {
		return nil, err
	}
	answer, err := send(request)
	if errors.Is(err, errStopped) { // The worker may have been killed while it was idle.
		answer, err = send(request)
	}
	if errors.Is(err, ErrTime) || errors.Is(err, ErrMemory) {
		if shared.refused == nil {
			shared.refused = map[[sha256.Size]byte]error{}
		}
		shared.refused[sum] = err
	}
	return answer, err
}

var errStopped = errors.New("the process that evaluates definitions has stopped")

func send(request []byte) (answer []byte, err error) {
	if shared.process == nil {
		if shared.process, err = start(); err != nil {
			return nil, fmt.Errorf("cannot start the process that evaluates definitions: %w", err)
		}
	}
	p := shared.process
	kill := func() { _ = p.cmd.Process.Kill() }
	deadline := time.AfterFunc(stuckTimeout, kill)
	if err = p.requests.Encode(request); err == nil {
		err = p.responses.Decode(&answer)
	}
	inTime := deadline.Stop()
	if err == nil {
		return answer, nil
	}
	shared.process = nil
	if !errors.Is(err, io.EOF) {
		kill()
	}
	err = p.cmd.Wait()
	switch status := p.cmd.ProcessState.ExitCode(); {
	case status == exitTime || !inTime:
		return nil, ErrTime
	case status == exitMemory:
		return nil, ErrMemory
	}
	return nil, errors.Join(errStopped, err)
}

type process struct {
	cmd       *exec.Cmd
	requests  *gob.Encoder
	responses *gob.Decoder
}

// start starts the worker. The worker exits when its input is closed, which happens when this process exits.
func start() (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), workerVariable+"=1")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{cmd, gob.NewEncoder(in), gob.NewDecoder(out)}, nil
}
