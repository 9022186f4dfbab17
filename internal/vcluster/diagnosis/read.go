package diagnosis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

var warnings = metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning}

// A VCluster identifies the vCluster to diagnose.
type VCluster struct {
	// Namespace is the hub namespace in which it runs.
	Namespace string
	// Awaited are the namespaces inside the vCluster whose add-ons are not ready yet.
	// Tenants' pods block no step, so they are not read.
	Awaited []string
	// Inside is a client for the vCluster. It is nil until the vCluster has been joined.
	Inside kubernetes.Interface
}

// Read collects the facts. It reads Events, claims and StorageClasses only if a pod is late
// or missing. The system namespace is the one that the controller runs in.
func Read(ctx context.Context, hub kubernetes.Interface, system string, v VCluster, now time.Time) (Facts, error) {
	f, pods := Facts{Now: now}, hub.CoreV1().Pods(v.Namespace)
	namespaces := slices.Compact(slices.Sorted(slices.Values(append([]string{metav1.NamespaceSystem}, v.Awaited...))))
	controlPlane, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=vcluster,!" + v1alpha1.LabelInnerNamespace})
	if err != nil {
		return f, err
	}
	if f.ControlPlane = controlPlane.Items; len(v.Awaited) > 0 && slices.ContainsFunc(f.ControlPlane, isReady) {
		synced, err := pods.List(ctx, metav1.ListOptions{LabelSelector: fmt.Sprintf("%s in (%s)", v1alpha1.LabelInnerNamespace, strings.Join(namespaces, ","))})
		if err != nil {
			return f, err
		}
		f.Synced = slices.DeleteFunc(synced.Items, func(pod corev1.Pod) bool {
			return !slices.Contains(v.Awaited, pod.Labels[v1alpha1.LabelInnerNamespace]) && pod.Labels[v1alpha1.LabelDNS] != v1alpha1.VClusterDNSApp
		})
		if v.Inside != nil {
			f.readInside(ctx, v.Inside, slices.Compact(slices.Sorted(slices.Values(v.Awaited))))
		}
	}
	if len(f.ControlPlane) > 0 && !slices.ContainsFunc(slices.Concat(f.ControlPlane, f.Synced), f.isLate) {
		return f, nil
	}

	events, eventsErr := hub.CoreV1().Events(v.Namespace).List(ctx, warnings)
	claims, claimsErr := hub.CoreV1().PersistentVolumeClaims(v.Namespace).List(ctx, metav1.ListOptions{})
	classes, classesErr := hub.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err := errors.Join(eventsErr, claimsErr, classesErr); err != nil {
		return f, err
	}
	f.Warnings, f.Claims, f.Classes = events.Items, claims.Items, classes.Items
	// The other causes do not need the network report, so ignore an error. flotilla doctor reports when it is missing.
	if report, err := hub.CoreV1().ConfigMaps(system).Get(ctx, netprobe.ConfigMap, metav1.GetOptions{}); err == nil {
		f.Network = netprobe.ReportIn(report)
	}
	return f, nil
}

// insideTimeout leaves time to read the hub if the vCluster hangs.
const insideTimeout = 3 * time.Second

// readInside reads what it can from inside the vCluster, and ignores errors. The
// registration already reports an unreachable vCluster.
func (f *Facts) readInside(ctx context.Context, inside kubernetes.Interface, namespaces []string) {
	ctx, cancel := context.WithTimeout(ctx, insideTimeout)
	defer cancel()
	for _, namespace := range namespaces {
		if deployments, err := inside.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{}); err == nil {
			f.InnerDeployments = append(f.InnerDeployments, deployments.Items...)
		}
		pods, err := inside.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodPending)})
		if err != nil || !slices.ContainsFunc(pods.Items, f.isUnsynced) {
			continue
		}
		if events, err := inside.CoreV1().Events(namespace).List(ctx, warnings); err == nil {
			f.InnerPods, f.InnerWarnings = append(f.InnerPods, pods.Items...), append(f.InnerWarnings, events.Items...)
		}
	}
}
