package hub

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// workloads simulates the controllers that are missing on a hub-only lab's members. It makes Deployments ready, Jobs
// complete and claims bound, and counts the changes that would restart pods.
type workloads struct {
	mu sync.Mutex
	// held has, as MEMBER/NAMESPACE, where Deployments do not become ready.
	held map[string]bool
	// restarts counts the changes of each Deployment's pod template, by MEMBER/NAMESPACE/NAME.
	restarts map[string]int
}

func runWorkloads(t suite.Test) *workloads {
	t.Helper()
	w := &workloads{held: map[string]bool{}, restarts: map[string]int{}}
	for _, member := range members {
		server, err := config.GetConfigWithContext(member)
		t.Must(err)
		clientset, err := kubernetes.NewForConfig(server)
		t.Must(err)
		// A write that fails, or was held, is made at the next resync.
		factory := informers.NewSharedInformerFactory(clientset, time.Second)
		for _, informer := range []cache.SharedIndexInformer{
			factory.Apps().V1().Deployments().Informer(), factory.Batch().V1().Jobs().Informer(), factory.Core().V1().PersistentVolumeClaims().Informer(),
		} {
			_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
				AddFunc: func(object any) { w.makeReady(t.Context(), clientset, member, object) },
				UpdateFunc: func(old, object any) {
					w.countRestart(member, old, object)
					w.makeReady(t.Context(), clientset, member, object)
				},
			})
			t.Must(err)
		}
		factory.Start(t.Context().Done())
	}
	return w
}

func (w *workloads) hold(member, namespace string, held bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held[member+"/"+namespace] = held
}

func (w *workloads) isHeld(member, namespace string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.held[member+"/"+namespace]
}

func (w *workloads) countRestart(member string, old, object any) {
	if d, ok := object.(*appsv1.Deployment); ok && !equality.Semantic.DeepEqual(d.Spec.Template, old.(*appsv1.Deployment).Spec.Template) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.restarts[member+"/"+d.Namespace+"/"+d.Name]++
	}
}

// takeRestarts returns the restarts since it was last called.
func (w *workloads) takeRestarts() map[string]int {
	w.mu.Lock()
	defer w.mu.Unlock()
	restarts := maps.Clone(w.restarts)
	clear(w.restarts)
	return restarts
}

func (w *workloads) makeReady(ctx context.Context, server kubernetes.Interface, member string, object any) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		if o.Status.ObservedGeneration != o.Generation && !w.isHeld(member, o.Namespace) {
			o = o.DeepCopy()
			o.Status = appsv1.DeploymentStatus{
				ObservedGeneration: o.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
				Conditions: []appsv1.DeploymentCondition{
					{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
					{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
				},
			}
			_, _ = server.AppsV1().Deployments(o.Namespace).UpdateStatus(ctx, o, metav1.UpdateOptions{})
		}
	case *batchv1.Job:
		if o.Status.Succeeded == 0 {
			o = o.DeepCopy()
			now := metav1.Now()
			o.Status = batchv1.JobStatus{Succeeded: 1, StartTime: &now, CompletionTime: &now, Conditions: []batchv1.JobCondition{
				{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
			}}
			_, _ = server.BatchV1().Jobs(o.Namespace).UpdateStatus(ctx, o, metav1.UpdateOptions{})
		}
	case *corev1.PersistentVolumeClaim:
		if o = o.DeepCopy(); o.DeletionTimestamp != nil {
			o.Finalizers = nil // No pod uses it.
			_, _ = server.CoreV1().PersistentVolumeClaims(o.Namespace).Update(ctx, o, metav1.UpdateOptions{})
		} else if o.Status.Phase != corev1.ClaimBound {
			o.Status.Phase = corev1.ClaimBound
			_, _ = server.CoreV1().PersistentVolumeClaims(o.Namespace).UpdateStatus(ctx, o, metav1.UpdateOptions{})
		}
	}
}

// objects returns a field of each object in a namespace of every member, by "MEMBER KIND/NAME".
func objects(t suite.Test, namespace, field string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, member := range members {
		listed := t.Do("kubectl", "get", "deployments,services,configmaps,secrets,persistentvolumeclaims,jobs", "--context="+member, "--namespace="+namespace,
			"--selector=app.oam.dev/component", fmt.Sprintf(`--output=jsonpath={range .items[*]}{.kind}/{.metadata.name}={%s}{"\n"}{end}`, field))
		for line := range strings.Lines(listed) {
			object, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			// The upgrade removes KubeVela's records of a Helm release.
			if !strings.Contains(object, "helm-release") && !strings.Contains(object, "helm.release") {
				found[member+" "+object] = value
			}
		}
	}
	return found
}
