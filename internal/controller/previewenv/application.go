package previewenv

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// withExpiry returns a spec whose only expiry is at the given time.
func withExpiry(spec v1beta1.ApplicationSpec, at time.Time) v1beta1.ApplicationSpec {
	properties, _ := json.Marshal(v1alpha1.ExpiryProperties{At: at.UTC().Format(time.RFC3339)}) // Strings can always be encoded.
	spec.Policies = slices.DeleteFunc(slices.Clone(spec.Policies), func(p v1beta1.AppPolicy) bool { return p.Type == v1alpha1.PolicyExpiry })
	spec.Policies = append(spec.Policies, v1beta1.AppPolicy{Name: "preview-expiry", Type: v1alpha1.PolicyExpiry, Properties: &runtime.RawExtension{Raw: properties}})
	return spec
}

// An applicationWriter writes the Application of one preview, so that it acts as the preview's account.
type applicationWriter struct {
	hub     client.Client
	account account
	// asAccount is set if hub impersonates the account. With its authentication on, KubeVela acts as whoever wrote an
	// Application, and refuses the annotation that names a service account.
	asAccount bool
}

// writerFor gives the account its rights on the hub, and returns a writer once those are in effect.
func (r *reconciler) writerFor(ctx context.Context, a account) (applicationWriter, error) {
	core, err := kubevela.ReadCore(ctx, r.hub)
	if err != nil {
		return applicationWriter{}, err
	}
	w := applicationWriter{hub: r.hub, account: a, asAccount: core.Authentication}
	if err := r.grantOnHub(ctx, a, w.asAccount); err != nil || !w.asAccount {
		return w, err
	}
	config := rest.CopyConfig(r.config)
	config.Impersonate.UserName = a.user()
	if w.hub, err = client.New(config, client.Options{Scheme: r.hub.Scheme(), Mapper: r.hub.RESTMapper()}); err != nil {
		return w, err
	}
	// A binding takes a moment to take effect. Until then, a write would look like a refusal of the Application.
	if err := w.hub.Get(ctx, v1alpha1.PreviewApplication(a.preview), &v1beta1.Application{}); client.IgnoreNotFound(err) != nil {
		return w, fmt.Errorf("waiting for the rights of service account %s: %w", a.name(), err)
	}
	return w, nil
}

const applicationRefused = "the hub refuses the Application"

// create applies a new Application. Unlike a plain create, an apply can be allowed for one name alone.
func (w applicationWriter) create(ctx context.Context, spec v1beta1.ApplicationSpec, options ...client.PatchOption) (*v1beta1.Application, error) {
	key := v1alpha1.PreviewApplication(w.account.preview)
	app := &v1beta1.Application{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{v1alpha1.LabelPreview: w.account.preview.Name}},
		Spec:       spec,
	}
	app.SetGroupVersionKind(v1beta1.ApplicationKindVersionKind)
	if !w.asAccount {
		app.Annotations = map[string]string{oam.AnnotationApplicationServiceAccountName: w.account.name()}
	}
	return app, asRefusal(w.hub.Patch(ctx, app, client.Apply, append(options, fieldOwner)...), applicationRefused)
}

// update replaces an Application's spec. It fails with a conflict if the Application has changed since it was read, as it
// has if it has expired. So an extension never seems to win after it has lost.
func (w applicationWriter) update(ctx context.Context, app *v1beta1.Application, spec v1beta1.ApplicationSpec) (*v1beta1.Application, error) {
	updated := app.DeepCopy()
	updated.Spec = spec
	if w.asAccount {
		delete(updated.Annotations, oam.AnnotationApplicationServiceAccountName)
	} else {
		metav1.SetMetaDataAnnotation(&updated.ObjectMeta, oam.AnnotationApplicationServiceAccountName, w.account.name())
	}
	if err := w.hub.Update(ctx, updated, fieldOwner); err != nil {
		return app, asRefusal(err, applicationRefused)
	}
	return updated, nil
}
