package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/flotilla-oam/flotilla/internal/vcluster/diagnosis"
)

const (
	storageAPI    = "storage.k8s.io/v1"
	noProvisioner = "kubernetes.io/no-provisioner"
)

// csiSuccessors maps Kubernetes's former built-in provisioners to the CSI drivers that now do their work.
var csiSuccessors = map[string]string{
	"kubernetes.io/aws-ebs":        "ebs.csi.aws.com",
	"kubernetes.io/azure-disk":     "disk.csi.azure.com",
	"kubernetes.io/azure-file":     "file.csi.azure.com",
	"kubernetes.io/cinder":         "cinder.csi.openstack.org",
	"kubernetes.io/gce-pd":         "pd.csi.storage.gke.io",
	"kubernetes.io/vsphere-volume": "csi.vsphere.vmware.com",
}

type storageFacts struct {
	classes fact[[]storagev1.StorageClass]
	// csiNodes and volumes are read only if the default class needs them.
	csiNodes fact[[]storagev1.CSINode]
	volumes  fact[[]corev1.PersistentVolume]
}

// csiDriver returns the CSI driver of a class, if the name of its provisioner shows that it has one.
func csiDriver(class storagev1.StorageClass) (driver string, isCSI bool) {
	driver = cmp.Or(csiSuccessors[class.Provisioner], class.Provisioner)
	return driver, !strings.Contains(driver, "/") && (strings.Contains(driver, "csi") || driver != class.Provisioner)
}

func (h hub) readStorage(ctx context.Context) storageFacts {
	f := storageFacts{classes: list[storagev1.StorageClass](ctx, h, ref{storageAPI, "StorageClass", "", ""}, "")}
	class, _ := diagnosis.DefaultClass(f.classes.value)
	if _, isCSI := csiDriver(class); isCSI {
		f.csiNodes = list[storagev1.CSINode](ctx, h, ref{storageAPI, "CSINode", "", ""}, "")
	} else if class.Provisioner == noProvisioner {
		f.volumes = list[corev1.PersistentVolume](ctx, h, ref{"v1", "PersistentVolume", "", ""}, "")
	}
	return f
}

func (f storageFacts) check() Finding {
	class, hasDefault := diagnosis.DefaultClass(f.classes.value)
	driver, isCSI := csiDriver(class)
	switch {
	case f.classes.err != nil:
		return readFailure(f.classes.err, "list StorageClasses")
	case !hasDefault:
		return newFinding(Fault, "the hub has no default StorageClass, so a vCluster that names none gets no volume").withFix(diagnosis.FixNoDefaultClass)
	case isCSI:
		return f.checkDriver(class.Name, driver)
	case class.Provisioner == noProvisioner:
		return f.checkVolumes(class.Name)
	}
	return newFinding(OK, "the default StorageClass is %s; only a claim can show whether its provisioner %s runs", class.Name, class.Provisioner)
}

func (f storageFacts) checkDriver(class, driver string) Finding {
	if f.csiNodes.err != nil {
		return readFailure(f.csiNodes.err, "list CSINodes")
	}
	for _, node := range f.csiNodes.value {
		if slices.ContainsFunc(node.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == driver }) {
			return newFinding(OK, "the default StorageClass is %s, and nodes have its driver %s", class, driver)
		}
	}
	return newFinding(Fault, "the default StorageClass %s needs the CSI driver %s, which no node has", class, driver).
		withFix("install that driver, or make another StorageClass the default")
}

func (f storageFacts) checkVolumes(class string) Finding {
	switch {
	case f.volumes.err != nil:
		return readFailure(f.volumes.err, "list PersistentVolumes")
	case slices.ContainsFunc(f.volumes.value, func(v corev1.PersistentVolume) bool {
		return v.Spec.StorageClassName == class && v.Status.Phase == corev1.VolumeAvailable
	}):
		return newFinding(OK, "the default StorageClass is %s, which has a free volume", class)
	}
	return newFinding(Warning, "the default StorageClass %s has no provisioner and no free volume, so a new vCluster gets none", class).
		withFix("create a PersistentVolume of that class for each vCluster, or make another StorageClass the default")
}
