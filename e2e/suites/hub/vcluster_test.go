package hub

import (
	"fmt"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestValuesOutsideTheAllowListAreRefused(t *testing.T) {
	f := parallel(t, "values")
	with := func(values string) string {
		return f.Edit(f.shop(), "{clusterSet: prod,", "{values: "+values+", clusterSet: prod,")
	}
	for values, path := range map[string]string{
		"{plugins: {mine: {image: mine}}}":                                 "values.plugins",
		"{controlPlane: {statefulSet: {resources: {}, image: {tag: my}}}}": "values.controlPlane.statefulSet.image",
		"{controlPlane: {statefulSet: [image]}}":                           "values.controlPlane.statefulSet",
		"{logging.encoding: json}":                                         "values.logging.encoding",
	} {
		f.Refused(with(values), "a vCluster may not set "+path+";", "allowedValues")
	}
	f.Up(with("{controlPlane: {statefulSet: {resources: {limits: {memory: 3Gi}}}}, logging: {encoding: json}}"))
}

func TestOrphanIsConsentOnlyAfterTheWorkflowAppliedIt(t *testing.T) {
	f := parallel(t, "orphaning")
	orphaning := f.Edit(f.shop(), "{clusterSet: prod,", "{deletionPolicy: Orphan, clusterSet: prod,")
	f.Up(orphaning)
	f.Refused(f.Edit(orphaning, "shop-prod", "shop-live"), "let the workflow finish")
}

func TestAnEditOfTheStepsMayNotDropAVCluster(t *testing.T) {
	f := parallel(t, "unstepped")
	with := func(step string) string {
		return f.fill(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME}, spec: {
  components: [{name: NAME, type: vcluster}], workflow: {steps: [{name: hold, type: suspend}, ` + step + `]}}}`)
	}
	for _, step := range []string{
		"{name: make, type: join-cluster, properties: {components: [NAME]}}",
		"{name: make, type: apply-component, properties: {component: NAME}}",
		"{name: make, type: deploy, properties: {policies: []}}",
	} {
		f.Up(with(step))
		f.Refused(with(f.Edit(step, "name: make,", `name: make, if: "false",`)), "would delete the vCluster", "remove the if")
		f.Refused(with(""), "would delete the vCluster", "list it in the components of a join-cluster step")
	}
}

func TestOnlyWhoMayReadASecretMayHaveItCopied(t *testing.T) {
	f := parallel(t, "copier")
	f.Do("kubectl", "create", "clusterrole", f.name, "--verb=create,get,patch", "--resource=clusterregistrations.flotilla.oam.dev")
	f.Do("kubectl", "create", "clusterrolebinding", f.name, "--clusterrole="+f.name, "--user="+f.name)
	f.Do("kubectl", "create", "role", f.name, "--verb=get", "--resource=secrets", "--resource-name=mine")
	f.Do("kubectl", "create", "rolebinding", f.name, "--role="+f.name, "--user="+f.name)
	registration := func(kubeconfig, copied string) string {
		return fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterRegistration, metadata: {name: %s}, spec: {forProvider: {
  kubeconfigSecretRef: {namespace: default, name: %s}, secrets: [{namespace: default, name: %s}]}}}`, f.name, kubeconfig, copied)
	}
	try := func(manifest string) (string, error) {
		return f.User.RunOn(f.Context(), manifest, "kubectl", "apply", "--dry-run=server", "--validate=false", "--as="+f.name)
	}
	const refusal = "copier may not get the Secret default/theirs"
	f.Eventually(func() error {
		_, err := try(registration("mine", "mine"))
		return err
	})
	out, _ := try(registration("mine", "theirs"))
	f.Must(suite.Contains(out, refusal))

	// A Secret that an administrator has listed may stay listed, but may not be copied to another cluster.
	f.Apply(registration("unwritten", "theirs"))
	_, err := try(f.Edit(registration("unwritten", "theirs"), "secrets:", "attempts: 5, secrets:"))
	f.Must(err)
	out, _ = try(registration("mine", "theirs"))
	f.Must(suite.Contains(out, refusal))
	f.Do("kubectl", "delete", "clusterregistration", f.name)
}
