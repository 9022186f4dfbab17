package rights

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/providers"
)

// The checks in this file run on both labs, because part of what they cover exists only on a node.

// Password is the value of the tests' Secrets.
const Password = "correct-horse-battery"

func (f Fixture) eventMessages() string {
	f.Helper()
	return f.Do("kubectl", "get", "events", "--all-namespaces", "--output=jsonpath={.items[*].message}")
}

// ExpectNoSecretShown expects that no status, no Event and none of the logs contains Password or the member's key.
func (f Fixture) ExpectNoSecretShown(logs map[string]string) {
	f.Helper()
	shown := map[string]string{
		"statuses": f.Do("kubectl", "get", "flotilla,applications", "--output=jsonpath={.items[*].status}"),
		"Events":   f.eventMessages(),
	}
	maps.Copy(shown, logs)
	key := f.Do("kubectl", "get", "secret", Member, "--namespace=vela-system", `--output=jsonpath={.data.tls\.key}`)
	for place, text := range shown {
		for _, value := range []string{Password, base64.StdEncoding.EncodeToString([]byte(Password)), key[:80], "PRIVATE KEY"} {
			if at := strings.Index(text, value); at >= 0 || text == "" {
				f.Errorf("%s are empty, or show a Secret: %s", place, text[max(0, at-300):max(0, at)])
			}
		}
	}
}

// may asks the hub whether a user may do something, which is written as VERB RESOURCE[.GROUP] [NAMESPACE].
func (f Fixture) may(who, action string) bool {
	f.Helper()
	words := append(strings.Fields(action), "")
	resource, group, _ := strings.Cut(words[1], ".")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: who, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: words[0], Resource: resource, Group: group, Namespace: words[2]},
	}}
	f.Must(f.User.Hub.Create(f.Context(), review))
	return review.Status.Allowed
}

// ExpectControllerHasNoExtraRights expects that the controller has none of some rights that it does not need.
func (f Fixture) ExpectControllerHasNoExtraRights() {
	f.Helper()
	for action, want := range map[string]bool{
		"create secrets vela-system": true, "create secrets default": false, "delete secrets kube-system": false,
		"create pods default": false, "update deployments.apps default": false, "patch deployments.apps default": false, "get pods default": false,
		"bind clusterroles.rbac.authorization.k8s.io": false, "escalate clusterroles.rbac.authorization.k8s.io": false, "update componentdefinitions.core.oam.dev vela-system": false,
		"create releases.helm.crossplane.io": false, "join clustersets.flotilla.oam.dev": false,
		"watch deploymentwindows.flotilla.oam.dev": true, "delete deploymentwindows.flotilla.oam.dev": false, "bypass rolloutrequests.flotilla.oam.dev": false,
		"watch notificationtargets.flotilla.oam.dev": true, "update notificationtargets.flotilla.oam.dev": false,
		"get metricsources.flotilla.oam.dev": true, "update metricsources.flotilla.oam.dev": false, "create jobs.batch default": false,
	} {
		if got := f.may(lab.ControllerUser, action); got != want {
			f.Errorf("whether the controller may %s is %t, want %t", action, got, want)
		}
	}
	// With vClusters on, it writes roles for previews, but no others.
	for _, command := range []string{
		"create clusterrolebinding wider --clusterrole=flotilla --user=someone", "delete clusterrolebinding cluster-admin",
		"create role wider --namespace=default --verb=get --resource=secrets",
	} {
		out, err := f.User.Run(f.Context(), "kubectl", append(strings.Fields(command), "--dry-run=server", "--as="+lab.ControllerUser)...)
		if err == nil || !strings.Contains(out, "forbidden") {
			f.Errorf("as the controller, kubectl %s printed %q, want a refusal", command, out)
		}
	}
}

