package node

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/rights"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestAVClusterStaysInItsOwnNamespace(t *testing.T) {
	f := newFixture(t)
	var own corev1.Namespace
	f.Must(f.User.Hub.Get(t.Context(), types.NamespacedName{Name: "vcluster-" + rights.Member}, &own))
	if level := own.Labels["pod-security.kubernetes.io/enforce"]; level != "baseline" {
		t.Errorf("the namespace of the vCluster enforces %q, want baseline", level)
	}
	f.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: vcluster-taken}}`)
	f.Must(f.ApplyAs(rights.Administrator, rights.VCluster("taken", "")))
	f.Eventually(func() error {
		return suite.Contains(f.Do("kubectl", "get", "vclusterenvironment", "taken", "--output=jsonpath={.status}"), "Namespace vcluster-taken already exists")
	})
	if made := f.Do("kubectl", "get", "statefulsets", "--namespace=vcluster-taken", "--output=name"); strings.Contains(made, "statefulset") {
		t.Errorf("the existing namespace got %s", made)
	}
}

func TestTheProviderAnswersOnlyCallersWhoKnowAVClustersUID(t *testing.T) {
	newFixture(t).ExpectProviderNeedsUID(v1alpha1.KindVClusterEnvironment)
}

// With vClusters on, the addon gives the controller more rules.
func TestTheControllerHasNoRightThatItDoesNotNeed(t *testing.T) {
	newFixture(t).ExpectControllerHasNoExtraRights()
}

func TestNoSecretOfAVClusterIsShown(t *testing.T) {
	f := newFixture(t)
	f.Do("kubectl", "create", "secret", "generic", "copied", "--from-literal=password="+rights.Password)
	f.Must(f.ApplyAs(rights.Administrator, f.Edit(rights.VClusterApplication, "clusterSet: shared", "secrets: [copied], clusterSet: shared")))
	f.Running(rights.Member)
	f.ExpectNoSecretShown(map[string]string{
		"the controller's logs":                f.Do("kubectl", "logs", "--namespace=flotilla-system", "--selector=app.oam.dev/component=flotilla", "--tail=-1"),
		"Crossplane's and our function's logs": f.Do("kubectl", "logs", "--namespace=crossplane-system", "--selector=!none", "--tail=-1"),
	})
}

func TestADevelopersKubeconfigWorksInAVCluster(t *testing.T) {
	f := newFixture(t)
	f.Do("kubectl", "create", "namespace", "sandbox", f.ViaGateway())
	f.ExpectDeveloperConfined("sandbox")
}
