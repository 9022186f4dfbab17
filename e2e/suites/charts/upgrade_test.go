package charts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	knative = "knative-serving"

	firstDomain  = `config: {domain: {first.example.com: ""}}`
	hostTemplate = `{{index .Labels "team"}}{{.Name}}-{{.Namespace}}.{{.Domain}}`
	secondDomain = `{cpuRequest: 40m, config: {domain: {second.example.com: ""}, network: {default-external-scheme: https, domain-template: '` + hostTemplate + `'}}}`
)

func TestOurChartsUpgradeAndRollBack(t *testing.T) {
	withCluster(t, func(c cluster) {
		c.start("kube-controller-manager", nil, "--kubeconfig="+c.kubeconfig, "--leader-elect=false", "--secure-port=0",
			"--flex-volume-plugin-dir="+c.dir, "--controllers=clusterrole-aggregation-controller")
		c.apply(istioPrerequisites)
		current, earlier := c.chart(knative), c.earlierKnative()

		helms := map[string]func(cluster, string) helmClient{"Helm 3": cluster.helm3, "Helm 4": cluster.helm4}
		for _, name := range []string{"Helm 4", "Helm 3"} {
			connect := helms[name]
			c.subtest("Knative under "+name, func(c cluster) {
				helm := connect(c, knative)
				c.installKnative(helm, current)
				c.scale(knative)
				c.keepsWebhooks(func() { c.changeDomainAndRollBack(helm) })
				c.expectScaled(knative)

				// The webhook's refusal fails an upgrade halfway, which provider-helm then rolls back.
				c.expectError(helm.upgrade(current, `config: {autoscaler: {max-scale-up-rate: fast}}`), "max-scale-up-rate")
				c.must(helm.rollBack())
				c.expectDomain("first.example.com")
			})
			for chart, values := range map[string]string{"traefik": "tlsSecret: wildcard", "prometheus": "scrapeInterval: 5s", "net-istio": "config: {a: b}"} {
				c.subtest(chart+" under "+name, func(c cluster) {
					helm := connect(c, chart)
					c.must(helm.install(c.chart(chart), "{}"))
					c.uninstallAtEnd(chart)
					c.scale(chart)
					c.must(helm.upgrade(c.chart(chart), values))
					c.must(helm.rollBack())
					c.expectScaled(chart)
					c.expectError(helm.upgrade(c.chart(chart), "service: {type: LoadBalancer}"), "service")
				})
			}
		}

		c.subtest("Knative from 0.3.0 under Helm 4", func(c cluster) {
			helm := c.helm4(knative)
			c.installKnative(helm, earlier)
			c.expectError(helm.upgrade(earlier, secondDomain), `conflict with "webhook"`)
			// After that error, the composition function has provider-helm force the conflicts of this chart.
			forcing := helm4{c, knative, "auto"}
			c.must(forcing.run("upgrade", earlier, forcing.valuesFlag(secondDomain), "--force-conflicts"))
			c.expectDomain("second.example.com")
			c.awaitWebhooksOwnRules()
			c.keepsWebhooks(func() {
				c.must(helm.upgrade(current, firstDomain))
				c.expectDomain("first.example.com")
				c.changeDomainAndRollBack(helm)
			})
		})
		c.subtest("Knative from 0.3.0 under Helm 3, and then under Helm 4", func(c cluster) {
			helm := c.helm3(knative)
			c.installKnative(helm, earlier)
			c.keepsWebhooks(func() { c.must(helm.upgrade(current, secondDomain)) })
			c.must(helm.rollBack())
			c.awaitWebhooksOwnRules()
			c.expectDomain("first.example.com")
			c.must(c.helm4(knative).upgrade(current, firstDomain))
			c.changeDomainAndRollBack(helm4{c, knative, "true"})
		})
	})
}

// istioPrerequisites has the parts of Istio that the chart net-istio needs.
const istioPrerequisites = `
{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gateways.networking.istio.io}
spec:
  group: networking.istio.io
  names: {kind: Gateway, plural: gateways}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// earlierKnative packages the chart of 0.3.0, which has the same files from upstream.
func (c cluster) earlierKnative() string {
	c.Helper()
	current, err := loader.Load(c.chart(knative))
	c.must(err)
	earlier, err := loader.Load("testdata/knative-serving-0.3.0")
	c.must(err)
	earlier.Metadata.Version, earlier.Files = "0.3.0", current.Files
	archive, err := chartutil.Save(earlier, c.dir)
	c.must(err)
	return archive
}

// installKnative returns once Knative's real webhook, and the aggregation of roles, have written their fields.
func (c cluster) installKnative(helm helmClient, chart string) {
	c.Helper()
	c.must(helm.install(chart, firstDomain))
	c.uninstallAtEnd(knative)
	c.start("knative-webhook", []string{
		"SYSTEM_NAMESPACE=" + knative, "WEBHOOK_NAME=webhook", "WEBHOOK_PORT=443",
		"STATEFUL_CONTROLLER_ORDINAL=webhook-0", "STATEFUL_SERVICE_NAME=webhook",
	})
	c.eventually(func() error {
		webhooks, err := c.webhooks()
		role, roleErr := c.RbacV1().ClusterRoles().Get(c.Context(), "knative-serving-admin", metav1.GetOptions{})
		if err = errors.Join(err, roleErr); err != nil {
			return err
		}
		if len(role.Rules) == 0 || slices.ContainsFunc(webhooks, func(w admissionv1.WebhookClientConfig) bool { return w.CABundle == nil }) {
			return errors.New("the role has no rules, or a webhook has no CA bundle")
		}
		_, err = c.CoreV1().ConfigMaps(knative).Patch(c.Context(), "config-autoscaler", types.MergePatchType,
			[]byte(`{"data": {"max-scale-up-rate": "fast"}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if !strings.Contains(fmt.Sprint(err), "denied the request") {
			return errors.Join(errors.New("the webhook does not check ConfigMaps"), err)
		}
		return nil
	})
}

