package telemetry

import (
	"errors"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// SetupProgressLog makes the leader log the progress of rollouts and joins. The log only repeats their
// status, so it reveals nothing that the status does not.
func SetupProgressLog(mgr manager.Manager) error {
	p := progressLogger{mgr.GetLogger()}
	return errors.Join(followChanges(mgr, &v1alpha1.ClusterSetRollout{}, p.rollout), followChanges(mgr, &v1alpha1.ClusterRegistration{}, p.join))
}

type progressLogger struct{ log logr.Logger }

func (p progressLogger) rollout(before, after *v1alpha1.ClusterSetRollout) {
	log := p.log.WithValues("namespace", after.Namespace, "application", after.Spec.Application, "rollout", after.Name)
	was := map[string]v1alpha1.ClusterStatus{}
	for _, c := range before.Status.AllClusters() {
		was[c.Name] = c
	}
	for _, c := range after.Status.AllClusters() {
		old := was[c.Name]
		if c.State == old.State && c.Reason == old.Reason && c.Revision == old.Revision {
			continue
		}
		// In a large fleet, routine changes of healthy clusters would hide the important ones.
		verbosity := 1
		if isNotable(c) || isNotable(old) {
			verbosity = 0
		}
		log.V(verbosity).Info("A cluster's state has changed", "cluster", c.Name, "revision", c.Revision, "state", c.State, "reason", c.Reason, "message", c.Message)
	}

	old := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionReady)
	ready := meta.FindStatusCondition(after.Status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && (old == nil || old.Reason != ready.Reason || old.ObservedGeneration != ready.ObservedGeneration) {
		log.Info("A rollout's state has changed", "revision", after.Spec.Revision, "reason", ready.Reason, "message", ready.Message, "clusters", after.Status.Summary)
	}
}

func isNotable(c v1alpha1.ClusterStatus) bool {
	return c.State == v1alpha1.ClusterFailed || slices.Contains([]string{v1alpha1.ReasonUnreachable, v1alpha1.ReasonDeparted, v1alpha1.ReasonPruning}, c.Reason)
}

func (p progressLogger) join(before, after *v1alpha1.ClusterRegistration) {
	if old, at := before.Status.AtProvider, after.Status.AtProvider; at.Stage != old.Stage || at.Failed != old.Failed || at.Message != old.Message {
		p.log.Info("A join's state has changed", "cluster", after.Name, "stage", at.Stage, "failed", at.Failed, "message", at.Message)
	}
}
