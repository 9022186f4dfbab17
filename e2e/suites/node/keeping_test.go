package node

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	archive, archiveNamespace, archiveClaim = "archive", "vcluster-archive", "data-archive-0"

	joinArchive = "{name: make, type: join-cluster, properties: {components: [archive]}}"

	archiveUser = `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: depositor}, spec: {
  components: [{name: deposit, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: deposit}}]}}],
  policies: [{name: where, type: topology, properties: {clusters: [archive]}}]}}`
)

// archiveApplication returns an Application with a vCluster that has no add-ons.
func archiveApplication(volume, workflow string) string {
	return fmt.Sprintf(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: archive}, spec: {
  components: [{name: archive, type: vcluster, properties: {knativeServing: false, expose: LoadBalancer,
    values: {controlPlane: {statefulSet: {persistence: {volumeClaim: {%s}}}}}}}],
  workflow: {%s}}}`, volume, workflow)
}

func TestNoOrdinaryActionLosesAVCluster(t *testing.T) {
	joined := func(volume string) string { return archiveApplication(volume, "steps: ["+joinArchive+"]") }
	var volume types.UID
	// leavesData runs a step, after which the vCluster must be ready, on its first volume and with its marker data.
	leavesData := func(name string, act func(fixture)) {
		step(t, name, func(f fixture) {
			act(f)
			f.awaitEnvironmentMessage(archive, "Ready:")
			f.expectMarkerData(archive)
			if now := f.archiveVolume(); now != volume {
				f.Errorf("the volume was %s, and is %s", volume, now)
			}
		})
	}
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "create it", func(f fixture) {
		f.Up(joined("size: 1Gi"))
		f.Running(archive)
		f.writeMarkerData(archive)
		volume = f.archiveVolume()
	})
	leavesData("edits of its step are refused", editArchiveSteps)
	leavesData("an edit that vela up cannot see is harmless", editArchiveWorkflow)
	leavesData("its parts cannot be deleted", func(f fixture) {
		f.refused("still has vCluster archive", "kubectl", "delete", "vclusterenvironment", archive)
		for _, part := range []string{"namespace/" + archiveNamespace, "releases.helm.crossplane.io/vcluster.archive", "service/archive", "persistentvolumeclaim/" + archiveClaim} {
			f.refused("to delete the vCluster, delete", "kubectl", "delete", "--namespace="+archiveNamespace, part)
		}
	})
	leavesData("its volume grows, and changes in no other way", func(f fixture) {
		allowExpansion := func(allow bool) {
			f.Do("kubectl", "patch", "storageclass", "lab", fmt.Sprintf(`--patch={"allowVolumeExpansion": %t}`, allow))
		}
		pod := f.pods(archiveNamespace, "app", "vcluster")[0]
		f.Refused(joined("size: 512Mi"), "cannot shrink")
		f.Refused(joined("size: 1Gi, storageClass: fast"), "cannot change")
		f.refused("cannot shrink", "kubectl", "patch", "vclusterenvironment", archive, "--type=json",
			`--patch=[{"op": "replace", "path": "/spec/values/controlPlane/statefulSet/persistence/volumeClaim/size", "value": "512Mi"}]`)
		allowExpansion(false)
		f.Refused(joined("size: 2Gi"), "does not set allowVolumeExpansion")
		allowExpansion(true)
		f.Up(joined("size: 2Gi"))
		f.Running(archive)
		f.Must(suite.Contains(f.archiveClaim().Status.Capacity.Storage().String(), "2Gi"))
		if now := f.pods(archiveNamespace, "app", "vcluster")[0]; now.UID != pod.UID {
			f.Error("the vCluster's pod was replaced")
		}
	})
	leavesData("its StatefulSet is deleted", deleteArchiveStatefulSet)
	leavesData("a StatefulSet that owns its claim is deleted", func(f fixture) {
		f.Do("kubectl", "patch", "--namespace="+archiveNamespace, "statefulset", archive, `--patch={"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}}`)
		f.Eventually(func() error { return suite.Contains(fmt.Sprint(f.archiveClaim().OwnerReferences), "StatefulSet") })
		deleteArchiveStatefulSet(f)
	})
	leavesData("its Application cannot be deleted while another uses it", func(f fixture) {
		f.Up(archiveUser)
		f.Running("depositor")
		f.refused("in use by Application default/depositor", "vela", "delete", archive, "--yes")
		f.Do("vela", "delete", "depositor", "--yes")
		f.Running(archive)
	})
	step(t, "--cascade=foreground keeps the order", deleteArchiveInForeground)
}

