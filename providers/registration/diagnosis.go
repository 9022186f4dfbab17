package registration

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	"github.com/crossplane/crossplane-runtime/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/vcluster/diagnosis"
)

// diagnosisInterval limits the reads and status writes for a vCluster that is polled several times a second.
const diagnosisInterval = 8 * time.Second

// A diagnoser finds out why vClusters are not ready. It uses no cache, because a cache would contain every pod of the hub.
type diagnoser struct {
	hub kubernetes.Interface
	// namespace is the namespace that the controller runs in.
	namespace string

	mu       sync.Mutex
	lastRead map[string]time.Time
}

// due reports whether a cluster should be diagnosed now. If so, it records the time.
func (d *diagnoser) due(cluster string, now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.lastRead, func(_ string, at time.Time) bool { return now.Sub(at) >= diagnosisInterval })
	if _, recent := d.lastRead[cluster]; recent {
		return false
	}
	d.lastRead[cluster] = now
	return true
}

// diagnosingExternal wraps external. While a vCluster is not ready, it puts the cause at the start of the status message.
type diagnosingExternal struct {
	*external
	diagnoser *diagnoser
}

func (e diagnosingExternal) Observe(ctx context.Context, mg resource.Managed) (managed.ExternalObservation, error) {
	r := mg.(*v1alpha1.ClusterRegistration)
	before := removeDiagnosis(r)
	observation, err := e.external.Observe(ctx, r)
	isVCluster := r.Spec.ForProvider.KubeconfigSecretRef.Namespace == v1alpha1.HostNamespace(r.Name)
	// If the cluster's Secret is about to be written, the join has moved on.
	if isVCluster && r.DeletionTimestamp == nil && !isReady(r) && !isAsleep(r) && (err != nil || observation.ResourceUpToDate) {
		addDiagnosis(r, e.diagnose(ctx, r, before))
	}
	return observation, err
}

// diagnose returns the PodsBlocked condition. Its message is empty if no cause was found.
func (e diagnosingExternal) diagnose(ctx context.Context, r *v1alpha1.ClusterRegistration, before xpv1.Condition) xpv1.Condition {
	if !e.diagnoser.due(r.Name, e.now) {
		return before
	}
	v := diagnosis.VCluster{Namespace: v1alpha1.HostNamespace(r.Name)}
	for _, check := range r.Spec.ForProvider.Checks {
		if check.Namespace != "" && !slices.Contains(r.Status.AtProvider.PassedChecks, check.Name) {
			v.Awaited = append(v.Awaited, check.Namespace)
		}
	}
	v.Inside = e.vclusterClient(ctx)
	facts, err := diagnosis.Read(ctx, e.diagnoser.hub, e.diagnoser.namespace, v, e.now)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find out why a vCluster is not ready", "cluster", r.Name)
		return before
	}
	cause := diagnosis.Diagnose(facts)
	if cause.Message == before.Message {
		return before
	}
	return xpv1.Condition{
		Type: v1alpha1.ConditionPodsBlocked, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(e.now),
		Reason: xpv1.ConditionReason(cause.Reason), Message: cause.Message,
	}
}

// vclusterClient returns a client for the vCluster, or nil if it has not joined.
func (e diagnosingExternal) vclusterClient(ctx context.Context) kubernetes.Interface {
	if e.secret == nil || !isManaged(e.secret) {
		return nil
	}
	cluster, err := e.connectWith(ctx, e.secret)
	if err != nil {
		return nil
	}
	return cluster
}

// removeDiagnosis undoes addDiagnosis, so that the rest of the controller sees only its own message.
func removeDiagnosis(r *v1alpha1.ClusterRegistration) xpv1.Condition {
	i := slices.IndexFunc(r.Status.Conditions, func(c xpv1.Condition) bool { return c.Type == v1alpha1.ConditionPodsBlocked })
	if i < 0 {
		return xpv1.Condition{}
	}
	blocked, at := r.Status.Conditions[i], &r.Status.AtProvider
	r.Status.Conditions = slices.Delete(r.Status.Conditions, i, i+1)
	at.Message = strings.TrimPrefix(at.Message, blocked.Message+"; ")
	return blocked
}

func addDiagnosis(r *v1alpha1.ClusterRegistration, blocked xpv1.Condition) {
	if blocked.Message != "" {
		r.SetConditions(blocked)
		r.Status.AtProvider.Message = blocked.Message + "; " + r.Status.AtProvider.Message
	}
}
