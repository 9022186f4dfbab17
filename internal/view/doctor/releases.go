package doctor

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// KubeVela installs a chart on the hub whenever it renders one, also for another
// cluster, and never removes it. It did so for Flotilla 0.3.0's Applications.
type releaseFacts struct {
	// records are the Secrets that Helm keeps for KubeVela's releases.
	records, applications []metav1.PartialObjectMetadata
	inventories           []v1alpha1.ClusterInventory
}

// childName fits the names that v1alpha1.NameForCluster gives.
var childName = regexp.MustCompile(`-[0-9a-f]{8}$`)

func (h hub) readReleases(ctx context.Context) (f fact[releaseFacts]) {
	records := listMetadata(ctx, h, ref{apiVersion: "v1", kind: "Secret"}, "owner=helm,"+oam.LabelAppName)
	if f.value.records, f.err = records.value, records.err; len(records.value) == 0 {
		return f
	}
	applications := listMetadata(ctx, h, ref{apiVersion: velaAPI, kind: "Application"}, "")
	inventories := list[v1alpha1.ClusterInventory](ctx, h, ref{apiVersion: v1alpha1.GroupVersion.String(), kind: "ClusterInventory"}, "")
	f.value.applications, f.value.inventories, f.err = applications.value, inventories.value, errors.Join(applications.err, inventories.err)
	return f
}

func judgeReleases(f fact[releaseFacts]) []Finding {
	if f.err != nil {
		return []Finding{unread(f.err, "list Secrets, Applications and ClusterInventories in all namespaces")}
	}
	var findings []Finding
	for _, record := range f.value.records {
		release := record.Labels["name"]
		finding := found(Warning, "the Helm release %s/%s runs on the hub, though its chart was meant for another cluster", record.Namespace, release).
			curedBy("on the hub, run helm uninstall %s --namespace %s --no-hooks", release, record.Namespace)
		if f.value.isStray(record) && !slices.ContainsFunc(findings, func(other Finding) bool { return other.Message == finding.Message }) {
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 {
		return []Finding{found(OK, "no chart was left on the hub")}
	}
	return findings
}

// isStray is false for a release that KubeVela would install again, or whose objects an Application may want on the hub.
func (f releaseFacts) isStray(record metav1.PartialObjectMetadata) bool {
	owner, component := record.Labels[oam.LabelAppName], record.Labels[oam.LabelAppComponent]
	exists := slices.ContainsFunc(f.applications, func(app metav1.PartialObjectMetadata) bool { return app.Name == owner })
	// A child lives on for a cluster's delegated components, under the name of its inventory.
	takenFromIt := slices.ContainsFunc(f.inventories, func(inventory v1alpha1.ClusterInventory) bool {
		return inventory.Name == owner && !inventory.Spec.Migrating &&
			slices.ContainsFunc(inventory.Spec.Components, func(c v1alpha1.InventoryComponent) bool { return c.Name == component && !c.Delegated })
	})
	return childName.MatchString(owner) && (!exists || takenFromIt) &&
		!slices.ContainsFunc(f.inventories, func(inventory v1alpha1.ClusterInventory) bool {
			return inventory.Spec.Cluster == fleet.Hub && slices.ContainsFunc(slices.Concat(inventory.Spec.Components, inventory.Spec.Dropped),
				func(c v1alpha1.InventoryComponent) bool { return c.Name == component })
		})
}
