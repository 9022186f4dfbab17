package node

import (
	"context"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

// breakLab runs a command that breaks the lab, and returns a function that runs the command that fixes it. That also runs
// when the test ends, if it has not run before.
func (f fixture) breakLab(breaking, restoring string) (restore func()) {
	f.Helper()
	run := func(command string) {
		words := strings.Fields(command)
		_, err := f.User.Run(context.WithoutCancel(f.Context()), words[0], words[1:]...)
		f.Must(err)
	}
	run(breaking)
	restored := false
	restore = func() {
		if !restored {
			restored = true
			run(restoring)
		}
	}
	f.Cleanup(restore)
	return restore
}

func TestTheStepAndDoctorReportTheCause(t *testing.T) {
	const name = "stuck"
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "no default StorageClass, then no node, then no image", func(f fixture) {
		const makeDefault = "kubectl annotate --overwrite storageclass/lab storageclass.kubernetes.io/is-default-class="
		f.AwaitDoctorFinding("networkpolicy", doctor.OK) // The probe's pods are already running, so the taint does not affect them.
		restoreClass := f.breakLab(makeDefault+"false", makeDefault+"true")
		restoreNode := f.breakLab("kubectl taint nodes --all reserved=yes:NoSchedule", "kubectl taint nodes --all reserved-")
		f.AwaitDoctorFinding("storage", doctor.Fault, "no default StorageClass")
		f.AwaitDoctorFinding("nodes", doctor.Fault, "tainted reserved=yes:NoSchedule", "vclusterTolerations")

		bothSay := func(fragments ...string) {
			f.Helper()
			f.AwaitStatusContains(name, fragments...)
			f.AwaitDoctorFinding("vclusters", doctor.Fault, fragments...)
		}
		f.Up(bareVCluster(name, "network: {isolated: true}"))
		bothSay("vcluster-stuck/data-stuck-0", "no default StorageClass")
		restoreClass()
		bothSay("vcluster-stuck/stuck-0", "cannot be scheduled", "untolerated taint")

		const pod = " --namespace=vcluster-stuck pod/stuck-0 "
		image := f.Do("kubectl", strings.Fields("get"+pod+"--output=jsonpath={.spec.containers[0].image}")...)
		restoreImage := f.breakLab("kubectl set image"+pod+"syncer="+image+"-absent", "kubectl set image"+pod+"syncer="+image)
		restoreNode()
		bothSay("cannot pull image", image+"-absent", "does not exist")
		restoreImage()

		f.Running(name)
		for _, check := range []string{"storage", "nodes", "vclusters", "isolation"} {
			f.AwaitDoctorFinding(check, doctor.OK)
		}
	})
	step(t, "the network enforces no policy, and drops DNS", func(f fixture) {
		f.AwaitDoctorFinding("dns", doctor.Unchecked, "the hub has one node")
		enforce := func() { f.Must(f.User.EnforceNetworkPolicies(context.WithoutCancel(f.Context()), true)) }
		f.Cleanup(enforce)
		f.Must(f.User.EnforceNetworkPolicies(f.Context(), false))
		const rule = " FORWARD --protocol udp --destination-port 1053 --jump DROP"
		restoreDNS := f.breakLab("iptables --wait --table=mangle --insert"+rule, "iptables --wait --table=mangle --delete"+rule)
		f.AwaitDoctorFinding("networkpolicy", doctor.Fault, "enforces no NetworkPolicy", name)
		f.AwaitDoctorFinding("dns", doctor.Fault, "port 1053 (UDP)", "security group")

		enforce()
		restoreDNS()
		f.AwaitDoctorFinding("networkpolicy", doctor.OK)
		f.AwaitDoctorFinding("dns", doctor.Unchecked, "the hub has one node")
	})
	step(t, "delete it", func(f fixture) {
		f.Do("vela", "delete", name, "--yes")
		f.expectGone(name)
	})
}
