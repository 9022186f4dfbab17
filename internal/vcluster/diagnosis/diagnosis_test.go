package diagnosis

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "vcluster-shop", Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(noon)}
}

func warning(uid types.UID, reason, message string) corev1.Event {
	return corev1.Event{
		ObjectMeta: named("event"), InvolvedObject: corev1.ObjectReference{UID: uid, FieldPath: "spec.containers{main}"},
		Reason: reason, Message: message, LastTimestamp: metav1.NewTime(noon),
	}
}

var ready = corev1.PodStatus{PodIP: "10.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}

func unscheduled(message string) corev1.PodStatus {
	return corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: message}}}
}

func waiting(reason, message string) corev1.PodStatus {
	state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "main", Image: "example.com/main:1", State: state}}}
}

func restarted(times int32, state corev1.ContainerState) corev1.PodStatus {
	last := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}}
	return corev1.PodStatus{PodIP: "10.0.0.1", ContainerStatuses: []corev1.ContainerStatus{{Name: "main", RestartCount: times, State: state, LastTerminationState: last}}}
}

// healthy returns a vCluster that is one minute old. Its DNS runs on node a, and an add-on's pod on node b.
func healthy() Facts {
	synced := func(namespace, name, app, node string) corev1.Pod {
		pod := corev1.Pod{ObjectMeta: named(name + "-x-shop"), Spec: corev1.PodSpec{NodeName: node}, Status: ready}
		pod.Labels, pod.Annotations = map[string]string{v1alpha1.LabelInnerNamespace: namespace, v1alpha1.LabelDNS: app}, map[string]string{v1alpha1.AnnotationInnerName: name}
		return pod
	}
	data := corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}
	return Facts{
		Now:          noon.Add(time.Minute),
		ControlPlane: []corev1.Pod{{ObjectMeta: named("shop-0"), Spec: corev1.PodSpec{Volumes: []corev1.Volume{data}}, Status: ready}},
		Synced:       []corev1.Pod{synced("kube-system", "coredns", v1alpha1.VClusterDNSApp, "a"), synced("knative-serving", "activator", "", "b")},
		Classes:      []storagev1.StorageClass{{ObjectMeta: named("fast"), Provisioner: "disks.example.com"}},
	}
}

