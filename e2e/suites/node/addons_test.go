package node

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const (
	// addOnCluster is the name of the vCluster of these tests, and of its Application.
	addOnCluster = "stocked"

	stockedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: stocked}
spec:
  components:
    - {name: stocked, type: vcluster, properties: {%s, addons: {%s}}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [stocked]}}
`
	// The lab has an older Prometheus than the catalogue's.
	labPrometheus = "prometheus: {values: {scrapeInterval: 5s, image: {tag: v" + programs.PrometheusVersion + "}}}"
	noProvider    = lab.Mirror + "/nobody/provider-missing:v1.0.0"

	greeterEntry = `apiVersion: v1
kind: Secret
metadata: {name: greeter-login, namespace: crossplane-system}
stringData: {username: ` + lab.RegistryUser + `, password: ` + lab.RegistryPassword + `}
---
apiVersion: flotilla.oam.dev/v1alpha1
kind: VClusterAddOn
metadata: {name: greeter}
spec:
  namespace: greeter
  chart:
    repository: oci://` + lab.PrivateRegistryHost + `/team/charts
    name: greeter
    version: 1.0.0
    pullSecretRef: {name: greeter-login, namespace: crossplane-system}
    values: {greeting: "hello from ${cluster.name}.${cluster.domain}"}
  after: [crossplane]
  deployments: [greeter]
  services: [{name: greeter, port: 80, path: /}]
  conditions: [{apiVersion: helm.crossplane.io/v1beta1, resource: releases}]
`
	// providerHome gives provider-helm somewhere to save a registry's login.
	providerHome = `apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: default}
spec:
  deploymentTemplate:
    spec:
      selector: {}
      template: {spec: {containers: [{name: package-runtime, env: [{name: HELM_CONFIG_HOME, value: /tmp/helm}]}]}}
`
	// workForProvider has the provider-helm inside the vCluster install a chart there.
	workForProvider = `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: providers, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{kind: Group, name: "system:serviceaccounts:crossplane-system"}]
---
apiVersion: helm.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec: {credentials: {source: InjectedIdentity}}
---
apiVersion: helm.crossplane.io/v1beta1
kind: Release
metadata: {name: greeter}
spec:
  forProvider:
    namespace: default
    skipCreateNamespace: true
    chart: {repository: "oci://` + lab.RegistryHost + `/team/charts", name: greeter, version: 1.0.0}
    values: {greeting: composed}
`
)

func TestAddOns(t *testing.T) {
	step(t, "an administrator adds an entry", addEntry)
	step(t, "a missing provider delays the vCluster and the add-ons that follow Crossplane", missingProvider)
	step(t, "the add-ons serve once the vCluster is healthy", addOnsServe)
	step(t, "the provider does its work", providerWorks)
	step(t, "a chart that cannot be pulled is reported", missingChart)
	step(t, "add-ons are exchanged, and the others left alone", exchangeAddOns)
	step(t, "turning Knative off removes its ingress too", knativeOff)
	step(t, "deleting leaves nothing", func(f fixture) {
		f.Do("vela", "delete", addOnCluster, "--yes")
		f.expectGone(addOnCluster)
		_, err := f.User.RunOn(f.Context(), greeterEntry, "kubectl", "delete")
		f.Must(err)
	})
}

func addEntry(f fixture) {
	f.enableAddon()
	folder := f.TempDir()
	f.Do("helm", "package", "e2e/suites/node/testdata/greeter", "--destination", folder)
	f.Do("helm", "push", filepath.Join(folder, "greeter-1.0.0.tgz"), "oci://"+lab.RegistryHost+"/team/charts")
	f.Apply(greeterEntry)
}

func missingProvider(f fixture) {
	f.applyAddOns("knativeServing: false", f.crossplaneWith(noProvider), labPrometheus, "greeter: {}")
	f.awaitAddOnMessage("crossplane is waiting for providers mirror-nobody-provider-missing to be Healthy")
	if releases := f.addOnReleases(); slices.Contains(releases, "greeter") {
		f.Errorf("greeter was installed before Crossplane serves: %v", releases)
	}
}

func addOnsServe(f fixture) {
	f.applyAddOns("knativeServing: false", f.crossplaneWith(), labPrometheus, "greeter: {}")
	// Until Crossplane's pod has the new list, a restart would bring the Provider back.
	f.Eventually(func() error {
		args := f.Do("kubectl", f.addOnKubeconfig(), "get", "deployment/crossplane", "--namespace=crossplane-system", "--output=jsonpath={..args}")
		if strings.Contains(args, noProvider) {
			return fmt.Errorf("the old list is still deployed: %s", args)
		}
		return nil
	})
	f.Do("kubectl", f.addOnKubeconfig(), "delete", "providers.pkg.crossplane.io", "mirror-nobody-provider-missing")
	f.Running(addOnCluster)

	answer, err := f.getFromAddOnCluster("greeter", "greeter", "/")
	f.Must(errors.Join(err, suite.Contains(answer, "hello from stocked.vcluster.internal")))
	f.Must(suite.Contains(f.Do("kubectl", f.addOnKubeconfig(), "get", "providers.pkg.crossplane.io",
		`--output=jsonpath={range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Healthy")].status}{end}`), "provider-helm=True"))
	f.expectScraped("crossplane-system", 3) // Crossplane's two programs, and the provider.
	f.expectNoLeases()
}

