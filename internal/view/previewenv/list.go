package previewenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// Role is the ClusterRole that allows everything in this package.
const Role = "flotilla-previewer"

// Resource is the resource of previews, as roles name it.
const Resource = "previewenvironments"

// Kind is the kind of a preview.
var Kind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindPreviewEnvironment)

// ErrNoPreview means that the hub has no preview with the given name.
var ErrNoPreview = errors.New("there is no preview")

// A Preview is the state of a PreviewEnvironment at one moment.
type Preview struct {
	Name      string                `json:"name"`
	Namespace string                `json:"namespace"`
	Like      string                `json:"like,omitempty"`
	Images    map[string]string     `json:"images,omitempty"`
	Phase     v1alpha1.PreviewPhase `json:"phase"`
	Message   string                `json:"message"`
	// URLs is sorted by component.
	URLs    []URL    `json:"urls"`
	LeftOut []string `json:"leftOut,omitempty"`
	// ExpiresAt and LatestExpiry are nil until the controller has seen the preview.
	ExpiresAt    *metav1.Time `json:"expiresAt,omitempty"`
	LatestExpiry *metav1.Time `json:"latestExpiry,omitempty"`
	// Cluster and Application are empty until they have been created.
	Cluster     string `json:"cluster,omitempty"`
	Application string `json:"application,omitempty"`

	UID       types.UID `json:"-"`
	CreatedAt time.Time `json:"-"`
}

// A URL is the address of a component.
type URL struct {
	Component string `json:"component"`
	URL       string `json:"url"`
}

// Of returns the state of a preview. A status that describes an earlier spec does not count.
func Of(object *v1alpha1.PreviewEnvironment) Preview {
	status := object.Status
	p := Preview{
		Name: object.Name, Namespace: object.Namespace, Like: object.Spec.Like, Images: object.Spec.Images,
		Phase: status.Phase, Message: status.Message, URLs: []URL{}, LeftOut: status.LeftOut,
		ExpiresAt: status.ExpiresAt, LatestExpiry: status.LatestExpiry, Cluster: status.Cluster,
		UID: object.UID, CreatedAt: object.CreationTimestamp.Time,
	}
	for _, component := range slices.Sorted(maps.Keys(status.URLs)) {
		p.URLs = append(p.URLs, URL{component, status.URLs[component]})
	}
	if status.ApplicationGeneration > 0 {
		p.Application = v1alpha1.PreviewApplication(client.ObjectKeyFromObject(object)).Name
	}
	waiting := cmp.Or(status.LastError, "waiting for Flotilla's controller")
	switch {
	case object.DeletionTimestamp != nil && status.Phase != v1alpha1.PreviewDeleting:
		p.Phase, p.Message, p.URLs = v1alpha1.PreviewDeleting, waiting, []URL{}
	case object.DeletionTimestamp != nil, status.ObservedGeneration == object.Generation && status.LastError == "":
	case p.Application == "":
		p.Phase, p.Message = v1alpha1.PreviewStarting, waiting
	default:
		p.Phase, p.Message = v1alpha1.PreviewDeploying, waiting
	}
	return p
}

// ExpiresSoon reports whether a preview is in its last hour, or in the time in which its expiry policy warns.
func (p Preview) ExpiresSoon(now time.Time) bool {
	if p.ExpiresAt == nil || p.Phase == v1alpha1.PreviewDeleting {
		return false
	}
	return p.ExpiresAt.Sub(now) <= max(time.Hour, expiry.DefaultWarning(p.ExpiresAt.Sub(p.CreatedAt)))
}

// Filter returns the previews that a filter's namespace and query select. The query is looked for in a preview's
// namespace and name, set, phase, message, images and URLs.
func Filter(previews []Preview, by view.Filter) []Preview {
	return slices.DeleteFunc(slices.Clone(previews), func(p Preview) bool {
		texts := slices.AppendSeq([]string{p.Namespace + "/" + p.Name, p.Like, string(p.Phase), p.Message}, maps.Values(p.Images))
		for _, u := range p.URLs {
			texts = append(texts, u.URL)
		}
		return by.Namespace != "" && p.Namespace != by.Namespace || !by.Finds(texts)
	})
}

// All returns the states of previews, sorted by namespace and name.
func All(objects []v1alpha1.PreviewEnvironment) []Preview {
	previews := make([]Preview, len(objects))
	for i := range objects {
		previews[i] = Of(&objects[i])
	}
	slices.SortFunc(previews, func(a, b Preview) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return previews
}

// List returns the previews of a namespace, or of all if it is empty.
func List(ctx context.Context, hub client.Reader, namespace string) ([]Preview, error) {
	var list v1alpha1.PreviewEnvironmentList
	if err := hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("cannot list previews: %w", follow.WithAddonHint(err))
	}
	return All(list.Items), nil
}

func get(ctx context.Context, hub client.Reader, key client.ObjectKey) (*v1alpha1.PreviewEnvironment, error) {
	var object v1alpha1.PreviewEnvironment
	switch err := hub.Get(ctx, key, &object); {
	case follow.IsObjectNotFound(err):
		return nil, fmt.Errorf("%w %q in namespace %q", ErrNoPreview, key.Name, key.Namespace)
	case err != nil:
		return nil, fmt.Errorf("cannot read the preview: %w", follow.WithAddonHint(err))
	}
	return &object, nil
}
