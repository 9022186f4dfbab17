package view

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A ProblemReason is the kind of a Problem.
type ProblemReason string

// The reasons of a Problem.
const (
	ProblemForbidden    ProblemReason = "Forbidden"
	ProblemNotInstalled ProblemReason = "NotInstalled"
	ProblemNotFound     ProblemReason = "NotFound"
	ProblemTimedOut     ProblemReason = "TimedOut"
	ProblemUnavailable  ProblemReason = "Unavailable"
)

// A Problem is why a part of a page cannot be shown.
type Problem struct {
	Reason ProblemReason
	// Message has the cause, and what to do about it.
	Message string
	// Right is the right that the caller is missing. It is set only if the reason is ProblemForbidden.
	Right string
}

func (p *Problem) Error() string { return p.Message }

// Right describes verbs on a resource, in a namespace or, if that is empty, in the whole cluster.
func Right(verbs string, resource schema.GroupResource, namespace string) string {
	if namespace == "" {
		return fmt.Sprintf("%s on %s, cluster-wide", verbs, resource)
	}
	return fmt.Sprintf("%s on %s in namespace %q", verbs, resource, namespace)
}

// Forbidden returns the problem of a missing right. missing is a sentence that says what cannot be shown.
func Forbidden(missing, right string) *Problem {
	return &Problem{Reason: ProblemForbidden, Right: right, Message: fmt.Sprintf("%s Ask for %s.", missing, right)}
}

// NeedsRight returns a Problem in place of an error that is the API server's refusal. It returns any other error unchanged.
func NeedsRight(err error, missing, right string) error {
	if apierrors.IsForbidden(err) {
		return Forbidden(missing, right)
	}
	return err
}

// ProblemOf returns the Problem in an error, or else one with the error's text. It returns nil for nil.
func ProblemOf(err error) *Problem {
	if problem, is := errors.AsType[*Problem](err); is || err == nil {
		return problem
	}
	return &Problem{Reason: ProblemUnavailable, Message: strings.TrimSpace(err.Error())}
}