func providerWorks(f fixture) {
	f.applyInAddOnCluster(providerHome)
	f.Eventually(func() error {
		pods := f.pods("vcluster-"+addOnCluster, "pkg.crossplane.io/provider", "mirror-crossplane-contrib-provider-helm")
		if len(pods) != 1 || !slices.Contains(pods[0].Spec.Containers[0].Env, corev1.EnvVar{Name: "HELM_CONFIG_HOME", Value: "/tmp/helm"}) {
			return errors.New("the provider's old pod has not been replaced")
		}
		return nil
	})
	f.applyInAddOnCluster(workForProvider)
	f.Eventually(func() error {
		answer, err := f.getFromAddOnCluster("default", "greeter", "/")
		return errors.Join(err, suite.Contains(answer, "composed"))
	})
	f.Do("kubectl", f.addOnKubeconfig(), "delete", "releases.helm.crossplane.io/greeter", "providerconfigs.helm.crossplane.io/default")
}

// missingChart enables observability, which cannot complete because the lab has no Grafana chart.
func missingChart(f fixture) {
	f.applyAddOns("knativeServing: false, observability: true", f.crossplaneWith(), labPrometheus, "greeter: {}")
	f.awaitAddOnMessage("observability: ", "mirror/charts/grafana")
}

func exchangeAddOns(f fixture) {
	f.Do("kubectl", f.addOnKubeconfig(), "delete", "providers.pkg.crossplane.io", "--all", "--cascade=foreground")
	prometheus := f.pods("vcluster-"+addOnCluster, "app.kubernetes.io/name", "prometheus")[0]
	f.applyAddOns("knativeServing: true, crossplane: false", labPrometheus, "greeter: {enabled: false}")
	f.Running(addOnCluster)
	f.expectInstalled([]string{"knative-serving", "prometheus", "traefik"}, "activator", "autoscaler", "controller", "prometheus", "traefik", "webhook")
	f.expectScraped("knative-serving", 4)
	f.expectNoLeases()
	if now := f.pods("vcluster-"+addOnCluster, "app.kubernetes.io/name", "prometheus")[0]; now.UID != prometheus.UID {
		f.Error("Prometheus was restarted")
	}
}

func knativeOff(f fixture) {
	f.applyAddOns("knativeServing: false", labPrometheus)
	f.Running(addOnCluster)
	f.expectInstalled([]string{"prometheus"}, "prometheus")
	webhooks := f.Do("kubectl", f.addOnKubeconfig(), "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=name")
	if strings.Contains(webhooks, "knative") {
		f.Errorf("webhooks are left with no server:\n%s", webhooks)
	}
}

// applyAddOns applies the Application with the given shorthands and entries of addons.
func (f fixture) applyAddOns(shorthands string, addOns ...string) {
	f.Helper()
	f.Up(fmt.Sprintf(stockedApplication, shorthands, strings.Join(addOns, ", ")))
}

