package registration

import (
	"fmt"
	"regexp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A retryPolicy decides whether and for how long a join is retried after a problem.
type retryPolicy int

const (
	// waitForever retries without a limit.
	waitForever retryPolicy = iota
	// waitForEndpoint retries until dnsTimeout. A new endpoint may get its DNS name before or after it
	// starts to accept connections.
	waitForEndpoint
	// retryWithBackoff retries with a backoff, until the attempts are used up.
	retryWithBackoff
	// failAtOnce fails the join without a retry.
	failAtOnce
)

// A joinProblem is the stage at which a join stopped, and the reason.
type joinProblem struct {
	stage   v1alpha1.JoinStage
	retry   retryPolicy
	message string
	// fix is added to the message once the join has failed.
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

// stableMessage returns an error's text without the local port or the current time. Those differ on each
// poll, and would cause a status write each time. It edits the text because errors from the gateway have
// no structure.
func stableMessage(err error) string { return volatileText.ReplaceAllString(err.Error(), "") }
