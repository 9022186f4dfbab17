package registration

import (
	"fmt"
	"regexp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A retryPolicy says what to do about an problem.
type retryPolicy int

const (
	// waitForever is waited out for as long as it takes.
	waitForever retryPolicy = iota
	// waitForEndpoint is waited out for dnsTimeout. A new endpoint gets its name and
	// starts to accept connections in either order.
	waitForEndpoint
	// retryWithBackoff is retried with backoff, attempts times.
	retryWithBackoff
	// failAtOnce fails the join at once.
	failAtOnce
)

// An joinProblem is where and why a join stopped.
type joinProblem struct {
	stage   v1alpha1.JoinStage
	retry   retryPolicy
	message string
	// fix is told once the join has given up.
	fix string
}

func problemAt(stage v1alpha1.JoinStage, retry retryPolicy, format string, args ...any) *joinProblem {
	return &joinProblem{stage: stage, retry: retry, message: fmt.Sprintf(format, args...)}
}

func (problem *joinProblem) withFix(fix string) *joinProblem {
	problem.fix = fix
	return problem
}

const (
	fixAddress = "check the address, or raise dnsTimeout"
	fixServer  = "check the API server, or raise attempts"
	fixProxy   = "have the load balancer or ingress pass TLS through, or raise dnsTimeout"
)

var volatileText = regexp.MustCompile(`\S+:\d+->|current time \S+ is `)

// stableMessage words an error without the caller's port or the time, which differ at
// each poll and would have status written as often. Errors that come through
// the gateway are only text.
func stableMessage(err error) string { return volatileText.ReplaceAllString(err.Error(), "") }
