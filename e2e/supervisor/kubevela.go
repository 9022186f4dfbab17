package supervisor

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	velaNamespace  = fleet.SecretNamespace
	velaCore       = "kubevela-vela-core"
	gatewayService = "kubevela-cluster-gateway-service"

	// The processes of a hub-only lab share one address, and Flotilla's webhook has the gateway's usual port.
	hubOnlyGatewayPort = "9445"
)

var kubeVelaValues = []string{
	"image.repository=" + lab.Mirror + "/oamdev/vela-core", "image.tag=lab",
	"multicluster.clusterGateway.image.repository=" + lab.Mirror + "/oamdev/cluster-gateway", "multicluster.clusterGateway.image.tag=lab",
	// Throttling would be measured as Flotilla's slowness.
	"resources.limits.cpu=2", "multicluster.clusterGateway.resources.limits.cpu=2",
}

// startKubeVela installs KubeVela's own chart. The chart's hooks create certificates and tighten the webhooks, with an
// image that cannot be built from a Go module, so the lab does their work.
func (s *supervisor) startKubeVela(ctx context.Context) error {
	objects, err := s.renderKubeVela(ctx)
	if err == nil && s.Authentication {
		err = errors.Join(
			// KubeVela acts as a user by name, and drops the group system:masters.
			s.command(ctx, "kubectl", "create", "clusterrolebinding", "lab-admin", "--clusterrole=cluster-admin", "--user=admin"),
			s.command(ctx, "kubectl", "apply", "-f", "examples/access/gateway.yaml"),
		)
	}
	if err != nil {
		return err
	}
	if err := s.hub.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: velaNamespace}}); err != nil {
		return err
	}
	certificate := map[string][]byte{"tls.crt": s.serving.Cert, "tls.key": s.serving.Key, "ca": s.ca.Cert}
	for _, name := range []string{"kubevela-vela-core-admission", "kubevela-vela-core-cluster-gateway-tls-v2"} {
		if err := s.hub.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: velaNamespace, Name: name}, Data: certificate}); err != nil {
			return err
		}
	}
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(velaNamespace) // The client drops it again for cluster-scoped kinds.
		}
		if s.HubOnly && object.GetKind() == "Service" {
			object.Object["spec"] = map[string]any{"type": "ExternalName", "externalName": "localhost"}
		}
		if err := await(ctx, object.GetKind()+" "+object.GetName(), func(ctx context.Context) error { return s.hub.Create(ctx, object) }); err != nil {
			return err
		}
	}
	if s.HubOnly {
		s.standInForKubelet(ctx)
	}
	if err := s.awaitKubeVela(ctx); err != nil {
		return err
	}
	// With no current env, vela delete has no default namespace.
	return s.command(ctx, "vela", "env", "init", "default", "--namespace=default")
}

func (s *supervisor) renderKubeVela(ctx context.Context) ([]*unstructured.Unstructured, error) {
	values := append(slices.Clone(kubeVelaValues), fmt.Sprint("authentication.enabled=", s.Authentication))
	if s.HubOnly {
		values = append(values, "multicluster.clusterGateway.port="+hubOnlyGatewayPort)
	}
	helm := exec.CommandContext(ctx, s.Paths["helm"], "template", "kubevela", filepath.Join(s.Modules["kubevela"].Dir, "charts", "vela-core"),
		"--namespace="+velaNamespace, "--no-hooks", "--include-crds", "--set="+strings.Join(values, ","))
	helm.Stderr = os.Stderr
	rendered, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", helm, err)
	}
	rendered = []byte(strings.NewReplacer(
		"caBundle: Cg==", "caBundle: "+base64.StdEncoding.EncodeToString(s.ca.Cert),
		"failurePolicy: Ignore", "failurePolicy: Fail",
		// The gateway that KubeVela pins no longer knows this gate.
		"APIPriorityAndFairness=false,", "",
		"initialDelaySeconds: 30", "initialDelaySeconds: 1",
	).Replace(string(rendered)))

	var objects, webhooks []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(rendered)); ; {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return slices.Concat(objects, webhooks), nil // Webhooks would refuse the definitions until vela-core runs.
		case err != nil:
			return nil, err
		case strings.HasSuffix(object.GetKind(), "WebhookConfiguration"):
			webhooks = append(webhooks, object)
		case object.GetKind() != "":
			objects = append(objects, object)
		}
	}
}

// awaitKubeVela waits until the gateway answers and the webhooks admit an Application.
func (s *supervisor) awaitKubeVela(ctx context.Context) error {
	return await(ctx, "KubeVela", func(ctx context.Context) error {
		gateways := &unstructured.UnstructuredList{}
		gateways.SetAPIVersion("cluster.core.oam.dev/v1alpha1")
		gateways.SetKind("ClusterGatewayList")
		probe := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: velaNamespace, Name: "probe"}}
		probe.Spec.Components = []common.ApplicationComponent{{Name: "probe", Type: "webservice", Properties: &runtime.RawExtension{Raw: []byte(`{"image":"none"}`)}}}
		return errors.Join(s.hub.List(ctx, gateways), s.hub.Create(ctx, probe, client.DryRunAll))
	})
}

// installCrossplane does what the addon cannot with authentication on: KubeVela
// installs charts as vela-core, which then has few rights of its own.
func (s *supervisor) installCrossplane(ctx context.Context) error {
	return s.command(ctx, "helm", "install", "crossplane", "oci://"+lab.Mirror+"/charts/crossplane", "--wait",
		"--namespace=crossplane-system", "--create-namespace", "--set=image.repository="+lab.Mirror+"/crossplane/crossplane")
}

func (s *supervisor) joinMembers(ctx context.Context) error {
	for _, name := range s.apiServers()[1:] {
		kubeconfig := s.pki(name + ".kubeconfig")
		only, err := exec.CommandContext(ctx, "kubectl", "config", "view", "--minify", "--flatten", "--context="+name).Output()
		if err = errors.Join(err, s.write(map[string][]byte{kubeconfig: only})); err != nil {
			return err
		}
		if err := s.command(ctx, "vela", "cluster", "join", kubeconfig, "--name="+name); err != nil {
			return err
		}
	}
	return nil
}
