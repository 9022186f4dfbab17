package child

import (
	"github.com/kubevela/pkg/controller/reconciler"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tuning is when KubeVela looks at a child. Changing it deploys nothing.
type Tuning struct {
	// Interval is between looks at a finished child, which find drift and broken workloads.
	Interval string
	// Paused keeps a cluster that does not answer from tying up KubeVela's workers.
	Paused bool
}

// TuningOf returns the tuning that a child has.
func TuningOf(child *v1beta1.Application) Tuning {
	return Tuning{Interval: child.Annotations[oam.AnnotationReconcileInterval], Paused: reconciler.IsPaused(child)}
}

// Tune returns a copy of a child with a tuning.
func Tune(child *v1beta1.Application, tuning Tuning) *v1beta1.Application {
	tuned := child.DeepCopy()
	metav1.SetMetaDataAnnotation(&tuned.ObjectMeta, oam.AnnotationReconcileInterval, tuning.Interval)
	reconciler.SetPause(tuned, tuning.Paused)
	return tuned
}
