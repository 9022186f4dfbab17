package access

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

func TestViewOnlyReadsAndEntersNoPod(t *testing.T) {
	for _, rule := range rulesOf(v1alpha1.AccessView) {
		if !slices.Equal(rule.Verbs, []string{"get", "list", "watch"}) {
			t.Errorf("view may write: %v", rule)
		}
		// A WebSocket is opened with get.
		for _, resource := range []string{"*", "secrets", "pods/exec", "pods/attach", "pods/portforward", "pods/proxy", "services/proxy"} {
			if slices.Contains(rule.Resources, resource) {
				t.Errorf("view has %s", resource)
			}
		}
	}
}

func TestEditWritesNothingThatDirectsTraffic(t *testing.T) {
	for _, rule := range rulesOf(v1alpha1.AccessEdit) {
		if slices.Equal(rule.Verbs, read) || slices.Equal(rule.APIGroups, []string{"serving.knative.dev"}) {
			continue
		}
		for _, resource := range []string{"*", "services", "services/status", "pods/status", "endpoints", "endpointslices", "ingresses", "httproutes"} {
			if slices.Contains(rule.Resources, resource) {
				t.Errorf("edit may write %s", resource)
			}
		}
	}
}

func allowing(verb, group, resource string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{Verbs: []string{"list", verb}, APIGroups: []string{group}, Resources: []string{resource}}}
}

func TestEditIsRefusedIfAServiceAccountHasWiderRights(t *testing.T) {
	for name, c := range map[string]struct {
		rules   []rbacv1.PolicyRule
		refused bool
	}{
		"Wildcard":         {allowing("*", "*", "*"), true},
		"WildcardGroup":    {allowing("patch", "*", "namespaces"), true},
		"WildcardResource": {allowing("update", "", "*"), true},
		"Relabels":         {allowing("patch", "", "namespaces"), true},
		"Binds":            {allowing("bind", rbacv1.GroupName, "clusterroles"), true},
		"Escalates":        {allowing("escalate", rbacv1.GroupName, "roles"), true},
		"Impersonates":     {allowing("impersonate", "", "serviceaccounts"), true},
		"Services":         {allowing("create", "", "services"), true},
		"Endpoints":        {allowing("update", "", "endpoints"), true},
		"EndpointSlices":   {allowing("create", "discovery.k8s.io", "endpointslices"), true},
		"AControllersKind": {allowing("create", "core.oam.dev", "applications"), true},
		"ReadsAll":         {allowing("watch", "*", "*"), false},
		"ElectsALeader":    {allowing("*", "coordination.k8s.io", "leases"), false},
		"AsMuchAsEdit":     {rulesOf(v1alpha1.AccessEdit), false},
	} {
		meta := metav1.ObjectMeta{Namespace: "shop", Name: "robot"}
		for kind, role := range map[string]runtime.Object{
			"Role":        &rbacv1.Role{ObjectMeta: meta, Rules: c.rules},
			"ClusterRole": &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "robot"}, Rules: c.rules},
		} {
			admin := fake.NewClientset(role, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, &rbacv1.RoleBinding{
				ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: kind, Name: "robot"}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "robot"}},
			})
			err := cluster{access: grantedTo("dev", "edit", "edit", 0), admin: admin}.checkNamespace(t.Context(), true)
			if (err != nil) != c.refused || isRefusal(err) != c.refused {
				t.Errorf("%s, as a %s: want refused to be %t, got %v", name, kind, c.refused, err)
			}
		}
	}
}

func TestAPendingAccessIsTriedLessAndLessOften(t *testing.T) {
	for pending, want := range map[time.Duration]time.Duration{-time.Second: 2 * time.Second, 0: 2 * time.Second, time.Minute: 15 * time.Second, time.Hour: time.Minute} {
		if got := backoff(pending); got != want {
			t.Errorf("after %s: want %s, got %s", pending, want, got)
		}
	}
}

