package hub

import (
	"context"
	"errors"
	"log"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// The lab's clusters have no workload controllers. This file simulates them.

const (
	jobFailure = "Job has reached the specified backoff limit"
	// labelFinalize marks the namespaces whose deletion these controllers complete.
	labelFinalize = "finalize"
)

// controlledClusters returns a client for each member and for the hub, and starts their
// controllers. Those outlive each test, whose Application is still being deleted when it ends.
var controlledClusters = sync.OnceValues(func() (map[string]client.Client, error) {
	u, err := user.New()
	if err != nil {
		return nil, err
	}
	configs := map[string]*rest.Config{fleet.Hub: u.Config}
	for _, member := range members {
		kubeconfig, err := u.Kubeconfig(member)
		if err != nil {
			return nil, err
		}
		if configs[member], err = clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig(); err != nil {
			return nil, err
		}
		configs[member].QPS = -1
	}
	clients := map[string]client.Client{}
	for cluster, config := range configs {
		if clients[cluster], err = startControllers(context.Background(), cluster, config); err != nil {
			return nil, err
		}
	}
	return clients, nil
})

// controllers simulates the controllers of one cluster. They ignore a workload whose image is not a behaviour.
type controllers struct {
	client.Client
	cluster string
}

func startControllers(ctx context.Context, cluster string, config *rest.Config) (client.Client, error) {
	direct, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return nil, err
	}
	// Each sync tries again whatever has failed.
	informers, err := cache.New(config, cache.Options{Scheme: scheme.New(), SyncPeriod: new(10 * time.Second)})
	if err != nil {
		return nil, err
	}
	c := controllers{direct, cluster}
	err = errors.Join(
		control(ctx, informers, &appsv1.Deployment{}, c.runDeployment),
		control(ctx, informers, &batchv1.Job{}, c.runJob),
		control(ctx, informers, &corev1.PersistentVolumeClaim{}, c.unprotect("kubernetes.io/pvc-protection")),
		control(ctx, informers, &corev1.PersistentVolume{}, c.unprotect("kubernetes.io/pv-protection")),
		control(ctx, informers, &corev1.Namespace{}, c.finalizeNamespace),
	)
	go func() { log.Printf("the controllers of %s have stopped: %v", cluster, informers.Start(ctx)) }()
	return direct, err
}

func control(ctx context.Context, informers cache.Cache, example client.Object, reconcile func(context.Context, client.Object) error) error {
	informer, err := informers.GetInformer(ctx, example)
	if err != nil {
		return err
	}
	handle := func(seen any) {
		object := seen.(client.Object).DeepCopyObject().(client.Object)
		if err := reconcile(ctx, object); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			log.Printf("cannot reconcile %T %s: %v", object, client.ObjectKeyFromObject(object), err)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, seen any) { handle(seen) }})
	return err
}

func (c controllers) behaviourOf(pod corev1.PodTemplateSpec) behaviour {
	return behaviour(pod.Spec.Containers[0].Image).at(c.cluster)
}

// runDeployment acts once on each generation, so that a test may then change the status.
func (c controllers) runDeployment(ctx context.Context, object client.Object) error {
	d := object.(*appsv1.Deployment)
	b := c.behaviourOf(d.Spec.Template)
	if d.Status.ObservedGeneration == d.Generation || b != works && b != waits {
		return nil
	}
	if d.Status = readyStatus(d); b == waits {
		d.Status.ReadyReplicas, d.Status.AvailableReplicas = 0, 0
	}
	return c.Status().Update(ctx, d)
}

func readyStatus(d *appsv1.Deployment) appsv1.DeploymentStatus {
	n := *d.Spec.Replicas
	return appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
}

func (c controllers) runJob(ctx context.Context, object client.Object) error {
	j := object.(*batchv1.Job)
	how, ends := map[behaviour]batchv1.JobConditionType{works: batchv1.JobComplete, fails: batchv1.JobFailed}[c.behaviourOf(j.Spec.Template)]
	if !ends || j.Status.StartTime != nil || *j.Spec.Suspend {
		return nil
	}
	j.Status = endedJob(how)
	return c.Status().Update(ctx, j)
}

func (c controllers) unprotect(finalizer string) func(context.Context, client.Object) error {
	return func(ctx context.Context, object client.Object) error {
		if object.GetDeletionTimestamp() == nil || !controllerutil.RemoveFinalizer(object, finalizer) {
			return nil
		}
		return c.Update(ctx, object)
	}
}

func (c controllers) finalizeNamespace(ctx context.Context, object client.Object) error {
	n := object.(*corev1.Namespace)
	if n.DeletionTimestamp == nil || n.Labels[labelFinalize] == "" {
		return nil
	}
	n.Spec.Finalizers = nil
	return c.SubResource("finalize").Update(ctx, n)
}

// endedJob returns the conditions that an API server requires of a Job that is complete or has failed.
func endedJob(how batchv1.JobConditionType) batchv1.JobStatus {
	now := metav1.Now()
	status, before, message := batchv1.JobStatus{StartTime: &now, Succeeded: 1, CompletionTime: &now}, batchv1.JobSuccessCriteriaMet, ""
	if how == batchv1.JobFailed {
		status, before, message = batchv1.JobStatus{StartTime: &now, Failed: 1}, batchv1.JobFailureTarget, jobFailure
	}
	for _, condition := range []batchv1.JobConditionType{before, how} {
		status.Conditions = append(status.Conditions, batchv1.JobCondition{
			Type: condition, Status: corev1.ConditionTrue, Message: message, LastProbeTime: now, LastTransitionTime: now,
		})
	}
	return status
}

// endJob waits for a Job to exist, and has it complete or fail.
func (f fixture) endJob(cluster, name string, how batchv1.JobConditionType) {
	f.Helper()
	member := f.Cluster(cluster)
	f.Eventually(func() error {
		var j batchv1.Job
		if err := member.Get(f.Context(), client.ObjectKey{Namespace: f.name, Name: name}, &j); err != nil {
			return err
		}
		j.Status = endedJob(how)
		return member.Status().Update(f.Context(), &j)
	})
}

// createPod gives a Deployment its ReplicaSet, and that a pod.
func (f fixture) createPod(cluster, name string) *corev1.Pod {
	f.Helper()
	member := f.Cluster(cluster)
	var d appsv1.Deployment
	f.Must(member.Get(f.Context(), client.ObjectKey{Namespace: f.name, Name: name}, &d))
	ownedBy := func(owner metav1.Object, kind string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: f.name, Name: name, Labels: d.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))},
		}
	}
	set := &appsv1.ReplicaSet{ObjectMeta: ownedBy(&d, "Deployment"), Spec: appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}
	f.Must(member.Create(f.Context(), set))
	pod := &corev1.Pod{ObjectMeta: ownedBy(set, "ReplicaSet"), Spec: d.Spec.Template.Spec}
	// A new namespace takes a moment to get its ServiceAccount.
	f.Eventually(func() error { return member.Create(f.Context(), pod) })
	return pod
}

// crash reports, as a kubelet would, that a pod's container has exited with code 7 after some restarts.
func (f fixture) crash(cluster string, pod *corev1.Pod, restarts int32) {
	f.Helper()
	container := pod.Spec.Containers[0]
	pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image, RestartCount: restarts,
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 7, StartedAt: metav1.Now(), FinishedAt: metav1.Now()}},
	}}
	f.Must(f.Cluster(cluster).Status().Update(f.Context(), pod))
}
