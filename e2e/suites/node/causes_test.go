package node

import (
	"context"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

// until runs a command that breaks the lab, and returns a function that runs the command that fixes it. That also runs
// when the test ends, if it has not run before.
func (f fixture) until(breaking, mending string) (mend func()) {
	f.Helper()
	run := func(command string) {
		words := strings.Fields(command)
		_, err := f.User.Run(context.WithoutCancel(f.Context()), words[0], words[1:]...)
		f.Must(err)
	}
	run(breaking)
	mended := false
	mend = func() {
		if !mended {
			mended = true
			run(mending)
		}
	}
	f.Cleanup(mend)
	return mend
}

func TestTheStepAndDoctorNameTheCause(t *testing.T) {
	const name = "stuck"
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "no default StorageClass, then no node, then no image", func(f fixture) {
		const makeDefault = "kubectl annotate --overwrite storageclass/lab storageclass.kubernetes.io/is-default-class="
		f.DoctorFinds("networkpolicy", doctor.OK) // The probe's pods are already running, so the taint does not affect them.
		mendClass := f.until(makeDefault+"false", makeDefault+"true")
		mendNode := f.until("kubectl taint nodes --all reserved=yes:NoSchedule", "kubectl taint nodes --all reserved-")
		f.DoctorFinds("storage", doctor.Fault, "no default StorageClass")
		f.DoctorFinds("nodes", doctor.Fault, "tainted reserved=yes:NoSchedule", "vclusterTolerations")

		bothSay := func(things ...string) {
			f.Helper()
			f.StatusSays(name, things...)
			f.DoctorFinds("vclusters", doctor.Fault, things...)
		}
		f.Up(bareVCluster(name, "network: {isolated: true}"))
		bothSay("vcluster-stuck/data-stuck-0", "no default StorageClass")
		mendClass()
		bothSay("vcluster-stuck/stuck-0", "cannot be scheduled", "untolerated taint")

		const pod = " --namespace=vcluster-stuck pod/stuck-0 "
		image := f.Do("kubectl", strings.Fields("get"+pod+"--output=jsonpath={.spec.containers[0].image}")...)
		mendImage := f.until("kubectl set image"+pod+"syncer="+image+"-absent", "kubectl set image"+pod+"syncer="+image)
		mendNode()
		bothSay("cannot pull image", image+"-absent", "does not exist")
		mendImage()

		f.Running(name)
		for _, check := range []string{"storage", "nodes", "vclusters", "isolation"} {
			f.DoctorFinds(check, doctor.OK)
		}
	})
	step(t, "the network enforces no policy, and drops DNS", func(f fixture) {
		f.DoctorFinds("dns", doctor.Unchecked, "the hub has one node")
		enforce := func() { f.Must(f.User.EnforceNetworkPolicies(context.WithoutCancel(f.Context()), true)) }
		f.Cleanup(enforce)
		f.Must(f.User.EnforceNetworkPolicies(f.Context(), false))
		const rule = " FORWARD --protocol udp --destination-port 1053 --jump DROP"
		mendDNS := f.until("iptables --wait --table=mangle --insert"+rule, "iptables --wait --table=mangle --delete"+rule)
		f.DoctorFinds("networkpolicy", doctor.Fault, "enforces no NetworkPolicy", name)
		f.DoctorFinds("dns", doctor.Fault, "port 1053 (UDP)", "security group")

		enforce()
		mendDNS()
		f.DoctorFinds("networkpolicy", doctor.OK)
		f.DoctorFinds("dns", doctor.Unchecked, "the hub has one node")
	})
	step(t, "delete it", func(f fixture) {
		f.Do("vela", "delete", name, "--yes")
		f.expectGone(name)
	})
}
