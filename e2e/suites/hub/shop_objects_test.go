package hub

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"github.com/oam-dev/kubevela/pkg/oam"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Tests name an object as KIND/NAME in the shop's namespace, or as KIND/NAMESPACE/NAME.
const (
	theSettings   = "ConfigMap/settings"
	theDeployment = "Deployment/web"
	theClaim      = "PersistentVolumeClaim/data"
	theJob        = "Job/setup"
	theWidgetKind = "CustomResourceDefinition/widgets.NAME.test"
	theWidget     = "Widget/blue"
)

var (
	// shopObjects are those that a shop starts with.
	shopObjects = []string{theSettings, theDeployment, theClaim, theJob}
	firstTwo    = []string{"member1", "member2"}
	apiVersions = map[string]string{
		"ConfigMap": "v1", "Secret": "v1", "Namespace": "v1", "PersistentVolumeClaim": "v1", "PersistentVolume": "v1", "ResourceQuota": "v1", "Pod": "v1",
		"Deployment": "apps/v1", "Job": "batch/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1", "Widget": "NAME.test/v1",
		"StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
	}
)

func only(cluster string) []string { return []string{cluster} }

// stub returns an object with nothing but its identity.
func (s *shop) stub(object string) *unstructured.Unstructured {
	path := strings.Split(s.fill(object), "/")
	if len(path) == 2 {
		path = slices.Insert(path, 1, s.name)
	}
	stub := &unstructured.Unstructured{}
	stub.SetAPIVersion(s.fill(apiVersions[path[0]]))
	stub.SetKind(path[0])
	stub.SetNamespace(path[1])
	stub.SetName(path[2])
	return stub
}

func (s *shop) find(cluster, object string) (*unstructured.Unstructured, error) {
	live := s.stub(object)
	if err := s.clusters[cluster].Get(s.Context(), client.ObjectKeyFromObject(live), live); err != nil {
		return nil, fmt.Errorf("%s on %s: %w", s.fill(object), cluster, err)
	}
	return live, nil
}

func (s *shop) get(cluster, object string) *unstructured.Unstructured {
	s.Helper()
	live, err := s.find(cluster, object)
	s.Must(err)
	return live
}

// create creates objects that belong to no Application, by default in the shop's namespace.
func (s *shop) create(cluster string, manifests ...string) {
	s.Helper()
	for _, manifest := range manifests {
		object := s.parse(manifest)
		if object.GetNamespace() == "" {
			object.SetNamespace(s.name)
		}
		// A kind that was just defined takes a moment to be served.
		s.Eventually(func() error {
			return s.clusters[cluster].Create(s.Context(), object.DeepCopy(), client.FieldOwner(colleague))
		})
	}
}

// colleague is the field manager with which tests write to clusters.
const colleague = "night-shift"

func (s *shop) change(cluster, object, mergePatch string) {
	s.Helper()
	s.Must(s.clusters[cluster].Patch(s.Context(), s.stub(object), client.RawPatch(types.MergePatchType, []byte(mergePatch)), client.FieldOwner(colleague)))
}

func (s *shop) delete(cluster, object string) {
	s.Helper()
	s.Must(s.clusters[cluster].Delete(s.Context(), s.stub(object), client.PropagationPolicy("Background")))
}