func (f fixture) crossplaneWith(moreProviders ...string) string {
	providers := append([]string{lab.Mirror + "/crossplane-contrib/provider-helm:" + f.User.Modules["provider-helm"].Version}, moreProviders...)
	return `crossplane: {values: {provider: {packages: ["` + strings.Join(providers, `", "`) + `"]}}}`
}

// awaitAddOnMessage waits until the vCluster is waiting for its add-ons, and reports why.
func (f fixture) awaitAddOnMessage(fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		var env v1alpha1.VClusterEnvironment
		err := f.User.Hub.Get(f.Context(), types.NamespacedName{Name: addOnCluster}, &env)
		return errors.Join(err, suite.Contains(env.Status.Stage+": "+env.Status.Message, append(fragments, "AddOns: ")...))
	})
}

// addOnKubeconfig returns the flag that points kubectl at the vCluster.
func (f fixture) addOnKubeconfig() string {
	f.Helper()
	config, err := exec.CommandContext(f.Context(), "flotilla", "cluster", "kubeconfig", addOnCluster, "--via-hub").Output()
	file := filepath.Join(f.TempDir(), "kubeconfig")
	f.Must(errors.Join(err, os.WriteFile(file, config, 0o600)))
	return "--kubeconfig=" + file
}

func (f fixture) applyInAddOnCluster(manifests string) {
	f.Helper()
	_, err := f.User.RunOn(f.Context(), manifests, "kubectl", f.addOnKubeconfig(), "apply")
	f.Must(err)
}

// addOnReleases returns the add-ons for which provider-helm has a Release.
func (f fixture) addOnReleases() (addOns []string) {
	f.Helper()
	for name := range strings.FieldsSeq(f.Do("kubectl", "get", "releases.helm.crossplane.io", "--output=name")) {
		if _, addOn, found := strings.Cut(name, addOnCluster+"."); found {
			addOns = append(addOns, addOn)
		}
	}
	return addOns
}

// expectInstalled waits until the vCluster has these add-ons and Deployments, in order of name, and no others.
func (f fixture) expectInstalled(addOns []string, deployments ...string) {
	f.Helper()
	inside := f.Cluster(addOnCluster)
	f.Eventually(func() error {
		var found appsv1.DeploymentList
		err := inside.List(f.Context(), &found)
		var names []string
		for _, d := range found.Items {
			if d.Namespace != metav1.NamespaceSystem {
				names = append(names, d.Name)
			}
		}
		slices.Sort(names)
		if releases := f.addOnReleases(); !slices.Equal(releases, addOns) || !slices.Equal(names, deployments) {
			return errors.Join(err, fmt.Errorf("it has the add-ons %v and the Deployments %v, want %v and %v", releases, names, addOns, deployments))
		}
		return err
	})
}

// expectScraped waits until Prometheus gets metrics from the given number of pods of a namespace.
func (f fixture) expectScraped(namespace string, pods int) {
	f.Helper()
	query := url.QueryEscape(fmt.Sprintf("sum(up{namespace=%q})", namespace))
	f.Eventually(func() error {
		answer, err := f.getFromAddOnCluster("observability", "prometheus", "/api/v1/query?query="+query)
		return errors.Join(err, suite.Contains(answer, fmt.Sprintf(`,"%d"]`, pods)))
	})
}

// expectNoLeases expects no add-on to hold a Lease, because an idle vCluster would write to renew it.
func (f fixture) expectNoLeases() {
	f.Helper()
	var leases coordinationv1.LeaseList
	f.Must(f.Cluster(addOnCluster).List(f.Context(), &leases))
	for _, lease := range leases.Items {
		if !strings.HasPrefix(lease.Namespace, "kube-") {
			f.Errorf("there is a Lease %s/%s", lease.Namespace, lease.Name)
		}
	}
}

// getFromAddOnCluster sends a GET to a Service of the vCluster, which has the address of its copy on the hub.
func (f fixture) getFromAddOnCluster(namespace, name, path string) (string, error) {
	var service corev1.Service
	if err := f.Cluster(addOnCluster).Get(f.Context(), types.NamespacedName{Namespace: namespace, Name: name}, &service); err != nil {
		return "", err
	}
	client := http.Client{Timeout: suite.CallTimeout}
	response, err := client.Get(fmt.Sprintf("http://%s:%d%s", service.Spec.ClusterIP, service.Spec.Ports[0].Port, path))
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
