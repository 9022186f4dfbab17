package diagnosis

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

const (
	// startTime is how long a new pod may normally stay unscheduled, or its claim unbound.
	startTime = 15 * time.Second
	// slowStartTime is the same limit for slower steps: provisioning and attaching a volume, and becoming ready.
	slowStartTime = 45 * time.Second

	maxMessageBytes = 500
)

// A Reason is a kind of cause.
type Reason string

// The reasons. Each is listed after the reasons that can cause it.
const (
	Refused       Reason = "Refused"
	ClaimUnbound  Reason = "ClaimUnbound"
	Unschedulable Reason = "Unschedulable"
	ImageMissing  Reason = "ImageMissing"
	CannotStart   Reason = "CannotStart"
	DNSBlocked    Reason = "DNSBlocked"
	CrashLoop     Reason = "CrashLoop"
)

// A Cause explains why a pod is not running. It is empty if no cause was found. The message has no age or
// number of attempts, so a status that contains it is written only when the cause changes.
type Cause struct {
	Reason  Reason
	Message string
}

// Facts are the objects that were read for one vCluster.
type Facts struct {
	Now time.Time
	// ControlPlane are the vCluster's own pods. Synced are the hub's copies of its DNS and add-on pods.
	ControlPlane, Synced []corev1.Pod
	// Claims and Warnings are from the vCluster's namespace on the hub.
	Claims   []corev1.PersistentVolumeClaim
	Warnings []corev1.Event
	Classes  []storagev1.StorageClass
	Network  netprobe.Report

	// The remaining fields are read from inside the vCluster, in the namespaces of the Synced pods.
	InnerPods        []corev1.Pod
	InnerDeployments []appsv1.Deployment
	InnerWarnings    []corev1.Event
}

// Diagnose returns only the first cause, because the others often follow from it. It
// checks the control plane first, since nothing else runs without it.
func Diagnose(f Facts) Cause {
	if len(f.ControlPlane) == 0 {
		return f.controlPlaneRefusal()
	}
	return cmp.Or(f.firstCause(f.ControlPlane), f.innerRefusal(), f.firstCause(f.Synced))
}

func (f Facts) firstCause(pods []corev1.Pod) Cause {
	for _, check := range []func(*corev1.Pod) Cause{f.unboundClaim, unschedulable, f.missingImage, f.cannotStart, f.blockedDNS, crashLoop} {
		for _, pod := range pods {
			if !f.isLate(pod) {
				continue
			}
			if cause := check(&pod); cause.Reason != "" {
				return cause
			}
		}
	}
	return Cause{}
}

// isLate reports whether a pod should be ready by now, and is not.
func (f Facts) isLate(pod corev1.Pod) bool {
	ended := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !ended && !isReady(pod) && f.Now.Sub(pod.CreationTimestamp.Time) >= startTime
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// volatileText matches the text that differs between two attempts with the same failure:
// sandbox and request IDs, quota usage, and the prefix of combined Events.
var volatileText = regexp.MustCompile(` ?"?\b[0-9a-f]{64}\b"?|(?i:,? ?request ?id: [-0-9a-f]+)|, used: \S+\w|\(combined from similar events\): `)

func newCause(reason Reason, format string, args ...any) Cause {
	message := strings.Join(strings.Fields(volatileText.ReplaceAllString(fmt.Sprintf(format, args...), "")), " ")
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + "..."
	}
	return Cause{reason, message}
}
