package corpus

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/multicluster"
	"github.com/oam-dev/kubevela/pkg/oam"
	velacommon "github.com/oam-dev/kubevela/pkg/utils/common"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

var (
	clusterVersion = velatypes.ClusterVersion{Major: "1", Minor: "34", GitVersion: "v1.34.0"}
	restMapper     = testrestmapper.TestOnlyStaticRESTMapper(velacommon.Scheme)
)

// A hub is a fake hub with what one Application needs: the objects in its folder, the definitions that it uses, and
// clusters that match its policies.
type hub struct {
	client.Client
	module module
	file   string
	fleet  fleet.Fleet
	// served has the definitions that have been asked for.
	served []*unstructured.Unstructured
}

func newHub(t *testing.T, m module, file string, app *v1beta1.Application) *hub {
	t.Helper()
	h := &hub{module: m, file: file, Client: fake.NewClientBuilder().WithScheme(velacommon.Scheme).WithRESTMapper(restMapper).Build()}
	documents := []any{app.Spec}
	for _, kind := range []string{"Workflow", "Policy", "ConfigMap", "Secret", "Deployment", "Service"} {
		for _, f := range m.others[kind] {
			if path.Dir(f.file) != path.Dir(file) {
				continue
			}
			object := f.DeepCopy()
			object.SetNamespace(app.Namespace)
			object.SetResourceVersion("")
			if h.Create(t.Context(), object) == nil && object.GroupVersionKind().Group == velav1alpha1.Group { // Of several objects with one name, the first wins.
				documents = append(documents, object)
			}
		}
	}
	clusters := []fleet.Cluster{{Name: fleet.Hub, Version: clusterVersion}}
	for name, labels := range clustersFor(t, documents) {
		clusters = append(clusters, fleet.Cluster{Name: name, Labels: labels, Version: clusterVersion})
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: multicluster.ClusterGatewaySecretNamespace, Name: name, Labels: map[string]string{"cluster.core.oam.dev/cluster-credential-type": "X509Certificate"}},
			Data:       map[string][]byte{"endpoint": []byte("https://127.0.0.1")},
		}
		maps.Copy(secret.Labels, labels)
		must(t, h.Create(t.Context(), secret))
	}
	h.fleet = fleet.New(clusters, nil)
	return h
}

// clustersFor returns cluster labels by cluster name. There is a cluster for each name and each selector in the
// documents, and one spare.
func clustersFor(t *testing.T, documents []any) map[string]map[string]string {
	t.Helper()
	var tree any
	must(t, json.Unmarshal(kubevela.RawProperties(raw(documents)), &tree))
	clusters := map[string]map[string]string{"spare": nil}
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch v := value.(type) {
		case string:
			if (key == "cluster" || key == "clusters" || key == "clusterSelector.name") && v != "" && v != fleet.Hub {
				clusters[v] = nil
			}
		case []any:
			for _, item := range v {
				visit(key, item)
			}
		case map[string]any:
			if labels, _, err := unstructured.NestedStringMap(v); err == nil && (key == "clusterLabelSelector" || key == "clusterSelector") {
				clusters[strings.ToLower("with-"+strings.Join(slices.Sorted(maps.Values(labels)), "-"))] = labels
				visit(key+".name", v["name"])
			}
			for name, field := range v {
				visit(name, field)
			}
		}
	}
	visit("", tree)
	return clusters
}

// Get serves the module's definitions as KubeVela's shared ones.
func (h *hub) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	kind := reflect.TypeOf(into).Elem().Name()
	if !strings.Contains(kind, "Definition") {
		return h.Client.Get(ctx, key, into, options...)
	}
	definition := h.module.definition(h.file, kind, key.Name)
	if definition == nil || key.Namespace != oam.SystemDefinitionNamespace {
		return apierrors.NewNotFound(schema.GroupResource{Group: v1beta1.Group, Resource: kind}, key.Name)
	}
	definition = definition.DeepCopy()
	definition.SetNamespace(key.Namespace)
	h.served = append(h.served, definition)
	return json.Unmarshal(raw(definition).Raw, into)
}

// servedAs returns the definitions of a kind that have been asked for.
func servedAs[T any](t *testing.T, h *hub) []T {
	t.Helper()
	var definitions []T
	for _, definition := range h.served {
		if definition.GetKind() == reflect.TypeFor[T]().Name() {
			definitions = append(definitions, *new(T))
			must(t, json.Unmarshal(raw(definition).Raw, &definitions[len(definitions)-1]))
		}
	}
	return definitions
}