func TestFindEscape(t *testing.T) {
	account := func(namespace string) rbacv1.Subject {
		return rbacv1.Subject{Kind: "ServiceAccount", Namespace: namespace, Name: "robot"}
	}
	group := func(name string) rbacv1.Subject { return rbacv1.Subject{Kind: "Group", Name: name} }
	for name, c := range map[string]struct {
		// in is the binding's namespace, and empty for the whole cluster.
		binding, in, role, level, want string
		subject                        rbacv1.Subject
		inVCluster                     bool
	}{
		"OthersAccount":       {subject: account("other"), level: "baseline"},
		"ClusterWide":         {subject: account("shop"), level: "baseline", want: "service account robot, which the ClusterRoleBinding"},
		"AsAUser":             {subject: rbacv1.Subject{Kind: "User", Name: "system:serviceaccount:shop:robot"}, inVCluster: true, want: "service account robot"},
		"AsItsGroup":          {subject: group("system:serviceaccounts:shop"), in: "other", level: "baseline", want: "in the namespace other"},
		"EveryAccount":        {subject: group("system:serviceaccounts"), level: "baseline", want: "the group system:serviceaccounts"},
		"BuiltInBinding":      {binding: "system:service-account-issuer-discovery", subject: group("system:serviceaccounts"), level: "baseline"},
		"WithinTheNamespace":  {subject: account("shop"), in: "shop", role: "view", level: "restricted"},
		"MayRelabel":          {subject: account(""), in: "shop", role: "cluster-admin", level: "restricted", want: "more than edit has: * on *.*"},
		"AsAnybody":           {subject: group("system:authenticated"), in: "shop", role: "cluster-admin", level: "restricted", want: "more than edit has"},
		"MissingRole":         {subject: account("shop"), in: "shop", role: "gone", level: "restricted"},
		"ImplicitlyElsewhere": {subject: account(""), in: "other", level: "baseline"},
		"Privileged":          {level: "privileged", want: "enforce=baseline"},
		"NoPodSecurity":       {want: "enforce=baseline"},
		"InAVCluster":         {inVCluster: true},
	} {
		t.Run(name, func(t *testing.T) {
			given := confinement{inVCluster: c.inVCluster, namespace: &corev1.Namespace{
				ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{labelPodSecurity: c.level}},
			}, clusterRoles: []rbacv1.ClusterRole{
				{ObjectMeta: metav1.ObjectMeta{Name: "view"}, Rules: allowing("get", "*", "*")},
				{ObjectMeta: metav1.ObjectMeta{Name: "cluster-admin"}, Rules: allowing("*", "*", "*")},
			}}
			meta, subjects := metav1.ObjectMeta{Name: c.binding, Namespace: c.in}, []rbacv1.Subject{c.subject}
			if c.in == "" {
				given.clusterBindings = []rbacv1.ClusterRoleBinding{{ObjectMeta: meta, Subjects: subjects}}
			} else {
				given.bindings = []rbacv1.RoleBinding{{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: c.role}}}
			}
			if got := given.findEscape(); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("want %q, got %q", c.want, got)
			}
		})
	}
}

// Knative's namespace may exist without Knative, and so without a service account that would rule it out.
func TestEditIsRefusedWhereLabelsGiveExtraNetworkAccess(t *testing.T) {
	for _, name := range []string{"kube-system", "knative-serving"} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{labelPodSecurity: "baseline"}}}
		if got := (confinement{namespace: namespace, inVCluster: true}).findEscape(); !strings.Contains(got, "more network access") {
			t.Errorf("%s in a vCluster: got %q, want it refused", name, got)
		}
		if got := (confinement{namespace: namespace}).findEscape(); got != "" {
			t.Errorf("%s in another cluster: got %q, want it allowed", name, got)
		}
	}
}

func TestStatusAfter(t *testing.T) {
	outage := errors.New("no answer")
	for name, c := range map[string]struct {
		was, want v1alpha1.AccessPhase
		err       error
	}{
		"Works":         {want: v1alpha1.AccessGranted},
		"OutageAtFirst": {err: outage, want: v1alpha1.AccessPending},
		"OutageLater":   {was: v1alpha1.AccessGranted, err: outage, want: v1alpha1.AccessGranted},
		"RefusedLater":  {was: v1alpha1.AccessGranted, err: refuse("no"), want: v1alpha1.AccessRefused},
	} {
		a := grantedTo("dev", "live", "edit", 0)
		a.Status.Phase = c.was
		if a.Status = statusAfter(a, c.err, "hub"); a.Status.Phase != c.want || a.Usable(time.Now()) != (c.want == v1alpha1.AccessGranted) {
			t.Errorf("%s: want %s, got %+v", name, c.want, a.Status)
		}
	}
}

func TestRewrite(t *testing.T) {
	view, older, edit := grantedTo("dev", "view", "view", 0), grantedTo("dev", "older", "view", time.Minute), grantedTo("dev", "edit", "edit", time.Minute)
	const pods = "/api/v1/namespaces/shop/pods"
	for name, c := range map[string]struct {
		own        routes
		path, want string
	}{
		"TheLongest":     {routes{*older, *view}, gateway.Path("staging") + pods, Path(view) + pods},
		"EditFirst":      {routes{*view, *edit, *older}, gateway.Path("staging") + pods, Path(edit) + pods},
		"OtherCluster":   {routes{*view}, gateway.Path("staging-2") + pods, gateway.Path("staging-2") + pods},
		"OtherNamespace": {routes{*view}, gateway.Path("staging") + "/api/v1/namespaces/shop-2/pods", gateway.Path("staging") + "/api/v1/namespaces/shop-2/pods"},
		"TheHub":         {routes{*view}, pods, pods},
	} {
		if got := c.own.rewrite(c.path); got != c.want {
			t.Errorf("%s: want %s, got %s", name, c.want, got)
		}
	}
}
