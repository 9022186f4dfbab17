package rollout

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/oam-dev/kubevela/pkg/oam"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// labelStep has a digest of the step's name, by which the step finds its rollout.
const labelStep = "flotilla.oam.dev/step"

// report writes each step's status to its ClusterSetRollout, and the components' health to the Application.
func (r *Reconciler) report(ctx context.Context, seen *appObjects, state *appState, in rollout.Input, result rollout.Result) error {
	rollouts := seen.rollouts
	if in.Latest != nil {
		var err error
		if rollouts, err = r.rolloutsFor(ctx, seen, in.Latest); err != nil {
			return err
		}
	}
	reported, byStep := make([]*v1alpha1.ClusterSetRollout, len(rollouts)), map[string]*v1alpha1.ClusterSetRollout{}
	for i, object := range rollouts {
		reported[i] = &v1alpha1.ClusterSetRollout{ObjectMeta: object.ObjectMeta, Spec: object.Spec, Status: result.Status(object)}
		byStep[object.Spec.Step] = &v1alpha1.ClusterSetRollout{ObjectMeta: *object.ObjectMeta.DeepCopy()}
	}
	state.mu.Lock()
	state.rollouts = byStep
	state.mu.Unlock()

	var errs []error
	if in.Latest != nil {
		// The Application's health goes first: its workflow may end as soon as a rollout is ready.
		errs = append(errs, r.writeServices(ctx, seen.app, servicesOf(state.plans.newest, in, result, reported, r.urlDescriber(ctx))))
	}
	for i, object := range rollouts {
		if equality.Semantic.DeepEqual(object.Status, reported[i].Status) {
			continue
		}
		// The client decodes the response into the object that it sends, and the status shares slices with the record.
		err := r.hub.Status().Update(ctx, reported[i].DeepCopy())
		if errs = append(errs, client.IgnoreNotFound(err)); err == nil {
			for _, t := range transitions(object.Status, reported[i].Status) {
				r.events.Event(object, t.eventType, t.reason, t.message)
			}
		}
	}
	return errors.Join(errs...)
}

// rolloutsFor creates, updates and deletes ClusterSetRollouts so that each step of a revision has one. The
// controller creates them, and not the step, so that none of the Application's policies applies to them and a
// skipped step keeps its own. If no step is left, one stays to report the departed clusters.
func (r *Reconciler) rolloutsFor(ctx context.Context, seen *appObjects, latest *rollout.Revision) ([]*v1alpha1.ClusterSetRollout, error) {
	var rollouts []*v1alpha1.ClusterSetRollout
	for _, object := range seen.rollouts {
		var err error
		switch {
		case object.DeletionTimestamp != nil:
			continue
		case latest.Step(object.Spec.Step) == nil && len(latest.Steps)+len(rollouts) > 0:
			err = r.hub.Delete(ctx, object)
		default:
			rollouts, err = append(rollouts, object), r.setRolloutRevision(ctx, object, latest.Name)
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	var steps []string
	for _, step := range latest.Steps {
		steps = append(steps, step.Name)
	}
	if len(steps)+len(rollouts) == 0 {
		steps = []string{"departed"}
	}
	for _, step := range steps {
		if !slices.ContainsFunc(rollouts, func(object *v1alpha1.ClusterSetRollout) bool { return object.Spec.Step == step }) {
			created, err := r.createRollout(ctx, seen.app.Namespace, v1alpha1.ClusterSetRolloutSpec{Application: seen.app.Name, Revision: latest.Name, Step: step})
			if err != nil {
				return nil, err
			}
			rollouts = append(rollouts, created)
		}
	}
	return rollouts, nil
}

func rolloutLabels(spec v1alpha1.ClusterSetRolloutSpec) map[string]string {
	return map[string]string{v1alpha1.LabelApplication: spec.Application, labelStep: shortDigest(spec.Step)}
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

// setRolloutRevision updates a ClusterSetRollout's revision and labels.
func (r *Reconciler) setRolloutRevision(ctx context.Context, object *v1alpha1.ClusterSetRollout, revision string) error {
	labels := map[string]string{}
	maps.Copy(labels, object.Labels)
	maps.Copy(labels, rolloutLabels(object.Spec))
	if object.Spec.Revision != revision {
		delete(labels, oam.LabelAppName) // If a step applied it, KubeVela would delete it with that revision.
	} else if maps.Equal(labels, object.Labels) {
		return nil
	}
	object.Labels, object.Spec.Revision = labels, revision
	return r.hub.Update(ctx, object)
}

var fitsInName = regexp.MustCompile(`^[-a-z0-9]{0,99}[a-z0-9]$`)

// createRollout creates a ClusterSetRollout named APP-STEP. It adds a digest if another Application's rollout
// has that name.
func (r *Reconciler) createRollout(ctx context.Context, namespace string, spec v1alpha1.ClusterSetRolloutSpec) (*v1alpha1.ClusterSetRollout, error) {
	name := spec.Application + "-" + spec.Step
	if !fitsInName.MatchString(spec.Step) {
		name = spec.Application + "-" + shortDigest(spec.Step)
	}
	var err error
	for _, name := range []string{name, name + "-" + shortDigest(spec.Application+"/"+spec.Step)} {
		object := &v1alpha1.ClusterSetRollout{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: rolloutLabels(spec)}, Spec: spec}
		if err = r.hub.Create(ctx, object); !apierrors.IsAlreadyExists(err) {
			return object, err
		}
		existing := &v1alpha1.ClusterSetRollout{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(object), existing); err != nil {
			return nil, err
		}
		if existing.Spec.Application == spec.Application && existing.Spec.Step == spec.Step {
			return existing, nil // It is not in the cache yet, or it is being deleted.
		}
	}
	return nil, err
}
