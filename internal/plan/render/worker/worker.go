// Package worker runs work that cannot be interrupted, such as evaluating CUE,
// in a second copy of this program, which ends itself at a limit.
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

// The limits on one request. Time is processor time, so that a busy machine
// does not turn good work into a refusal.
const (
	MaxTime   = 5 * time.Second
	MaxMemory = 512 << 20
)

// The errors of work that went past a limit.
var (
	ErrTime   = fmt.Errorf("takes longer than the limit of %s", MaxTime)
	ErrMemory = fmt.Errorf("needs more than the limit of %d MiB of memory", MaxMemory>>20)
)

// patience ends a worker that is stuck without using the processor.
const patience = 2 * time.Minute

var shared struct {
	sync.Mutex
	process *process
	// refused keeps a request from being tried twice. An entry costs seconds to
	// make and a few bytes to keep.
	refused map[[sha256.Size]byte]error
}

// Do returns the worker's answer to a request. One worker serves all callers in
// turn, so MaxMemory bounds them together. Once a request has gone past a limit,
// all with the same key are refused at once.
func Do(key, request []byte) ([]byte, error) {
	shared.Lock()
	defer shared.Unlock()
	sum := sha256.Sum256(key)
	if err := shared.refused[sum]; err != nil {
		return nil, err
	}
	answer, err := ask(request)
	if errors.Is(err, errLost) { // It may have been killed while idle.
		answer, err = ask(request)
	}
	if errors.Is(err, ErrTime) || errors.Is(err, ErrMemory) {
		if shared.refused == nil {
			shared.refused = map[[sha256.Size]byte]error{}
		}
		shared.refused[sum] = err
	}
	return answer, err
}

var errLost = errors.New("the process that evaluates definitions has stopped")

func ask(request []byte) (answer []byte, err error) {
	if shared.process == nil {
		if shared.process, err = start(); err != nil {
			return nil, fmt.Errorf("cannot start the process that evaluates definitions: %w", err)
		}
	}
	p := shared.process
	kill := func() { _ = p.cmd.Process.Kill() }
	deadline := time.AfterFunc(patience, kill)
	if err = p.requests.Encode(request); err == nil {
		err = p.answers.Decode(&answer)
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
	return nil, errors.Join(errLost, err)
}

type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	answers  *gob.Decoder
}

// start leaves the worker to end when its input does, which is when we do.
func start() (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), marker+"=1")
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