func TestAVClusterIsKeptWhileFlotillaIsDown(t *testing.T) {
	application := archiveApplication("size: 1Gi", "steps: ["+joinArchive+"]")
	scale := func(f fixture, replicas string) {
		f.Do("kubectl", "scale", "--namespace=flotilla-system", "deployment/flotilla", "--replicas="+replicas)
	}
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "its step is skipped", func(f fixture) {
		f.Up(application)
		f.Running(archive)
		f.writeMarkerData(archive)
		scale(f, "0")
		f.Do("kubectl", "wait", "--for=delete", "--timeout="+f.Limit.String(), "--namespace=flotilla-system", "pods", "--selector=app.oam.dev/component=flotilla")
		f.Up(f.Edit(application, "name: make,", `name: make, if: "false",`))
		f.archiveConditionsContain(`failed calling webhook \"environment-deletion`)
		f.expectMarkerData(archive)
	})
	step(t, "its Service and its Application cannot be deleted until Flotilla is back", func(f fixture) {
		f.refused("service-deletion.flotilla.oam.dev", "kubectl", "delete", "--namespace="+archiveNamespace, "service", archive)
		f.refused("application-deletion.flotilla.oam.dev", "kubectl", "delete", "application", archive, "--wait=false")
		scale(f, "2")
		f.Eventually(func() error {
			_, err := f.User.Run(f.Context(), "kubectl", "delete", "application", archive, "--wait=false")
			return err
		})
		f.awaitDeleted(user.Namespace, "application/"+archive)
		f.expectGone(archive)
	})
}

