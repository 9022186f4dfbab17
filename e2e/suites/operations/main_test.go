// Package operations tests the tools of an operator: flotilla doctor, metrics, alerts and logs. Its tests break the
// hub and then repair it, so they do not run in parallel.
package operations

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const (
	limit    = 2 * time.Minute
	inVela   = "--namespace=vela-system"
	inSystem = "--namespace=flotilla-system"
	velaCore = "deployment/kubevela-vela-core"
)

var prometheusPath string

func TestMain(m *testing.M) {
	var err error
	// This runs first outside the lab, which has no route out.
	if prometheusPath, err = programs.InstallPrometheus(context.Background(), os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(lab.Within(lab.Options{HubOnly: true, Members: 2}, m.Run))
}

type fixture struct{ suite.Test }

// providerEndpoints are what a kubelet and the endpoints controller would make. The API server
// proxies only to a pod's address, and in this lab every Service address leads to the controller.
const providerEndpoints = `{apiVersion: v1, kind: Pod, metadata: {name: stand-in, namespace: flotilla-system}, spec: {
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: none, image: none, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: flotilla, namespace: flotilla-system}, subsets: [{
  addresses: [{ip: ADDRESS, targetRef: {kind: Pod, name: stand-in, namespace: flotilla-system}}], ports: [{name: provider, port: 8080}]}]}
`

// newFixture returns once flotilla doctor finds no problem on the hub.
func newFixture(t *testing.T) fixture {
	f := fixture{suite.New(t, limit)}
	f.routeToProvider()
	f.setVelaCoreTag("v1.11.0")
	f.AwaitDoctorHealthy()
	return f
}

func (f fixture) routeToProvider() {
	f.Helper()
	address := f.Do("kubectl", "get", inSystem, "service/flotilla", "--output=jsonpath={.spec.clusterIP}")
	f.Apply(strings.Replace(providerEndpoints, "ADDRESS", address, 1))
	f.Do("kubectl", "patch", inSystem, "pod/stand-in", "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status": {"podIP": %[1]q, "podIPs": [{"ip": %[1]q}]}}`, address))
}

// setVelaCoreTag sets the tag of vela-core's image. The lab then restarts the same program.
func (f fixture) setVelaCoreTag(tag string) {
	f.Helper()
	f.Do("kubectl", "set", "image", inVela, velaCore, "*=vela-core:"+tag)
}

// velaCoreArgs returns a list in JSON.
func (f fixture) velaCoreArgs() string {
	f.Helper()
	return f.Do("kubectl", "get", inVela, velaCore, "--output=jsonpath={.spec.template.spec.containers[0].args}")
}

// setVelaCoreArgs has the lab restart vela-core.
func (f fixture) setVelaCoreArgs(list string) {
	f.Helper()
	f.Do("kubectl", "patch", inVela, velaCore, "--type=json", `--patch=[{"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": `+list+`}]`)
}

func (f fixture) scale(namespace, deployment string, replicas int) {
	f.Helper()
	f.Do("kubectl", "scale", namespace, deployment, fmt.Sprint("--replicas=", replicas))
}

// certificate returns an administrator's certificate for any API server of the lab, which expires after the given
// time.
func (f fixture) certificate(lasting time.Duration) pki.Pair {
	f.Helper()
	authority, err := pki.LoadAuthority(f.User.Path("pki", "ca.crt"), f.User.Path("pki", "ca.key"))
	f.Must(err)
	pair, err := authority.IssueUntil(time.Now().Add(lasting), "operator", []string{"system:masters"}, nil)
	f.Must(err)
	return pair
}

// register stores a kubeconfig for member2, with a change, and joins it under a name.
func (f fixture) register(name string, change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
	f.Helper()
	config, err := f.User.Kubeconfig("member2")
	f.Must(err)
	current := config.Contexts[config.CurrentContext]
	change(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	f.Must(f.User.StoreKubeconfig(f.Context(), name, config))
	f.Apply(fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterRegistration, metadata: {name: %[1]s},
  spec: {forProvider: {kubeconfigSecretRef: {namespace: default, name: %[1]s}}}}`, name))
}

func unchanged(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {}

// wrongToken is a Secret's value that must appear nowhere.
const wrongToken = "a-token-that-nobody-issued"

func withWrongToken(_ *clientcmdapi.Cluster, identity *clientcmdapi.AuthInfo) {
	*identity = clientcmdapi.AuthInfo{Token: wrongToken}
}

// expectNoSecrets looks for the test's token, and for keys and certificates in PEM or in base64.
func (f fixture) expectNoSecrets(text string) {
	f.Helper()
	for _, secret := range []string{wrongToken, "-----BEGIN", "LS0tLS1CRUdJTi"} {
		if strings.Contains(text, secret) {
			f.Errorf("%q was printed", secret)
		}
	}
}
