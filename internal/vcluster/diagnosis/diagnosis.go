// Package diagnosis says what stops a vCluster's control plane, or its add-ons' pods, from
// running. Read gathers the facts, and Diagnose, which is pure, names the first cause.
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
	// startTime is how long a new pod may go unscheduled, or its claim unbound, as a matter of course.
	startTime = 15 * time.Second
	// slowStartTime is for what takes longer: making and attaching a volume, or becoming ready.
	slowStartTime = 45 * time.Second

	maxMessageBytes = 500
)

// A Reason is a kind of cause.
type Reason string

// The reasons, each after those that can lead to it.
const (
	Refused       Reason = "Refused"
	ClaimUnbound  Reason = "ClaimUnbound"
	Unschedulable Reason = "Unschedulable"
	ImageMissing  Reason = "ImageMissing"
	CannotStart   Reason = "CannotStart"
	DNSBlocked    Reason = "DNSBlocked"
	CrashLoop     Reason = "CrashLoop"
)

// A Cause is empty if none was found. Its message has no age or count of attempts,
// so a status that holds it is written only when the cause changes.
type Cause struct {
	Reason  Reason
	Message string
}

// Facts are what was seen of one vCluster.
type Facts struct {
	Now time.Time
	// ControlPlane are its own pods, and Synced the hub's copies of those of its DNS and its add-ons.
	ControlPlane, Synced []corev1.Pod
	// Claims and Warnings are those of its namespace on the hub.
	Claims   []corev1.PersistentVolumeClaim
	Warnings []corev1.Event
	Classes  []storagev1.StorageClass
	Network  netprobe.Report

	// The rest is from inside the vCluster, in the namespaces of Synced.
	InnerPods        []corev1.Pod
	InnerDeployments []appsv1.Deployment
	InnerWarnings    []corev1.Event
}

// Diagnose names one cause, since the others often follow from it. Nothing else runs without the control plane, so that comes first.
func Diagnose(f Facts) Cause {
	if len(f.ControlPlane) == 0 {
		return f.controlPlaneRefusal()
	}
	return cmp.Or(f.firstOf(f.ControlPlane), f.innerRefusal(), f.firstOf(f.Synced))
}

func (f Facts) firstOf(pods []corev1.Pod) Cause {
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

// changing matches what differs between two attempts that fail alike: the IDs of sandboxes and
// requests, a quota's use, and the mark of Events that were merged.
var changing = regexp.MustCompile(` ?"?\b[0-9a-f]{64}\b"?|(?i:,? ?request ?id: [-0-9a-f]+)|, used: \S+\w|\(combined from similar events\): `)

func because(reason Reason, format string, args ...any) Cause {
	message := strings.Join(strings.Fields(changing.ReplaceAllString(fmt.Sprintf(format, args...), "")), " ")
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + "..."
	}
	return Cause{reason, message}
}
