package fleetinfo

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPublishedFleetMatchesTheHub(t *testing.T) {
	published := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ConfigMap.Namespace, Name: ConfigMap.Name}, Data: map[string]string{keyAllowedValues: `["sync"]`}}
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(
		published,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Namespace: fleet.SecretNamespace, Name: "edge", Labels: map[string]string{fleet.LabelCredentialType: "X509Certificate", "region": "eu"},
			Annotations: map[string]string{velatypes.AnnotationClusterVersion: `{"major": "1", "minor": "29+", "gitVersion": "v1.29.4"}`},
		}},
		&v1alpha1.ClusterSet{ObjectMeta: metav1.ObjectMeta{Name: "far"}, Spec: v1alpha1.ClusterSetSpec{Clusters: []string{"edge"}}},
		&v1alpha1.VClusterAddOn{ObjectMeta: metav1.ObjectMeta{Name: "queue"}, Spec: v1alpha1.VClusterAddOnSpec{Requires: []string{"prometheus"}}},
		&v1alpha1.VClusterEnvironment{ObjectMeta: metav1.ObjectMeta{Name: "closed"}},
		&v1alpha1.VClusterEnvironment{ObjectMeta: metav1.ObjectMeta{Name: "pending"}, Spec: v1alpha1.VClusterEnvironmentSpec{Publish: &v1alpha1.PublishSpec{Via: "Ingress"}}},
		&v1alpha1.VClusterEnvironment{ObjectMeta: metav1.ObjectMeta{Name: "open"}, Status: v1alpha1.VClusterEnvironmentStatus{Published: &v1alpha1.PublishedStatus{Domain: "a.test", Scheme: "https", Address: "192.0.2.1"}}},
	).Build()
	if _, err := Read(t.Context(), hub); err == nil {
		t.Error("a fleet that has not been published was read as an empty one")
	}
	p := publisher{hub: hub, cache: hub, live: hub, hubVersion: version.Info{Major: "1", Minor: "34"}, vclusters: true}
	publish := func() (resourceVersion string) {
		_, err := p.Reconcile(t.Context(), ctrl.Request{})
		must(t, err)
		must(t, hub.Get(t.Context(), ConfigMap, published))
		return published.ResourceVersion
	}
	if first, second := publish(), publish(); first != second {
		t.Error("an unchanged fleet was written again")
	}

	want, err := fleet.ReadHub(t.Context(), hub, p.hubVersion)
	must(t, err)
	want.Sets[0].TypeMeta, want.Sets[0].ResourceVersion = metav1.TypeMeta{}, ""
	want.VClusters = fleet.VClusterRules{AllowedValues: []string{"sync"}, AddOns: map[string]fleet.AddOn{"queue": {Requires: []string{"prometheus"}}}}
	got, err := Read(t.Context(), hub)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	vclusters, err := ReadVClusters(t.Context(), hub)
	must(t, err)
	if diff := cmp.Diff(map[string]VCluster{"closed": {}, "pending": {Pending: true}, "open": {Domain: "a.test", Scheme: "https", Address: "192.0.2.1"}}, vclusters); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTenThousandClustersFit(t *testing.T) {
	var inventory fleet.Inventory
	for i := range 10_000 {
		name := v1alpha1.NameForCluster("edge", fmt.Sprint(i))
		inventory.Clusters = append(inventory.Clusters, fleet.Cluster{Name: name, Version: fleet.DefaultVersion, Labels: map[string]string{
			fleet.LabelCredentialType: "X509Certificate", v1alpha1.LabelClusterSet: fmt.Sprint("ring-", i%10), "site": v1alpha1.NameForCluster("site", name),
		}})
	}
	data, err := newSnapshot(inventory, nil, nil).encode()
	must(t, err)
	if len(data) > corev1.MaxSecretSize {
		t.Errorf("%d bytes do not fit in a ConfigMap", len(data))
	}
}

func TestOnlyThoseWhoHaveARoleAreReaders(t *testing.T) {
	binding := func(namespace, name, kind, role string, subjects ...rbacv1.Subject) *rbacv1.RoleBinding {
		return &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, RoleRef: rbacv1.RoleRef{Kind: kind, Name: role}, Subjects: subjects}
	}
	user := func(name string) rbacv1.Subject { return rbacv1.Subject{Kind: rbacv1.UserKind, Name: name} }
	ours := binding(systemNamespace, readersBinding, "ClusterRole", "flotilla-fleet-reader", user("gone"))
	sameName := binding("shop", readersBinding, "ClusterRole", "admin", user("owner"))
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(ours, sameName,
		binding("shop", "view", "ClusterRole", "flotilla-viewer", user("dev"), rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: "flotilla"}),
		binding("blog", "deploy", "ClusterRole", "flotilla-deployer", user("dev")),
		binding("blog", "approve", "ClusterRole", "flotilla-approver", user("approver")),
		binding("blog", "own", "Role", "flotilla-viewer", user("stranger")),
	).Build()
	_, err := readersReconciler{hub}.Reconcile(t.Context(), ctrl.Request{})
	must(t, err)
	for binding, want := range map[*rbacv1.RoleBinding][]rbacv1.Subject{
		ours:     {{Kind: rbacv1.ServiceAccountKind, Namespace: "shop", Name: "flotilla"}, user("dev")},
		sameName: {user("owner")},
	} {
		must(t, hub.Get(t.Context(), client.ObjectKeyFromObject(binding), binding))
		if diff := cmp.Diff(want, binding.Subjects); diff != "" {
			t.Errorf("%s: -want +got:\n%s", binding.Namespace, diff)
		}
	}
}
