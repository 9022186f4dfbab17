package rights

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/flotilla-oam/flotilla/compositions"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{HubOnly: true, Members: 1, Authentication: true}, m.Run))
}

const configMap = `type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, data: {a: b}}]}`

const joinMember = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: member}
spec:
  components: []
  workflow:
    steps: [{name: join, type: join-cluster, properties: {name: member, clusterSet: shared, kubeconfigSecretRef: {name: member}}}]
`

// newFixture returns a fixture whose member is the lab's second API server.
func newFixture(t *testing.T) Fixture {
	return NewFixture(t, func(f Fixture) string {
		f.serveVClusterEnvironments()
		config, err := f.User.Kubeconfig("member1")
		f.Must(err)
		f.Must(f.User.StoreKubeconfig(t.Context(), Member, config))
		return joinMember
	})
}

// serveVClusterEnvironments creates the CRD that Crossplane would derive from the XRD. Nothing reconciles the
// objects, but RBAC and the admission policies apply to them.
func (f Fixture) serveVClusterEnvironments() {
	f.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	f.Must(yaml.Unmarshal(compositions.XRD, &crd)) // An XRD has a CRD's fields, except storage.
	crd.APIVersion, crd.Kind = apiextensionsv1.SchemeGroupVersion.String(), "CustomResourceDefinition"
	crd.Spec.Versions[0].Storage = true
	manifest, err := json.Marshal(crd)
	f.Must(err)
	f.Apply(string(manifest))
	f.Eventually(func() error {
		_, err := f.User.RunOn(f.Context(), VCluster("new", ""), "kubectl", "create", "--validate=false", dryRun)
		return err
	})
}

// awaitStepMessage waits until the status of an Application contains every fragment.
func (f Fixture) awaitStepMessage(application string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		var app v1beta1.Application
		err := f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: user.Namespace, Name: application}, &app)
		return errors.Join(err, suite.Contains(strings.ReplaceAll(user.Describe(&app), `\"`, `"`), fragments...))
	})
}
