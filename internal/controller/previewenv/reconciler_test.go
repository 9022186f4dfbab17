package previewenv

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	oamv1alpha1 "github.com/kubevela/pkg/apis/oam/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

var key = types.NamespacedName{Namespace: "shop", Name: "pr-7"}

// A world is a hub with one preview. The node's tests run the real parts; this one places the races.
type world struct {
	*testing.T
	hub client.Client
	// beforeUpdate runs between the controller's read of an Application and its write.
	beforeUpdate func()
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, beforeUpdate: func() {}}
	core := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: "core", Labels: kubevela.CoreLabels}}
	core.Spec.Template.Spec.Containers = []corev1.Container{{}}
	w.hub = fake.NewClientBuilder().WithScheme(scheme.New()).WithStatusSubresource(&v1alpha1.PreviewEnvironment{}).
		WithObjects(core, new(newPolicy("p", "*")), newPreview(key.Name)).
		WithInterceptorFuncs(interceptor.Funcs{
			Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
				if patch != client.Apply {
					return c.Patch(ctx, o, patch, options...)
				}
				// The fake cannot apply.
				return client.IgnoreAlreadyExists(c.Create(ctx, o, &client.CreateOptions{DryRun: new(client.PatchOptions).ApplyOptions(options).DryRun}))
			},
			Update: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
				if _, isApplication := o.(*v1beta1.Application); isApplication {
					w.beforeUpdate()
				}
				return c.Update(ctx, o, options...)
			},
		}).Build()
	return w
}

func newPreview(name string) *v1alpha1.PreviewEnvironment {
	p := &v1alpha1.PreviewEnvironment{ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: name, Generation: 1, CreationTimestamp: metav1.NewTime(time.Now().Add(-time.Hour).Truncate(time.Second)),
	}}
	p.Spec.Application.Raw = []byte(`{"components": [{"name": "web", "type": "worker", "properties": {"image": "web"}}]}`)
	return p
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// reconcile runs the controller until it has nothing left to do at once, and returns what there is then.
func (w *world) reconcile(key types.NamespacedName) parts {
	w.Helper()
	r := &reconciler{hub: w.hub, live: w.hub}
	for range 4 {
		_, err := r.Reconcile(w.Context(), ctrl.Request{NamespacedName: key})
		w.must(err)
	}
	p, err := r.read(w.Context(), key)
	w.must(err)
	return p
}

// deployed adds the Application that the controller creates when the vCluster is ready.
func (w *world) deployed() parts {
	p := w.reconcile(key)
	app, err := applicationWriter{hub: w.hub, account: account{key}}.create(w.Context(), v1beta1.ApplicationSpec{Components: []common.ApplicationComponent{{Name: "web"}}})
	w.must(err)
	app.Generation, app.Finalizers = 1, []string{v1alpha1.FinalizerWorkloads}
	w.must(w.hub.Update(w.Context(), app))
	p.env.Status.Stage = v1alpha1.StageReady
	w.must(w.hub.Update(w.Context(), p.env))
	return w.reconcile(key)
}

func (w *world) edit(p parts, change func(*v1alpha1.PreviewEnvironmentSpec)) parts {
	change(&p.preview.Spec)
	p.preview.Generation++
	w.must(w.hub.Update(w.Context(), p.preview))
	return w.reconcile(key)
}

func (p parts) lifetime() time.Duration {
	return p.preview.Status.ExpiresAt.Sub(p.preview.CreationTimestamp.Time)
}

func TestAnExtensionThatLosesIsNeverShownAsInEffect(t *testing.T) {
	w := newWorld(t)
	p := w.deployed()
	w.beforeUpdate = func() { w.must(w.hub.Delete(t.Context(), p.app)) }
	p = w.edit(p, func(spec *v1alpha1.PreviewEnvironmentSpec) { spec.TTL = hours(48) })
	if p.preview.Status.Phase != v1alpha1.PreviewDeleting || p.lifetime() != 24*time.Hour || p.env != nil {
		t.Errorf("the status is %+v, and the vCluster %v; want the old expiry, and a deletion", p.preview.Status, p.env)
	}
}

