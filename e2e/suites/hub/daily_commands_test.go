package hub

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// flotillaOutput runs flotilla, and returns what it printed with every run of white space as one space.
func (f fixture) flotillaOutput(args ...string) (string, error) {
	out, err := f.User.Run(f.Context(), "flotilla", args...)
	return strings.Join(strings.Fields(out), " "), err
}

func (f fixture) expectPrinted(line string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		out, err := f.flotillaOutput(strings.Fields(f.fill(line))...)
		return errors.Join(err, suite.Contains(out, fragments...))
	})
}

func (f fixture) expectDenied(line, fragments string) {
	f.Helper()
	out, err := f.flotillaOutput(strings.Fields(f.fill(line))...)
	if exit := (*exec.ExitError)(nil); !errors.As(err, &exit) || exit.ExitCode() != 1 {
		f.Fatalf("%s: want exit status 1, got %v:\n%s", line, err, out)
	}
	f.Must(suite.Contains(out, fragments))
}

// allow grants the fixture's user one right, in every namespace.
func (f fixture) allow(role, rule string) {
	f.Helper()
	f.Apply(f.fill(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME-` + role + `}, rules: [` + rule + `]}`))
	f.Do("kubectl", "create", "clusterrolebinding", f.name+"-"+role, "--clusterrole="+f.name+"-"+role, "--user="+f.name)
}

// expectKubeconfigReaches waits for RBAC to take effect, and finds a namespace with the printed kubeconfig.
func (f fixture) expectKubeconfigReaches(namespace, line string) {
	f.Helper()
	file := filepath.Join(f.TempDir(), "kubeconfig")
	f.Eventually(func() error {
		config, err := exec.CommandContext(f.Context(), "flotilla", strings.Fields(f.fill(line))...).Output()
		return errors.Join(err, os.WriteFile(file, config, 0o600))
	})
	f.Do("kubectl", "--kubeconfig", file, "get", "namespace", namespace)
}

func TestClusterCommandsUseTheCallersRights(t *testing.T) {
	f := parallel(t, "keys")
	config := f.kubeconfig("member3")
	f.join(config, "clusterSet: keys-prod")
	f.Running("keys-join")
	const landmark = "only-on-member3"
	f.Do("kubectl", "--context=member3", "create", "namespace", landmark)
	listed := "keys kubeconfig keys-prod Joined " + config.Clusters["member3"].Server
	f.expectPrinted("cluster list", listed, "member1 vela ", "Joined "+f.kubeconfig("member1").Clusters["member1"].Server+" - 2")

	f.expectDenied("cluster list --as NAME", "ask for the verb list on clusterregistrations")
	f.expectDenied("cluster kubeconfig NAME --as NAME", `ask for the verb get on the Secret "keys" in namespace "vela-system"`)
	f.expectDenied("cluster kubeconfig NAME --as NAME --via-hub", "ask for the verb get on clustergateways/proxy")

	f.allow("list", "{apiGroups: [flotilla.oam.dev], resources: [clusterregistrations], verbs: [get, list]}")
	f.expectPrinted("cluster list --as NAME", listed, "you may not list secrets in vela-system")
	f.expectDenied("cluster kubeconfig NAME --as NAME", `or on the Secret "keys" in namespace "default"`)

	f.allow("gateway", "{apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], resourceNames: [NAME], verbs: [get]}")
	f.expectKubeconfigReaches(landmark, "cluster kubeconfig NAME --as NAME --via-hub")
	f.expectDenied("cluster kubeconfig member3 --as NAME --via-hub", "clustergateways/proxy")

	f.Do("kubectl", "create", "role", f.name, "--verb=get", "--resource=secrets", "--resource-name="+f.name)
	f.Do("kubectl", "create", "rolebinding", f.name, "--role="+f.name, "--user="+f.name)
	f.expectKubeconfigReaches(landmark, "cluster kubeconfig NAME --as NAME")
	f.expectDenied("cluster kubeconfig member3 --as NAME", `the Secret "member3" in namespace "vela-system"`)
	f.expectKubeconfigReaches(landmark, "cluster kubeconfig member3")
}

const idleApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - name: NAME
      type: k8s-objects
      properties:
        objects:
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: NAME}
            spec:
              replicas: 0
              selector: {matchLabels: {app: NAME}}
              template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: web, image: "web:1"}]}}
          - {apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: NAME}, ports: [{port: 80}]}}
          - apiVersion: networking.k8s.io/v1
            kind: Ingress
            metadata: {name: NAME}
            spec:
              rules:
                - host: NAME.example.com
                  http: {paths: [{path: /shop, pathType: Prefix, backend: {service: {name: NAME, port: {number: 80}}}}]}
  policies:
    - {name: where, type: topology, properties: {clusters: [member1]}}
  workflow:
    steps:
      - {name: ship, type: STEP, properties: {policies: [where]}}
`

func TestURLsAndLogsAfterEitherStep(t *testing.T) {
	for _, step := range []string{"deploy", "clusterset-deploy"} {
		t.Run(step, func(t *testing.T) {
			f := parallel(t, "idle-"+step)
			application := f.Edit(f.fill(idleApplication), "STEP", step)
			f.Up(application)
			f.Succeeds(f.name)
			urls := []string{f.fill("member1 NAME - not published: no ingress controller has taken NAME.example.com/shop"), f.fill("http://NAME.default.svc:80 inside the cluster only; no pod is behind it")}
			f.expectPrinted("urls NAME", urls...)
			f.expectPrinted("logs NAME", f.fill("Deployment default/NAME is scaled to zero"))
			f.expectPrinted("cluster list -o json", `"default/`+f.name+`"`)

			// KubeVela now removes from the status everything that still runs.
			f.Up(f.Edit(f.Edit(application, "web:1", "web:2"), "    steps:\n", "    steps:\n      - {name: hold, type: suspend}\n"))
			f.AwaitStatusContains(f.name, "workflowSuspending")
			f.expectPrinted("urls NAME", urls...)

			f.Do("kubectl", "create", "rolebinding", f.name, "--clusterrole=flotilla-operator", "--user="+f.name)
			f.Do("vela", "workflow", "resume", f.name)
			f.Succeeds(f.name)
			f.expectDenied("logs NAME --as NAME", `you may not reach cluster "member1" through the hub`)
			f.allow("gateway", "{apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], verbs: [get]}")
			f.expectPrinted("urls NAME --as NAME", urls...)
		})
	}
}
