package rollout

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"

	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// labelStep has a digest of the step's name, by which the step finds its rollout.
const labelStep = "flotilla.oam.dev/step"

var fitsInName = regexp.MustCompile(`^[-a-z0-9]{0,99}[a-z0-9]$`)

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
			created, err := r.createRollout(ctx, seen.app.Namespace, v1alpha1.ClusterSetRolloutSpec{
				Application: seen.app.Name,
				Revision:    latest.Name,
				Step:        step,
			})
			if err != nil {
				return nil, err
			}
			rollouts = append(rollouts, created)
		}
	}
	return rollouts, nil
}

// createRollout creates a ClusterSetRollout named APP-STEP. It adds a digest if another Application's rollout
// has that name.
func (r *Reconciler) createRollout(ctx context.Context, namespace string, spec v1alpha1.ClusterSetRolloutSpec) (*v1alpha1.ClusterSetRollout, error) {
	name := spec.Application + "-" + spec.Step
	if !fitsInName.MatchString(spec.Step) {
		name = spec.Application + "-" + shortDigest(spec.Step)
	}
	var err error
	for _, name := range []string{name, name + "-" + shortDigest(spec.Application+"/"+spec.Step)} {
		object := &v1alpha1.ClusterSetRollout{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: rolloutLabels(spec)},
			Spec:       spec,
		}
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

func rolloutLabels(spec v1alpha1.ClusterSetRolloutSpec) map[string]string {
	return map[string]string{v1alpha1.LabelApplication: spec.Application, labelStep: shortDigest(spec.Step)}
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
