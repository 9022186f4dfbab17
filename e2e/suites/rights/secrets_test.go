package rights

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

const password = "correct-horse-battery"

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
	_, err := f.User.RunOn(t.Context(), quotingPolicy, "kubectl", "apply", "--validate=false", f.viaGateway())
	f.Must(err)
	f.Eventually(func() error {
		_, err := f.User.Run(t.Context(), "kubectl", "create", "secret", "generic", "quoted", "--from-literal=password=any", dryRun, f.viaGateway())
		return refusal(err, "too weak")
	})
	secret := fmt.Sprintf(`type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: Secret, stringData: {password: %s}}]}`, password)
	for name, override := range map[string]string{
		"delivered": labelled,
		"quoted":    labelled,
		"bad-patch": fmt.Sprintf(`mergePatch: {stringData: {$patch: mingle, second: %s}}`, password),
		"bad-data":  fmt.Sprintf(`mergePatch: {data: {second: "%s!"}}`, password),
		"bad-test":  `specOverride: [{op: test, path: /stringData/password, value: other}]`,
	} {
		f.Must(f.as(tenant, deployment(name, secret, toShared, override)))
	}
	f.Running("delivered")
	f.ClusterStatus("quoted-ship", member, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, "too weak: "+masking.Masked)
	for _, name := range []string{"bad-patch", "bad-data", "bad-test"} {
		f.RolloutStatus(name+"-ship", v1alpha1.ReasonInvalidPlan)
		f.stepSays(name, "no cluster was changed")
	}

	config, err := f.User.Kubeconfig("hub")
	f.Must(err)
	config.AuthInfos["user"] = &clientcmdapi.AuthInfo{Token: password}
	f.Must(f.User.StoreKubeconfig(t.Context(), "kubeconfig", config))
	f.Must(f.as(administrator, registration("rejected", "")))
	f.registrationSays("rejected", "rejects the credentials")
	f.Do("kubectl", "create", "secret", "generic", "copied", "--from-literal=password="+password)
	f.Must(f.as(administrator, f.Edit(memberApplication, "clusterSet: shared", "secrets: [copied], clusterSet: shared")))
	f.Running(member)

	shown := map[string]string{
		"statuses":                             f.Do("kubectl", "get", "flotilla,applications", "--output=jsonpath={.items[*].status}"),
		"Events":                               f.Do("kubectl", "get", "events", "--all-namespaces", "--output=jsonpath={.items[*].message}"),
		"our logs":                             f.Do("kubectl", "logs", "--namespace=flotilla-system", "--selector=app.oam.dev/component=flotilla", "--tail=-1"),
		"Crossplane's and our function's logs": f.Do("kubectl", "logs", "--namespace=crossplane-system", "--selector=!none", "--tail=-1"),
	}
	f.Must(suite.Says(shown["Events"], masking.Masked))
	key := f.Do("kubectl", "get", "secret", member, "--namespace=vela-system", `--output=jsonpath={.data.tls\.key}`)
	for place, text := range shown {
		for _, value := range []string{password, base64.StdEncoding.EncodeToString([]byte(password)), key[:80], "PRIVATE KEY"} {
			if at := strings.Index(text, value); at >= 0 || text == "" {
				t.Errorf("%s are empty, or show a Secret: %s", place, text[max(0, at-300):max(0, at)])
			}
		}
	}
}
