package previewenv

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// parts are the objects of one preview. Each is nil if it does not exist.
type parts struct {
	key      types.NamespacedName
	preview  *v1alpha1.PreviewEnvironment
	policy   *v1alpha1.PreviewPolicy
	env      *v1alpha1.VClusterEnvironment
	app      *v1beta1.Application
	rollouts []v1alpha1.ClusterSetRollout
	// taken describes an object that has the name of a part, and belongs to someone else.
	taken string
}

// read bypasses the cache for the preview and its parts, because one that seemed to be missing would end the preview.
func (r *reconciler) read(ctx context.Context, key types.NamespacedName) (parts, error) {
	p := parts{key: key}
	var err error
	if p.preview, err = find[v1alpha1.PreviewEnvironment](ctx, r.live, key); err != nil {
		return p, err
	}
	if p.env, err = find[v1alpha1.VClusterEnvironment](ctx, r.live, types.NamespacedName{Name: v1alpha1.PreviewCluster(key)}); err != nil {
		return p, err
	}
	if p.env != nil && previewOf(p.env) != key {
		p.taken, p.env = "the vCluster "+p.env.Name, nil
	}
	if p.app, err = find[v1beta1.Application](ctx, r.live, v1alpha1.PreviewApplication(key)); err != nil {
		return p, err
	}
	if p.app != nil && previewOf(p.app) != key {
		p.taken, p.app = "the Application "+p.app.Name, nil
	}
	var policies v1alpha1.PreviewPolicyList
	if err := r.hub.List(ctx, &policies); err != nil {
		return p, err
	}
	var rollouts v1alpha1.ClusterSetRolloutList
	err = r.hub.List(ctx, &rollouts, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: v1alpha1.PreviewApplication(key).Name})
	p.policy, p.rollouts = policyFor(key.Namespace, policies.Items), rollouts.Items
	return p, err
}

// find returns an object, or nil if it does not exist.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, hub client.Reader, key types.NamespacedName) (P, error) {
	object := P(new(T))
	if err := hub.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return object, nil
}

// previewOf returns the preview that an Application or VClusterEnvironment is labelled with. Its name is empty if there is none.
func previewOf(part client.Object) types.NamespacedName {
	key := types.NamespacedName{Namespace: part.GetNamespace(), Name: part.GetLabels()[v1alpha1.LabelPreview]}
	if key.Namespace == "" {
		key.Namespace = part.GetLabels()[oam.LabelAppNamespace]
	}
	return key
}

// hasEnded reports whether the preview must be deleted: a part that it had is deleted, or its time is up. An Application
// that has the right expiry is left to expire by itself, so that its notification is sent.
func (p parts) hasEnded(expiry, now time.Time) bool {
	status := p.preview.Status
	switch {
	case status.ApplicationGeneration > 0 && (p.app == nil || p.app.DeletionTimestamp != nil):
		return true
	case status.Cluster != "" && (p.env == nil || p.env.DeletionTimestamp != nil):
		return true
	case p.env == nil && p.app != nil && p.app.DeletionTimestamp == nil: // As after an incomplete restore.
		return true
	}
	return !now.Before(expiry) && (p.app == nil || !p.expiresAt(expiry))
}

// expiresAt reports whether a time is the expiry that has taken effect.
func (p parts) expiresAt(expiry time.Time) bool {
	at := p.preview.Status.ExpiresAt
	return at != nil && at.Time.Equal(expiry)
}

// needsWriting reports whether the parts may differ from what the preview's spec asks for.
func (p parts) needsWriting(expiry time.Time) bool {
	status := p.preview.Status
	switch {
	case status.ObservedGeneration != p.preview.Generation, !meta.IsStatusConditionTrue(status.Conditions, conditionAccepted), !p.expiresAt(expiry), p.env == nil:
		return true
	case p.app == nil:
		return p.isVClusterReady()
	}
	return p.app.Generation != status.ApplicationGeneration
}

// hasContent reports whether the Application was made from what the spec asks to run, and has not been edited since.
func (p parts) hasContent() bool {
	status := p.preview.Status
	return p.app != nil && p.app.Generation == status.ApplicationGeneration && status.ContentDigest == contentDigest(p.preview.Spec)
}

func contentDigest(spec v1alpha1.PreviewEnvironmentSpec) string {
	spec.TTL, spec.Sleep = nil, nil
	text, _ := json.Marshal(spec) // It was decoded from JSON.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (p parts) isVClusterReady() bool {
	return p.env != nil && p.env.Status.Stage == v1alpha1.StageReady && p.env.Status.ObservedGeneration == p.env.Generation
}

// checkAllowed refuses a preview that its namespace may not have, or whose names are not free.
func (p parts) checkAllowed() error {
	switch {
	case p.policy == nil:
		return refuse("no PreviewPolicy allows previews in namespace %s; ask a fleet administrator to add it to one", p.key.Namespace)
	case p.taken != "":
		return refuse("%s exists, and is not this preview's; choose another name", p.taken)
	case p.env != nil && p.env.DeletionTimestamp != nil, p.app != nil && p.app.DeletionTimestamp != nil:
		return errors.New("an earlier preview of this name is still being deleted")
	}
	return nil
}
