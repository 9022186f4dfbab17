package health

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	reasonFailedCreate = "FailedCreate"

	// quotaSettleTime gives a rolling update time to start deleting old pods, and the quota time to count that.
	quotaSettleTime = 10 * time.Second
)

// A refusal is the API server's error when a controller could not create a pod.
type refusal struct {
	message string
	since   time.Time
}

// A refusalCause is the parsed message of a refusal.
type refusalCause struct {
	// text is the message without the pod's name, which differs on each attempt.
	text  string
	final bool
	// quota names the ResourceQuota that the request exceeded, if that is the cause.
	quota     string
	requested corev1.ResourceList
}

var (
	refusalPreamble = regexp.MustCompile(`^(?s:.*?)(?:pods|Pod) "[^"]*" is (?:forbidden|invalid): |^(?:\(combined from similar events\): )?Error creating: `)
	refusalFinal    = regexp.MustCompile(`is forbidden|is invalid|denied the request`)
	// These errors are about something that may be applied or started a moment later.
	refusalTemporary = regexp.MustCompile(`(?i)(serviceaccount|RuntimeClass) "[^"]*" not found|no PriorityClass with name|status unknown for quota|failed calling webhook|not yet ready to handle request`)
	quotaExceeded    = regexp.MustCompile(`exceeded quota: ([^,]+), requested: (\S+), used: `)
)

// parseRefusal parses the message of a refusal. Conditions and Events have it only as text.
func parseRefusal(message string) refusalCause {
	cause := refusalCause{
		text:  refusalPreamble.ReplaceAllString(message, ""),
		final: refusalFinal.MatchString(message) && !refusalTemporary.MatchString(message),
	}
	if match := quotaExceeded.FindStringSubmatch(message); match != nil {
		cause.quota, cause.requested = match[1], corev1.ResourceList{}
		for request := range strings.SplitSeq(match[2], ",") {
			name, amount, _ := strings.Cut(request, "=")
			if quantity, err := resource.ParseQuantity(amount); err == nil {
				cause.requested[corev1.ResourceName(name)] = quantity
			}
		}
	}
	return cause
}

// refusalResult decides whether a refusal is temporary. The pods are all of the workload's pods, of every template.
func (c checker) refusalResult(ctx context.Context, namespace string, refused *refusal, pods []corev1.Pod) Result {
	if refused == nil {
		return Result{}
	}
	cause := parseRefusal(refused.message)
	if cause.quota != "" {
		terminating := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		cause.final = !terminating && c.now.Sub(refused.since) >= quotaSettleTime && !c.quotaHasRoom(ctx, namespace, cause)
	}
	if cause.final {
		return failed("its pods are refused: %s", cause.text)
	}
	return waiting("its pods cannot be created yet: %s", cause.text)
}

// quotaHasRoom checks the current quota, because a controller that is backing off still reports its old refusal.
func (c checker) quotaHasRoom(ctx context.Context, namespace string, cause refusalCause) bool {
	quota, err := c.cluster().CoreV1().ResourceQuotas(namespace).Get(ctx, cause.quota, metav1.GetOptions{})
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	for name, needed := range cause.requested {
		needed.Add(quota.Status.Used[name])
		if hard, limited := quota.Spec.Hard[name]; limited && needed.Cmp(hard) > 0 {
			return false
		}
	}
	return true
}

// refusalInEvents finds a refusal for the kinds that have no condition for one. An Event remains after its cause
// is fixed, so it counts only if the spec has not changed and no pod has been created since.
func (c checker) refusalInEvents(ctx context.Context, owner metav1.Object, pods []corev1.Pod) *refusal {
	events := c.listEvents(ctx, owner, reasonFailedCreate)
	if len(events) == 0 {
		return nil
	}
	last, changed := events[len(events)-1], specChangedAt(owner)
	madeSince := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !pod.CreationTimestamp.Before(&last.LastTimestamp) })
	if madeSince || changed.IsZero() || last.LastTimestamp.Time.Before(changed) {
		return nil
	}
	return &refusal{message: last.Message, since: changed}
}

// specChangedAt returns when the object's spec last changed, or the zero time if that is unknown.
func specChangedAt(object metav1.Object) time.Time {
	if object.GetGeneration() <= 1 {
		return object.GetCreationTimestamp().Time
	}
	var last time.Time
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource != "status" && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