func TestAnOrphanOutlivesDeletionInTheForeground(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "its pod, volume, route and certificate stay", func(f fixture) {
		f.storeCertificate(archive, "*.archive.example.com")
		f.Apply(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterEnvironment, metadata: {name: archive},
  spec: {deletionPolicy: Orphan, domain: archive.example.com, publish: {via: Ingress, tlsSecret: {namespace: default, name: archive}}}}`)
		f.awaitEnvironmentMessage(archive, "Ready:")
		volume, pod := f.archiveVolume(), f.pods(archiveNamespace, "app", "vcluster")[0]
		f.Do("kubectl", "delete", "vclusterenvironment", archive, "--cascade=foreground", "--timeout="+f.Limit.String())
		if left := f.Do("kubectl", "get", "namespace", archiveNamespace, "--output=jsonpath={.metadata.ownerReferences}{.metadata.deletionTimestamp}"); left != "" {
			f.Errorf("the namespace is still owned, or deleted: %s", left)
		}
		if now := f.pods(archiveNamespace, "app", "vcluster")[0]; now.UID != pod.UID || now.DeletionTimestamp != nil || f.archiveVolume() != volume {
			f.Error("the vCluster's pod or volume has gone")
		}
		f.Do("kubectl", "get", "service,ingress,secret", "archive-published", "--namespace="+archiveNamespace)
		f.Do("kubectl", "delete", "namespace", archiveNamespace)
		f.expectGone(archive)
	})
}

func (f fixture) archiveConditionsContain(fragment string) {
	f.Helper()
	f.Eventually(func() error {
		return suite.Contains(f.Do("kubectl", "get", "application", archive, "--output=jsonpath={.status.conditions}"), fragment)
	})
}

func editArchiveSteps(f fixture) {
	with := func(step string) string { return archiveApplication("size: 1Gi", "steps: ["+step+"]") }
	const refusal, deploy = "would delete the vCluster of component archive", "{name: make, type: deploy, properties: {policies: []}}"
	f.Refused(with(f.Edit(joinArchive, "name: make,", `name: make, if: "false",`)), refusal)
	for _, step := range []string{"{name: make, type: apply-component, properties: {component: archive}}", deploy} {
		f.Up(with(step))
		f.Running(archive)
		f.Refused(with("{name: idle, type: print-message-in-status, properties: {message: idle}}"), refusal)
	}
	rolledOut := f.Edit(with("{name: make, type: clusterset-deploy, properties: {policies: [where]}}"), "components: [",
		"policies: [{name: where, type: clusterset-topology, properties: {clusters: [local]}}], components: [{name: web, type: worker, properties: {image: web}}, ")
	f.Refused(rolledOut, refusal)
}

func editArchiveWorkflow(f fixture) {
	f.Apply(`{apiVersion: core.oam.dev/v1alpha1, kind: Workflow, metadata: {name: idle},
  steps: [{name: idle, type: print-message-in-status, properties: {message: idle}}]}`)
	f.Up(archiveApplication("size: 1Gi", "ref: idle"))
	f.archiveConditionsContain("vCluster archive is kept")
	f.Up(archiveApplication("size: 1Gi", "steps: ["+joinArchive+"]"))
	f.Running(archive)
}

func deleteArchiveStatefulSet(f fixture) {
	f.Running(archive)
	f.Do("kubectl", "delete", "--namespace="+archiveNamespace, "statefulset", archive)
	f.AwaitStatusContains(archive, "Healthy: ❌", "VCluster:")
	f.Running(archive)
	var set appsv1.StatefulSet
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: archiveNamespace, Name: archive}, &set))
	if claim := f.archiveClaim(); set.Status.ReadyReplicas != 1 || claim.DeletionTimestamp != nil || len(claim.OwnerReferences) > 0 {
		f.Errorf("the StatefulSet has %+v, and its claim %+v", set.Status, claim.ObjectMeta)
	}
}

// deleteArchiveInForeground holds the registration, which goes first, until the garbage collector has tried to delete the rest.
func deleteArchiveInForeground(f fixture) {
	f.Do("vela", "delete", archive, "--yes", "--orphan")
	f.Do("kubectl", "patch", "clusterregistration", archive, "--type=json", `--patch=[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/held"}]`)
	f.Do("kubectl", "delete", "vclusterenvironment", archive, "--cascade=foreground", "--wait=false")
	f.awaitEnvironmentMessage(archive, "Deleting: waiting for ClusterRegistration")
	f.Eventually(func() error {
		return suite.Contains(f.Do("cat", f.User.AuditLog()), "Namespace vcluster-archive is part of vCluster archive", "Release vcluster.archive is part of")
	})
	const deletions = "--output=jsonpath={.items[*].metadata.deletionTimestamp}"
	if deleted := f.Do("kubectl", "get", "--namespace="+archiveNamespace, deletions, "--selector=crossplane.io/composite=archive", "namespaces,releases.helm.crossplane.io,services"); strings.TrimSpace(deleted) != "" {
		f.Errorf("parts were deleted before the registration had gone, at %s", deleted)
	}

	f.Eventually(func() error {
		var r v1alpha1.ClusterRegistration
		if err := f.User.Hub.Get(f.Context(), client.ObjectKey{Name: archive}, &r); err != nil || len(r.Finalizers) > 1 {
			return errors.Join(err, fmt.Errorf("the registration has the finalizers %q", r.Finalizers))
		}
		r.Finalizers = nil
		return f.User.Hub.Update(f.Context(), &r)
	})
	f.Eventually(func() error { return f.Absent(f.User.Hub, "", archive, &v1alpha1.VClusterEnvironment{}) })
	f.expectGone(archive)
}

func (f fixture) archiveClaim() *corev1.PersistentVolumeClaim {
	f.Helper()
	claim := &corev1.PersistentVolumeClaim{}
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: archiveNamespace, Name: archiveClaim}, claim))
	return claim
}

func (f fixture) archiveVolume() types.UID {
	f.Helper()
	var volume corev1.PersistentVolume
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Name: f.archiveClaim().Spec.VolumeName}, &volume))
	return volume.UID
}

// refused expects a command to fail, with output that contains the fragment.
func (f fixture) refused(fragments, command string, args ...string) {
	f.Helper()
	out, err := f.User.Run(f.Context(), command, args...)
	if err == nil {
		f.Fatalf("%s %s was not refused:\n%s", command, strings.Join(args, " "), out)
	}
	f.Must(suite.Contains(out, fragments))
}