// awaitWebhooksOwnRules waits until the webhook has replaced the one rule that upstream's files have.
func (c cluster) awaitWebhooksOwnRules() {
	c.Helper()
	c.eventually(func() error {
		defaulting, err := c.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(c.Context(), "webhook.serving.knative.dev", metav1.GetOptions{})
		c.must(err)
		validating, err := c.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(c.Context(), "validation.webhook.serving.knative.dev", metav1.GetOptions{})
		if c.must(err); len(defaulting.Webhooks[0].Rules) <= 1 || len(validating.Webhooks[0].Rules) <= 1 {
			return errors.New("the webhook has not written its rules")
		}
		return nil
	})
}

func (c cluster) webhooks() ([]admissionv1.WebhookClientConfig, error) {
	mutating, err := c.AdmissionregistrationV1().MutatingWebhookConfigurations().List(c.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	validating, err := c.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(c.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var webhooks []admissionv1.WebhookClientConfig
	for _, configuration := range mutating.Items {
		webhooks = append(webhooks, configuration.Webhooks[0].ClientConfig)
	}
	for _, configuration := range validating.Items {
		webhooks = append(webhooks, configuration.Webhooks[0].ClientConfig)
	}
	return webhooks, nil
}

// writtenByWebhook returns a value that changes whenever anything that the webhook owns changes, even briefly.
func (c cluster) writtenByWebhook() []any {
	c.Helper()
	secret, err := c.CoreV1().Secrets(knative).Get(c.Context(), "webhook-certs", metav1.GetOptions{})
	c.must(err)
	defaulting, err := c.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(c.Context(), "webhook.serving.knative.dev", metav1.GetOptions{})
	c.must(err)
	written := []any{secret.UID, string(secret.Data["ca-cert.pem"]), defaulting.UID, defaulting.Generation}
	for _, name := range []string{"config.webhook.serving.knative.dev", "validation.webhook.serving.knative.dev"} {
		validating, err := c.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(c.Context(), name, metav1.GetOptions{})
		c.must(err)
		written = append(written, validating.UID, validating.Generation)
	}
	return written
}

func (c cluster) changeDomainAndRollBack(helm helmClient) {
	c.Helper()
	c.must(helm.upgrade(c.chart(knative), secondDomain))
	c.expectDomain("second.example.com")
	if network := c.settings("network"); network["domain-template"] != hostTemplate || network["default-external-scheme"] != "https" {
		c.Errorf("config-network has %q", network)
	}
	c.must(helm.rollBack())
	c.expectDomain("first.example.com")
	if network := c.settings("network"); len(network) > 0 {
		c.Errorf("after the rollback, config-network has %q", network)
	}
}

// keepsWebhooks fails the test if Helm changes what the webhook has written, its rules included.
func (c cluster) keepsWebhooks(work func()) {
	c.Helper()
	before := c.writtenByWebhook()
	work()
	if diff := cmp.Diff(before, c.writtenByWebhook()); diff != "" {
		c.Errorf("the webhook's configurations or certificate have changed (-before +now):\n%s", diff)
	}
}

func (c cluster) settings(name string) map[string]string {
	c.Helper()
	configMap, err := c.CoreV1().ConfigMaps(knative).Get(c.Context(), "config-"+name, metav1.GetOptions{})
	c.must(err)
	delete(configMap.Data, "_example")
	return configMap.Data
}

func (c cluster) expectDomain(domain string) {
	c.Helper()
	if diff := cmp.Diff(map[string]string{domain: ""}, c.settings("domain")); diff != "" {
		c.Errorf("config-domain: -want +got:\n%s", diff)
	}
}

func (c cluster) expectError(err error, fragments string) {
	c.Helper()
	if err == nil || !strings.Contains(err.Error(), fragments) {
		c.Fatalf("want an error that says %s, got %v", fragments, err)
	}
}

// scale does to each Deployment of a namespace what a HorizontalPodAutoscaler would.
func (c cluster) scale(namespace string) {
	c.Helper()
	deployments, err := c.AppsV1().Deployments(namespace).List(c.Context(), metav1.ListOptions{})
	c.must(err)
	for _, d := range deployments.Items {
		scale, err := c.AppsV1().Deployments(namespace).GetScale(c.Context(), d.Name, metav1.GetOptions{})
		c.must(err)
		scale.Spec.Replicas = 2
		_, err = c.AppsV1().Deployments(namespace).UpdateScale(c.Context(), d.Name, scale, metav1.UpdateOptions{FieldManager: "kube-controller-manager"})
		c.must(err)
	}
}

func (c cluster) expectScaled(namespace string) {
	c.Helper()
	deployments, err := c.AppsV1().Deployments(namespace).List(c.Context(), metav1.ListOptions{})
	if c.must(err); len(deployments.Items) == 0 {
		c.Fatalf("%s has no Deployment", namespace)
	}
	for _, d := range deployments.Items {
		if *d.Spec.Replicas != 2 {
			c.Errorf("Helm has scaled %s back to %d", d.Name, *d.Spec.Replicas)
		}
	}
}
