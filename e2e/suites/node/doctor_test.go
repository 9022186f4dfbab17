package node

import (
	"testing"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

// expectDoctorHealthy expects flotilla doctor to find no problem, except with vela-core, whose image in the lab has no version,
// and which has not been restarted.
func (f fixture) expectDoctorHealthy() {
	f.Helper()
	f.AwaitDoctorHealthy("kubevela", "package")
}

func TestDoctorFindsCrossplanesFaults(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "doctor finds no problem", func(f fixture) {
		f.expectDoctorHealthy()
		f.AwaitDoctorFinding("provider", doctor.OK)
		f.Log(f.Do("flotilla", "doctor"))
	})
	step(t, "Crossplane and its packages are stopped", func(f fixture) {
		const namespace = "--namespace=crossplane-system"
		f.PauseAddon()
		f.Do("kubectl", "scale", namespace, "deployment/crossplane", "--replicas=0")
		f.Do("kubectl", "wait", namespace, "--for=delete", "--timeout="+f.Limit.String(), "pods", "--selector=app=crossplane")
		for check, object := range map[string]string{"function": "function/flotilla-function", "provider-helm": "provider/provider-helm"} {
			revision := f.Do("kubectl", "get", object, "--output=jsonpath={.status.currentRevision}")
			f.Do("kubectl", "scale", namespace, "deployment/"+revision, "--replicas=0")
			f.AwaitDoctorFinding(check, doctor.Fault, "scaled to zero", "deployment/"+revision+" --replicas=1")
			f.Do("kubectl", "scale", namespace, "deployment/"+revision, "--replicas=1")
		}
		f.AwaitDoctorFinding("crossplane", doctor.Fault, "kubectl scale -n crossplane-system deployment/crossplane --replicas=1")
		f.Do("kubectl", "scale", namespace, "deployment/crossplane", "--replicas=1")
		f.expectDoctorHealthy()
	})
	step(t, "its objects are wrong or missing", func(f fixture) {
		const image = lab.Registry + "/flotilla-function:v"
		pull := func(release string) {
			f.Do("kubectl", "patch", "function/flotilla-function", "--type=merge", `--patch={"spec": {"package": "`+image+release+`"}}`)
		}
		pull("0.0.0")
		f.AwaitDoctorFinding("function", doctor.Fault, image+"0.0.0 can be pulled")
		pull(flotilla.Version())
		f.Do("kubectl", "delete", "providerconfigs.helm.crossplane.io/flotilla")
		f.AwaitDoctorFinding("providerconfig", doctor.Fault, "ProviderConfig flotilla is missing", "vela addon upgrade")
		f.Do("kubectl", "delete", "xrd/vclusterenvironments.flotilla.oam.dev")
		f.AwaitDoctorFinding("xrd", doctor.Fault, "is missing", "vela addon upgrade")
		f.RepairAddon()
		f.expectDoctorHealthy()
	})
}
