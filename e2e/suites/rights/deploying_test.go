package rights

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

func TestAddingTheFinalizerKeepsTheApplicationsUser(t *testing.T) {
	f := newFixture(t)
	for name, who := range map[string]string{"by-user": Tenant, "by-account": "system:serviceaccount:default:pipeline"} {
		f.Must(f.ApplyAs(who, deployment(name, configMap, toShared, labelled)))
		f.Running(name)
		var made corev1.ConfigMap
		f.Must(f.Cluster(Member).Get(t.Context(), types.NamespacedName{Namespace: user.Namespace, Name: name}, &made))
		if made.Labels["team"] != "ours" {
			t.Errorf("%s made an object with the labels %v", who, made.Labels)
		}
		app, err := f.User.Application(t.Context(), name)
		f.Must(err)
		if !slices.Contains(app.Finalizers, v1alpha1.FinalizerWorkloads) {
			t.Errorf("%s has only the finalizers %v", name, app.Finalizers)
		}
		if got, groups := app.Annotations[oam.AnnotationApplicationUsername], app.Annotations[oam.AnnotationApplicationGroup]; got != who || strings.Contains(groups, "flotilla-system") {
			t.Errorf("the Application of %s acts as %q, in the groups %q", who, got, groups)
		}
		f.Do("kubectl", "delete", "application", name, "--as="+who)
		f.Must(f.Absent(f.Cluster(Member), user.Namespace, name, &corev1.ConfigMap{}))
	}
}

func TestATenantCannotLeaveItsNamespace(t *testing.T) {
	f := newFixture(t)
	for name, c := range map[string]struct{ cluster, namespace, topology, override string }{
		"by-topology":   {Member, "kube-system", toShared + ", namespace: kube-system", labelled},
		"by-override":   {Member, "kube-system", toShared, "metadataOverride: {namespace: kube-system}"},
		"new-namespace": {"local", "annexe", "clusters: [local], namespace: annexe", labelled},
		"on-the-hub":    {"local", "vela-system", "clusters: [local], namespace: vela-system", labelled},
	} {
		f.Must(f.ApplyAs(Tenant, deployment(name, configMap, c.topology, c.override)))
		f.ClusterStatus(name+"-ship", c.cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed)
		f.awaitStepMessage(name, "forbidden", `User "tenant"`)
		f.Must(f.Absent(f.Cluster(c.cluster), c.namespace, name, &corev1.ConfigMap{}))
	}
	f.Must(f.Absent(f.User.Hub, "", "annexe", &corev1.Namespace{}))
}

// An Application that velaCore writes has no user, like one that was written before authentication was turned on.
const velaCore = "system:serviceaccount:vela-system:kubevela-vela-core"

func TestAnApplicationWithNoUserIsNotDeployed(t *testing.T) {
	f := newFixture(t)
	f.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: default-user},
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-deployer}, subjects: [{kind: User, name: "kubevela:vela-core"}]}`)
	f.Must(f.ApplyAs(velaCore, deployment("nobodys", configMap, toShared, labelled)))
	f.ClusterStatus("nobodys-ship", Member, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "has no user", "apply it again")
	f.Must(f.Absent(f.Cluster(Member), user.Namespace, "nobodys", &corev1.ConfigMap{}))

	f.Must(f.ApplyAs(Tenant, f.Edit(deployment("nobodys", configMap, toShared, labelled), "{name: nobodys}", "{name: nobodys, annotations: {again: once}}")))
	f.Do("flotilla", "retry", "nobodys", "--as="+Tenant)
	f.Succeeds("nobodys")
}

func TestOverridesCannotChangeKubeVelasLabelsAndAnnotations(t *testing.T) {
	f := newFixture(t)
	for name, override := range map[string]string{
		"label":      `mergePatch: {metadata: {labels: {app.oam.dev/cluster: local}}}`,
		"annotation": `specOverride: [{op: add, path: /metadata/annotations, value: {app.oam.dev/username: admin}}]`,
	} {
		f.Must(f.ApplyAs(Tenant, deployment(name, configMap, toShared, override)))
		f.RolloutStatus(name+"-ship", v1alpha1.ReasonInvalidPlan, "app.oam.dev/")
		f.Must(f.Absent(f.Cluster(Member), user.Namespace, name, &corev1.ConfigMap{}))
	}
}

func TestADefinitionCannotCallProviders(t *testing.T) {
	f, began := newFixture(t), time.Now()
	f.ExpectHTTPCallRefused(f.Serve(func(http.ResponseWriter, *http.Request) {}))
	f.Do("kubectl", "create", "configmap", "notice", "--namespace=kube-public")
	f.expectCallRefused("reader", "import \"vela/kube\"\n        call: kube.#Get & {$params: resource: "+
		`{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "notice", namespace: "kube-public"}}}`)
	f.Apply(fmt.Sprintf(definition, "pure", ""))
	f.Eventually(func() error { return f.ApplyAs(Tenant, deployment("pure", "type: pure", toShared, labelled)) })
	f.Running("pure")

	requests, err := f.User.ControllerRequests(began)
	f.Must(err)
	for _, r := range requests {
		if r.ObjectRef != nil && r.ObjectRef.Namespace == "kube-public" {
			t.Errorf("%s has asked for %s", lab.ControllerUser, r.RequestURI)
		}
	}
}
