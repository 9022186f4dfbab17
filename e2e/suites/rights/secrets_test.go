package rights

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// A cluster's own admission control may quote what it refuses.
const quotingPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: quoting}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], resourceNames: [quoted], operations: [CREATE]}]
  validations: [{expression: "false", messageExpression: "'too weak: ' + string(object.data.password)"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: quoting}
spec: {policyName: quoting, validationActions: [Deny]}
`

func TestNoSecretValueIsShown(t *testing.T) {
	f := newFixture(t)
	_, err := f.User.RunOn(t.Context(), quotingPolicy, "kubectl", "apply", "--validate=false", f.ViaGateway())
	f.Must(err)
	f.Eventually(func() error {
		_, err := f.User.Run(t.Context(), "kubectl", "create", "secret", "generic", "quoted", "--from-literal=password=any", dryRun, f.ViaGateway())
		return refusal(err, "too weak")
	})
	secret := fmt.Sprintf(`type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: Secret, stringData: {password: %s}}]}`, Password)
	for name, override := range map[string]string{
		"delivered": labelled,
		"quoted":    labelled,
		"bad-patch": fmt.Sprintf(`mergePatch: {stringData: {$patch: mingle, second: %s}}`, Password),
		"bad-data":  fmt.Sprintf(`mergePatch: {data: {second: "%s!"}}`, Password),
		"bad-test":  `specOverride: [{op: test, path: /stringData/password, value: other}]`,
	} {
		f.Must(f.ApplyAs(Tenant, deployment(name, secret, toShared, override)))
	}
	f.Running("delivered")
	f.ClusterStatus("quoted-ship", Member, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "too weak: "+masking.Masked)
	for _, name := range []string{"bad-patch", "bad-data", "bad-test"} {
		f.RolloutStatus(name+"-ship", v1alpha1.ReasonInvalidPlan)
		f.awaitStepMessage(name, "no cluster was changed")
	}

	config, err := f.User.Kubeconfig("hub")
	f.Must(err)
	config.AuthInfos["user"] = &clientcmdapi.AuthInfo{Token: Password}
	f.Must(f.User.StoreKubeconfig(t.Context(), "kubeconfig", config))
	f.Must(f.ApplyAs(Administrator, registration("rejected", "")))
	f.awaitRegistrationStatus("rejected", "rejects the credentials")
	f.Do("kubectl", "create", "secret", "generic", "copied", "--from-literal=password="+Password)
	f.Must(f.ApplyAs(Administrator, f.Edit(registration("copying", "secrets: [{namespace: default, name: copied}]"), "name: kubeconfig", "name: "+Member)))
	f.awaitRegistrationStatus("copying", `"stage":"Joined"`)
	f.Eventually(func() error {
		return f.Cluster(Member).Get(t.Context(), client.ObjectKey{Namespace: user.Namespace, Name: "copied"}, &corev1.Secret{})
	})

	f.Must(suite.Contains(f.eventMessages(), masking.Masked))
	log, err := os.ReadFile(f.User.Path("logs", lab.Controller+".log"))
	f.Must(err)
	f.ExpectNoSecretShown(map[string]string{"the controller's logs": string(log)})
}
