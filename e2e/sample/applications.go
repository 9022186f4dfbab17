package sample

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// manifests has a template for each Application, whose data is the number of the revision.
//
//go:embed applications
var manifests embed.FS

// ownNamespace keeps the objects of the clusters apart on their shared API server.
var ownNamespace = v1beta1.AppPolicy{Name: "own-namespace", Type: "clusterset-override", Properties: &runtime.RawExtension{Raw: []byte(
	`{"clusterSetOverrides": [{"clusterSelector": {},
	"manifestOverrides": [{"resourceIdentifier": {}, "override": {"metadataOverride": {"namespace": "${cluster.name}"}}}]}]}`,
)}}

// Apply creates or edits an Application for the sample's clusters, and returns it. It adds the policy own-namespace,
// which each step must list last. That moves a cluster's objects to a namespace named after the cluster.
func Apply(ctx context.Context, u *user.User, manifest string) (*v1beta1.Application, error) {
	var wanted v1beta1.Application
	if err := yaml.UnmarshalStrict([]byte(manifest), &wanted); err != nil {
		return nil, err
	}
	wanted.Spec.Policies = append(wanted.Spec.Policies, ownNamespace)
	app := &v1beta1.Application{ObjectMeta: wanted.ObjectMeta}
	// The write may conflict with a controller's, or a webhook may time out on a busy machine.
	return app, user.Await(ctx, 20*time.Second, func() error {
		_, err := controllerutil.CreateOrUpdate(ctx, u.Hub, app, func() error {
			app.Spec = *wanted.Spec.DeepCopy()
			return nil
		})
		return err
	})
}

func manifestOf(app client.ObjectKey, revision int) (string, error) {
	file, err := template.ParseFS(manifests, "applications/"+app.Name+".yaml.tmpl")
	if err != nil {
		return "", err
	}
	var manifest strings.Builder
	err = file.Execute(&manifest, revision)
	return manifest.String(), err
}

// release applies a revision, and returns once its rollout has begun.
func (s *sample) release(ctx context.Context, app client.ObjectKey, revision int) error {
	manifest, err := manifestOf(app, revision)
	if err != nil {
		return err
	}
	if _, err := Apply(ctx, s.User, manifest); err != nil {
		return err
	}
	return s.await(ctx, app, func(r *v1alpha1.ClusterSetRollout) error {
		if want := fmt.Sprintf("%s-v%d", app.Name, revision); r.Spec.Revision != want {
			return fmt.Errorf("the rollout is not of %s", want)
		}
		return nil
	})
}

// await waits until an Application's rollout passes a check. It gives up if the rollout stalls before it has completed.
func (s *sample) await(ctx context.Context, app client.ObjectKey, check func(*v1alpha1.ClusterSetRollout) error) error {
	return user.Await(ctx, limit, func() error {
		var r v1alpha1.ClusterSetRollout
		if err := s.Hub.Get(ctx, client.ObjectKey{Namespace: app.Namespace, Name: app.Name + "-ship"}, &r); err != nil {
			return err
		}
		if r.Status.ObservedGeneration != r.Generation {
			return errors.New("the rollout's status is not about its current spec")
		}
		err := check(&r)
		if err == nil {
			return nil
		}
		ready := readyCondition(&r)
		err = fmt.Errorf("%w; %s is %s: %s", err, r.Spec.Revision, ready.Reason, ready.Message)
		if meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled) && hasCompleted(&r) != nil {
			return user.PermanentError{Cause: err}
		}
		return err
	})
}

func readyCondition(r *v1alpha1.ClusterSetRollout) metav1.Condition {
	if ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

func hasReason(reason string) func(*v1alpha1.ClusterSetRollout) error {
	return func(r *v1alpha1.ClusterSetRollout) error {
		if readyCondition(r).Reason != reason {
			return fmt.Errorf("the rollout's reason is not %s", reason)
		}
		return nil
	}
}

// hasCompleted is true a moment after the reason is Healthy. Only then can a rollback return to the revision.
func hasCompleted(r *v1alpha1.ClusterSetRollout) error {
	if !slices.ContainsFunc(r.Status.History, func(record v1alpha1.RevisionRecord) bool {
		return record.Revision == r.Spec.Revision && record.Outcome == v1alpha1.OutcomeCompleted
	}) {
		return errors.New("the revision has not completed")
	}
	return nil
}
