package health

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A State is the health of an object. A greater value is worse.
type State int

const (
	// Ready means that there is nothing more to wait for.
	Ready State = iota
	// Waiting means that the object is not ready, but may become ready by itself.
	Waiting
	// Failed means that the object cannot recover by itself.
	Failed
)

// String returns the state's name.
func (s State) String() string {
	return [...]string{"Ready", "Waiting", "Failed"}[s]
}

// A Result is the health of one object, with its cause.
type Result struct {
	State State
	// Message is empty when the object is ready. Otherwise it starts with the object and the cause.
	// It has no ages or restart counts, which would cause constant status updates.
	Message string
	// Running is true for a Job with running pods, which only needs more time.
	Running bool
}

const (
	maxMessageBytes = 450
	ellipsis        = "..."
)

func waiting(format string, args ...any) Result {
	return Result{State: Waiting, Message: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) Result {
	return Result{State: Failed, Message: fmt.Sprintf(format, args...)}
}

// worst returns the first of the results that have the worst state.
func worst(results ...Result) Result {
	var found Result
	for _, r := range results {
		if r.State > found.State {
			found = r
		}
	}
	return found
}

// about prefixes the message with the object's name, and shortens it to one line.
func (r Result) about(live *unstructured.Unstructured) Result {
	if r.State == Ready {
		return Result{}
	}
	name := path.Join(live.GetNamespace(), live.GetName())
	r.Message = fmt.Sprintf("%s %s: %s", live.GetKind(), name, strings.Join(strings.Fields(r.Message), " "))
	if len(r.Message) > maxMessageBytes {
		r.Message = strings.ToValidUTF8(r.Message[:maxMessageBytes-len(ellipsis)], "") + ellipsis
	}
	return r
}