func TestDiagnose(t *testing.T) {
	const (
		controlPlane = "the control plane's pod vcluster-shop/shop-0"
		activator    = "the pod knative-serving/activator"
		unbound      = "the claim vcluster-shop/data is not bound, because "
		noRoom       = "0/3 nodes are available: 3 Insufficient memory. no new claims to deallocate, preemption: 0/3 nodes are available."
		notFound     = `Failed to pull image "example.com/main:1": failed to resolve reference "example.com/main:1": not found`
		quota        = `pods "shop-0" is forbidden: exceeded quota: small, requested: limits.memory=4Gi, used: limits.cpu=1,limits.memory=1Gi, limited: limits.memory=2Gi`
	)
	type change = func(*Facts)
	age := func(d time.Duration) change { return func(f *Facts) { f.Now = noon.Add(d) } }
	plane := func(s corev1.PodStatus) change { return func(f *Facts) { f.ControlPlane[0].Status = s } }
	addOn := func(s corev1.PodStatus) change { return func(f *Facts) { f.Synced[1].Status = s } }
	warned := func(uid types.UID, reason, message string) change {
		return func(f *Facts) { f.Warnings = append(f.Warnings, warning(uid, reason, message)) }
	}
	claim := func(class *string) change {
		return func(f *Facts) {
			f.ControlPlane[0].Status = unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.")
			f.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: named("data"), Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: class}}}
		}
	}
	withDefault := func(f *Facts) {
		f.Classes[0].Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	}
	awaitsConsumer := func(f *Facts) { f.Classes[0].VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer) }
	noPod := func(f *Facts) { f.ControlPlane = nil }
	firewall := func(f *Facts) { f.Network = netprobe.Report{{From: "a", To: "c", DNSOverTCP: true, Allowed: true}} }
	besideDNS := func(f *Facts) { f.Synced[1].Spec.NodeName = "a" }
	notSynced := func(name string) change {
		return func(f *Facts) {
			f.InnerPods = []corev1.Pod{{ObjectMeta: named(name)}}
			f.InnerPods[0].Namespace = "knative-serving"
			f.InnerWarnings = []corev1.Event{warning(types.UID(name), "SyncError",
				`Error syncing to host cluster: create object: pods "agent-x-shop" is forbidden: violates PodSecurity "baseline:latest": host namespaces`)}
		}
	}
	refusedInside := func(f *Facts) {
		d := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "traefik", Name: "traefik"}}
		d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: quota}}
		f.InnerDeployments = []appsv1.Deployment{d}
	}
	running, backingOff := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, waiting("CrashLoopBackOff", "").ContainerStatuses[0].State
	crashing := Cause{CrashLoop, "in " + activator + ", container main is in a crash loop (out of memory, exit code 137); see kubectl logs --previous -n vcluster-shop activator-x-shop on the hub"}
	missing := Cause{ImageMissing, "in " + activator + ", container main cannot pull image example.com/main:1: it does not exist; check its name and tag"}
	overQuota := "exceeded quota: small, requested: limits.memory=4Gi, limited: limits.memory=2Gi"

	for name, c := range map[string]struct {
		changes []change
		want    Cause
	}{
		"Healthy":                {},
		"NoDefaultClass":         {[]change{claim(nil)}, Cause{ClaimUnbound, unbound + "the hub has no default StorageClass; " + FixNoDefaultClass}},
		"DefaultJustSet":         {[]change{claim(nil), withDefault}, Cause{}},
		"NoSuchClass":            {[]change{claim(new("slow"))}, Cause{ClaimUnbound, unbound + "the hub has no StorageClass slow"}},
		"BeingProvisioned":       {[]change{claim(new("fast")), age(30 * time.Second)}, Cause{}},
		"NoProvisioner":          {[]change{claim(new("fast"))}, Cause{ClaimUnbound, unbound + "the provisioner disks.example.com of the StorageClass fast has not created a volume; check that it is installed and running"}},
		"ProvisionerFails":       {[]change{claim(new("fast")), warned("data", "ProvisioningFailed", "StatusCode: 403, RequestID: 12ab-34, denied")}, Cause{ClaimUnbound, unbound + "the provisioner disks.example.com fails: StatusCode: 403, denied"}},
		"ClaimAwaitsTheNode":     {[]change{claim(new("fast")), awaitsConsumer, plane(unscheduled(noRoom))}, Cause{Unschedulable, controlPlane + " cannot be scheduled: 0/3 nodes are available: 3 Insufficient memory"}},
		"FirstSeconds":           {[]change{claim(nil), addOn(unscheduled(noRoom)), age(10 * time.Second)}, Cause{}},
		"PullFails":              {[]change{addOn(waiting("ErrImagePull", notFound))}, missing},
		"PullBacksOff":           {[]change{addOn(waiting("ImagePullBackOff", "Back-off pulling image")), warned("activator-x-shop", "Failed", notFound)}, missing},
		"SlowPull":               {[]change{addOn(waiting("ContainerCreating", ""))}, Cause{}},
		"NoSandbox":              {[]change{plane(waiting("ContainerCreating", "")), warned("shop-0", "FailedCreatePodSandBox", `network for sandbox "`+strings.Repeat("a1", 32)+`": no addresses`)}, Cause{CannotStart, controlPlane + " cannot start: network for sandbox: no addresses"}},
		"MountedSince":           {[]change{plane(restarted(0, running)), warned("shop-0", "FailedMount", "timed out")}, Cause{}},
		"TwoRestarts":            {[]change{addOn(restarted(2, backingOff))}, Cause{}},
		"CrashLoop":              {[]change{addOn(restarted(3, backingOff))}, crashing},
		"BetweenTwoCrashes":      {[]change{addOn(restarted(4, running))}, crashing},
		"ControlPlaneFirst":      {[]change{addOn(unscheduled(noRoom)), plane(waiting("CreateContainerConfigError", `secret "x" not found`))}, Cause{CannotStart, "in " + controlPlane + `, container main cannot be created: secret "x" not found`}},
		"DNSBeforeItsCrashes":    {[]change{addOn(restarted(3, running)), firewall}, Cause{DNSBlocked, activator + " cannot resolve names: port 1053 (UDP), which a vCluster's DNS uses, is blocked between the nodes a and c; " + netprobe.FixDNS}},
		"DNSOnTheSameNode":       {[]change{addOn(restarted(3, running)), firewall, besideDNS}, crashing},
		"DNSBlockedButPodsReady": {[]change{firewall}, Cause{}},
		"PodNotCreatedYet":       {[]change{noPod}, Cause{}},
		"HubQuota":               {[]change{noPod, warned("shop", "FailedCreate", "create Pod shop-0 in StatefulSet shop failed error: "+quota)}, Cause{Refused, "the hub refuses the control plane's pod in vcluster-shop: " + overQuota}},
		"RefusalIsOver":          {[]change{warned("shop", "FailedCreate", quota)}, Cause{}},
		"RefusalIsOld":           {[]change{noPod, warned("shop", "FailedCreate", quota), age(time.Hour)}, Cause{}},
		"PodSecurity":            {[]change{notSynced("agent")}, Cause{Refused, `the hub refuses the pod knative-serving/agent: violates PodSecurity "baseline:latest": host namespaces`}},
		"SyncedSince":            {[]change{notSynced("activator")}, Cause{}},
		"InnerQuota":             {[]change{refusedInside}, Cause{Refused, "the vCluster refuses the pods of the Deployment traefik/traefik: " + overQuota}},
	} {
		f := healthy()
		for _, change := range c.changes {
			change(&f)
		}
		if diff := cmp.Diff(c.want, Diagnose(f)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", name, diff)
		}
	}
}