func TestARefusedUpdateKeepsTheWorkloadsAndCanBeExtended(t *testing.T) {
	w := newWorld(t)
	p := w.edit(w.deployed(), func(spec *v1alpha1.PreviewEnvironmentSpec) {
		spec.Images, spec.TTL = map[string]string{"wbe": "web:2"}, hours(48)
	})
	status, expiry := p.preview.Status, p.app.Spec.Policies[len(p.app.Spec.Policies)-1]
	if status.Phase != v1alpha1.PreviewRefused || p.lifetime() != 48*time.Hour || p.app.Spec.Components[0].Type != "worker" ||
		!strings.Contains(string(expiry.Properties.Raw), status.ExpiresAt.UTC().Format(time.RFC3339)) {
		t.Errorf("the status is %+v, and the expiry %s", status, expiry.Properties.Raw)
	}
}

func TestANamespaceHasNoMoreThanItsLimit(t *testing.T) {
	w := newWorld(t)
	first, second := w.reconcile(key), newPreview("pr-8")
	w.must(w.hub.Create(t.Context(), second))
	if p := w.reconcile(client.ObjectKeyFromObject(second)); p.env != nil || p.preview.Status.Phase != v1alpha1.PreviewRefused {
		t.Fatalf("the second preview is %s", p.preview.Status.Phase)
	}
	w.must(w.hub.Delete(t.Context(), first.preview))
	w.reconcile(key)
	if p := w.reconcile(client.ObjectKeyFromObject(second)); p.env == nil {
		t.Errorf("with room for it, the second preview is %s: %s", p.preview.Status.Phase, p.preview.Status.Message)
	}
}

func TestAnApplicationOfTheSameNameIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	other := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: "preview-pr-7"}}
	w.must(w.hub.Create(t.Context(), other))
	p := w.reconcile(key)
	if p.env != nil || !strings.Contains(p.preview.Status.Message, "is not this preview's") {
		t.Errorf("the status is %+v", p.preview.Status)
	}
	w.must(w.hub.Delete(t.Context(), p.preview))
	if p = w.reconcile(key); p.preview != nil {
		t.Error("the preview was not deleted")
	}
	w.must(w.hub.Get(t.Context(), client.ObjectKeyFromObject(other), other))
}

func TestNothingOutlivesAPreview(t *testing.T) {
	for name, end := range map[string]func(*world, parts) error{
		"ItsTimeIsUpBeforeItStarts": func(w *world, p parts) error {
			p.preview.Spec.TTL = &metav1.Duration{Duration: time.Minute}
			return w.hub.Update(w.Context(), p.preview)
		},
		"ItsFinalizerIsRemoved": func(w *world, p parts) error {
			p.preview.Finalizers = nil
			return errors.Join(w.hub.Update(w.Context(), p.preview), w.hub.Delete(w.Context(), p.preview))
		},
		"ItsVClusterIsDeleted": func(w *world, p parts) error { return w.hub.Delete(w.Context(), p.env) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			binding := client.ObjectKey{Name: account{key}.name()}
			p := w.reconcile(key)
			w.must(w.hub.Get(t.Context(), binding, &rbacv1.ClusterRoleBinding{}))
			w.must(end(w, p))
			p = w.reconcile(key)
			if err := w.hub.Get(t.Context(), binding, &rbacv1.ClusterRoleBinding{}); p.preview != nil || p.env != nil || !apierrors.IsNotFound(err) {
				t.Errorf("left: the preview %v, the vCluster %v, the binding %v", p.preview, p.env, err)
			}
		})
	}
}