// ExpectProviderNeedsUID expects the provider to report on the member, which is an object of the given kind, only to
// a caller who knows its UID. It also expects the calls to change nothing.
func (f Fixture) ExpectProviderNeedsUID(kind string) {
	f.Helper()
	address := f.Do("kubectl", "get", "service", "flotilla", "--namespace=flotilla-system", "--output=jsonpath={.spec.clusterIP}")
	call := func(function, params string) (verdict providers.Verdict) {
		response, err := http.Post("http://"+address+":8080/v1/"+function, "application/json", strings.NewReader(params))
		f.Must(err)
		defer func() { _ = response.Body.Close() }()
		f.Must(json.NewDecoder(response.Body).Decode(&verdict))
		return verdict
	}
	register := func(kind, name, uid string) providers.Verdict {
		return call("register", fmt.Sprintf(`{"clusters": [{"kind": %q, "name": %q, "uid": %q}]}`, kind, name, uid))
	}
	state := func() string {
		return f.Do("kubectl", "get", kind, Member, "--output=jsonpath={.metadata.uid} {.metadata.generation}")
	}

	before := state()
	uid, _, _ := strings.Cut(before, " ")
	if got := register(kind, Member, uid); !got.Done {
		f.Errorf("with the UID, the answer is %+v", got)
	}
	wrong, absent := register(kind, Member, "guess"), register(kind, "absent", "guess")
	if absent.Message = strings.ReplaceAll(absent.Message, "absent", Member); wrong != absent || wrong.Done {
		f.Errorf("a wrong UID gets %+v, which differs from the answer to a wrong name, %+v", wrong, absent)
	}
	if got := register(kind, Member, ""); got.Done || !strings.Contains(got.Message, "needs the object's name and uid") {
		f.Errorf("with no UID, the answer is %+v", got)
	}
	if got := register("Secret", Member, uid); !got.Failed {
		f.Errorf("about a Secret, the answer is %+v", got)
	}
	if got := call("deploy", `{"rollout": {"namespace": "default", "name": "asked-for", "uid": "guess"}}`); got.Done || !strings.Contains(got.Message, "there is no") {
		f.Errorf("about a rollout that does not exist, the answer is %+v", got)
	}
	f.Must(f.Absent(f.User.Hub, "default", "asked-for", &v1alpha1.ClusterSetRollout{}))
	if now := state(); now != before {
		f.Errorf("the calls have changed the cluster from %s to %s", before, now)
	}
}

const definition = `apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: %s, namespace: default}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic:
    cue:
      template: |
        %s
        output: {apiVersion: "v1", kind: "ConfigMap"}
        parameter: {}
`

// expectCallRefused has the tenant deploy a definition that calls a CUE provider, and expects the plan to be refused.
func (f Fixture) expectCallRefused(name, call string) {
	f.Helper()
	f.Apply(fmt.Sprintf(definition, name, call))
	f.Eventually(func() error { return f.ApplyAs(Tenant, deployment(name, "type: "+name, toShared, labelled)) })
	f.RolloutStatus(name+"-ship", v1alpha1.ReasonInvalidPlan, "provider")
}

// ExpectHTTPCallRefused expects the controller to refuse a definition that sends a request to the URL.
func (f Fixture) ExpectHTTPCallRefused(url string) {
	f.Helper()
	f.expectCallRefused("fetcher", fmt.Sprintf("import \"vela/http\"\n        call: http.#Do & {$params: {method: \"GET\", url: %q}}", url))
}

// ExpectDeveloperConfined expects a developer's kubeconfig with the role edit to work in one namespace of the member,
// and nowhere else. The namespace must exist.
func (f Fixture) ExpectDeveloperConfined(namespace string) {
	f.Helper()
	f.Cleanup(func() {
		for _, args := range [][]string{{"delete", "clusteraccesses", "--all"}, {"wait", "--for=delete", "apiservice/v1alpha1.access.flotilla.oam.dev"}} {
			_, err := f.User.Run(context.WithoutCancel(f.Context()), "kubectl", args...)
			f.Must(err)
		}
	})
	f.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: edit-member}, rules: [
  {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], verbs: [create, get, list]},
  {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], resourceNames: [member], verbs: [edit]}]}`)
	f.Do("kubectl", "create", "clusterrolebinding", "edit-member", "--clusterrole=edit-member", "--user=developer")

	developer := f.Kubeconfig(Member, "--role=edit", "--namespace="+namespace, "--as=developer")
	developer.Can("create", "secret", "generic", "mine")
	developer.Cannot("get", "secrets", "--namespace=default")
	developer.Cannot("get", "--raw", gateway.Path(Member)+"/api")
}
