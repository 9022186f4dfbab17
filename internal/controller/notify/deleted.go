package notify

import (
	"slices"
	"sync"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// keepDeleted is several times as long as a target that hangs can delay its next reconcile.
const keepDeleted = 2 * time.Minute

// recentlyDeleted keeps what is needed of deleted Applications and rollouts, so that every target takes their last
// events. A pipeline may delete an Application as soon as its rollout has ended.
type recentlyDeleted struct {
	mu      sync.Mutex
	objects []deletedObject
}

type deletedObject struct {
	client.Object
	at time.Time
}

func (d *recentlyDeleted) add(object client.Object, now time.Time) {
	meta := metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), Labels: object.GetLabels()}
	var kept client.Object = &v1beta1.Application{ObjectMeta: meta}
	if r, isRollout := object.(*v1alpha1.ClusterSetRollout); isRollout {
		status := v1alpha1.ClusterSetRolloutStatus{Milestones: slices.Clone(r.Status.Milestones), Drift: r.Status.Drift}
		for i := range status.Milestones {
			status.Milestones[i].Unapproved = nil
		}
		kept = &v1alpha1.ClusterSetRollout{ObjectMeta: meta, Spec: r.Spec, Status: status}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expire(now)
	d.objects = append(d.objects, deletedObject{kept, now})
}

// list returns the objects in the order of their deletion.
func (d *recentlyDeleted) list(now time.Time) (applications []v1beta1.Application, rollouts []v1alpha1.ClusterSetRollout) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expire(now)
	for _, deleted := range d.objects {
		switch o := deleted.Object.(type) {
		case *v1beta1.Application:
			applications = append(applications, *o)
		case *v1alpha1.ClusterSetRollout:
			rollouts = append(rollouts, *o)
		}
	}
	return applications, rollouts
}

func (d *recentlyDeleted) expire(now time.Time) {
	d.objects = slices.DeleteFunc(d.objects, func(o deletedObject) bool { return now.Sub(o.at) > keepDeleted })
}