func TestReadyIsOnlyForTheCurrentSpec(t *testing.T) {
	current := func() parts {
		p := parts{preview: newPreview(key.Name), env: &v1alpha1.VClusterEnvironment{}, app: &v1beta1.Application{}, rollouts: make([]v1alpha1.ClusterSetRollout, 1)}
		p.env.Status.Stage = v1alpha1.StageReady
		p.app.UID, p.app.Generation, p.app.Status.ObservedGeneration, p.app.Status.LatestRevision = "new", 2, 2, &common.Revision{Name: "v2"}
		p.app.Spec.Workflow = &v1beta1.Workflow{Steps: make([]oamv1alpha1.WorkflowStep, 1)}
		p.rollouts[0].Spec.Revision = "v2"
		p.rollouts[0].Status = v1alpha1.ClusterSetRolloutStatus{
			ApplicationGeneration: 2, Steering: &v1alpha1.SteeringStatus{ApplicationUID: "new"},
			Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue}},
		}
		return p
	}
	for name, tc := range map[string]struct {
		change func(parts)
		want   v1alpha1.PreviewPhase
	}{
		"Current":            {func(parts) {}, v1alpha1.PreviewReady},
		"UnseenEdit":         {func(p parts) { p.app.Generation++ }, v1alpha1.PreviewDeploying},
		"EarlierRevision":    {func(p parts) { p.rollouts[0].Spec.Revision = "v1" }, v1alpha1.PreviewDeploying},
		"EarlierApplication": {func(p parts) { p.app.UID = "newer" }, v1alpha1.PreviewDeploying},
		"Waking":             {func(p parts) { p.env.Status.Stage = "AddOns" }, v1alpha1.PreviewStarting},
		"WorkloadsWaking": {func(p parts) {
			p.rollouts[0].Status.Clusters = []v1alpha1.ClusterStatus{{Reason: v1alpha1.ReasonWaking}}
		}, v1alpha1.PreviewStarting},
		"Asleep":  {func(p parts) { p.env.Status.Stage = v1alpha1.StageAsleep }, v1alpha1.PreviewAsleep},
		"Stalled": {func(p parts) { p.rollouts[0].Status.Conditions[0].Type = v1alpha1.ConditionStalled }, v1alpha1.PreviewFailed},
	} {
		p := current()
		tc.change(p)
		if got, message := p.phase(nil); got != tc.want {
			t.Errorf("%s: it is %s (%s), want %s", name, got, message, tc.want)
		}
	}
}

func TestAnExtensionChangesNoWorkload(t *testing.T) {
	w := newWorld(t)
	p := w.edit(w.deployed(), func(spec *v1alpha1.PreviewEnvironmentSpec) {
		spec.Like, spec.Application.Raw = "staging", []byte(`{"components": [{"name": "web", "type": "worker"}],
"policies": [{"name": "t", "type": "clusterset-topology", "properties": {"clusterSets": ["staging"]}}],
"workflow": {"steps": [{"name": "s", "type": "clusterset-deploy", "properties": {"policies": ["t"]}}]}}`)
	})
	before := string(p.app.Spec.Policies[0].Properties.Raw)
	w.must(w.hub.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: fleet.SecretNamespace, Name: "new-member",
		Labels: map[string]string{fleet.LabelCredentialType: "X509Certificate", v1alpha1.LabelClusterSet: "staging", "region": "us"},
	}}))
	p = w.edit(p, func(spec *v1alpha1.PreviewEnvironmentSpec) { spec.TTL = hours(48) })
	if after := string(p.app.Spec.Policies[0].Properties.Raw); after != before || p.lifetime() != 48*time.Hour {
		t.Errorf("the topology went from %s to %s, and the preview lives for %s", before, after, p.lifetime())
	}
	p = w.edit(p, func(spec *v1alpha1.PreviewEnvironmentSpec) {
		spec.Application.Raw = []byte(strings.Replace(string(spec.Application.Raw), "worker", "task", 1))
	})
	if after := string(p.app.Spec.Policies[0].Properties.Raw); !strings.Contains(after, `"region":"us"`) {
		t.Errorf("after an update, the topology is %s", after)
	}
}

func TestARequestThatTheScheduleHasOvertakenIsNotPassedOnAgain(t *testing.T) {
	w := newWorld(t)
	ask := func(age time.Duration) func(*v1alpha1.PreviewEnvironmentSpec) {
		return func(spec *v1alpha1.PreviewEnvironmentSpec) {
			spec.Sleep = &v1alpha1.SleepRequest{Asleep: true, Time: metav1.NewTime(time.Now().Add(-age))}
		}
	}
	p := w.edit(w.deployed(), ask(time.Minute))
	if p.env.SleepRequest() == nil {
		t.Fatal("the request was not passed on")
	}
	delete(p.env.Annotations, v1alpha1.AnnotationSleepRequest)
	w.must(w.hub.Update(t.Context(), p.env))
	if p = w.edit(p, func(*v1alpha1.PreviewEnvironmentSpec) {}); p.env.SleepRequest() != nil {
		t.Errorf("after another edit, the vCluster has the request %s again", p.env.SleepRequest())
	}
	if p = w.edit(p, ask(0)); p.env.SleepRequest() == nil {
		t.Error("a new request was not passed on")
	}
}