// holdDeletion adds a finalizer to an object, until the returned function is called.
func (s *shop) holdDeletion(cluster, object string) (release func()) {
	s.Helper()
	s.change(cluster, object, `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	return func() { s.change(cluster, object, `{"metadata": {"finalizers": null}}`) }
}

// unset is the value of a field that an object does not have.
const unset = "(unset)"

func (s *shop) fieldIs(cluster, object, path, want string) error {
	live, err := s.find(cluster, object)
	if err != nil {
		return err
	}
	got, err := fieldpath.Pave(live.Object).GetValue(path)
	if fieldpath.IsNotFound(err) {
		got, err = unset, nil
	}
	if err == nil && fmt.Sprint(got) != s.fill(want) {
		return fmt.Errorf("%s on %s has %s: %.100v, want %.100s", s.fill(object), cluster, path, fmt.Sprint(got), s.fill(want))
	}
	return err
}

func (s *shop) expectField(cluster, object, path, want string) {
	s.Helper()
	s.Must(s.fieldIs(cluster, object, path, want))
}

func (s *shop) awaitField(cluster, object, path, want string) {
	s.Helper()
	s.Eventually(func() error { return s.fieldIs(cluster, object, path, want) })
}

// ownerLabel is the path of the name of the Application that an object belongs to.
const ownerLabel = "metadata.labels[" + oam.LabelAppName + "]"

func (s *shop) missing(clusters []string, objects ...string) error {
	for _, cluster := range clusters {
		for _, object := range objects {
			if _, err := s.find(cluster, object); err == nil {
				return fmt.Errorf("%s exists on %s", s.fill(object), cluster)
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return nil
}

func (s *shop) awaitGone(clusters []string, objects ...string) {
	s.Helper()
	s.Eventually(func() error { return s.missing(clusters, objects...) })
}

// A snapshot has the given objects as they once were.
type snapshot struct {
	shop    *shop
	objects map[placedObject]*unstructured.Unstructured
}

type placedObject struct{ cluster, object string }

func (s *shop) snapshot(clusters []string, objects ...string) snapshot {
	s.Helper()
	taken := snapshot{s, map[placedObject]*unstructured.Unstructured{}}
	for _, cluster := range clusters {
		for _, object := range objects {
			taken.objects[placedObject{cluster, object}] = s.get(cluster, object)
		}
	}
	return taken
}

// expectKept expects each object to have the same UID, and not to be terminating.
func (taken snapshot) expectKept() {
	taken.shop.Helper()
	for at, before := range taken.objects {
		if now := taken.shop.get(at.cluster, at.object); now.GetUID() != before.GetUID() || now.GetDeletionTimestamp() != nil {
			taken.shop.Fatalf("%s on %s was deleted:\nbefore: %.2000s\nnow: %.2000s", at.object, at.cluster, fmt.Sprint(before), fmt.Sprint(now))
		}
	}
}

func (taken snapshot) expectUnwritten() {
	taken.shop.Helper()
	for at, before := range taken.objects {
		if now := taken.shop.get(at.cluster, at.object); now.GetResourceVersion() != before.GetResourceVersion() {
			taken.shop.Fatalf("%s on %s was written:\nbefore: %v\nnow: %v", at.object, at.cluster, before, now)
		}
	}
}

// awaitAdmission waits until a cluster's admission refuses a new object, or no longer does.
func (s *shop) awaitAdmission(cluster, manifest string, refused bool) {
	s.Helper()
	s.Eventually(func() error {
		err := s.clusters[cluster].Create(s.Context(), s.parse(withMetadata(manifest, "namespace: NAME")), client.DryRunAll)
		switch {
		case refused && apierrors.IsForbidden(err):
			return nil
		case refused && err == nil:
			return fmt.Errorf("%s still admits %s", cluster, manifest)
		}
		return err
	})
}

// forbidGreeting has an admission policy refuse the shop's ConfigMaps with the given greeting, until the returned
// function is called.
func (s *shop) forbidGreeting(cluster, greeting string) (allow func()) {
	s.Helper()
	const binding = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NAME},
  spec: {policyName: NAME, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}}}}`
	s.create(cluster, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NAME},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]},
    validations: [{expression: "object.?data.?greeting.orValue('') != '%s'", message: that greeting is not allowed, reason: Forbidden}]}}`, greeting), binding)
	probe := configMap("probe", "greeting: "+greeting)
	s.awaitAdmission(cluster, probe, true)
	return func() {
		s.Helper()
		s.Must(s.clusters[cluster].Delete(s.Context(), s.parse(binding)))
		s.awaitAdmission(cluster, probe, false)
	}
}
