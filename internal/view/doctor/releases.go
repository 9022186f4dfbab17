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

// releaseFacts are used to find stray Helm releases. KubeVela installs a chart on the hub whenever it
// renders one, even for another cluster, and never removes it. It did that for the Applications of
// Flotilla 0.3.0.
type releaseFacts struct {
	// records are the Secrets that Helm keeps for KubeVela's releases.
	records, applications []metav1.PartialObjectMetadata
	inventories           []v1alpha1.ClusterInventory
}

// childName matches the names that v1alpha1.NameForCluster returns.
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

func checkReleases(f fact[releaseFacts]) []Finding {
	if f.err != nil {
		return []Finding{readFailure(f.err, "list Secrets, Applications and ClusterInventories in all namespaces")}
	}
	var findings []Finding
	for _, record := range f.value.records {
		release := record.Labels["name"]
		finding := newFinding(Warning, "the Helm release %s/%s runs on the hub, though its chart was meant for another cluster", record.Namespace, release).
			withFix("on the hub, run helm uninstall %s --namespace %s --no-hooks", release, record.Namespace)
		if f.value.isStray(record) && !slices.ContainsFunc(findings, func(other Finding) bool { return other.Message == finding.Message }) {
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 {
		return []Finding{newFinding(OK, "no chart was left on the hub")}
	}
	return findings
}

// isStray reports whether a release can be uninstalled. It cannot if KubeVela would install it again, or
// if an Application may need its objects on the hub.
func (f releaseFacts) isStray(record metav1.PartialObjectMetadata) bool {
	owner, component := record.Labels[oam.LabelAppName], record.Labels[oam.LabelAppComponent]
	exists := slices.ContainsFunc(f.applications, func(app metav1.PartialObjectMetadata) bool { return app.Name == owner })
	// A child Application still exists if the cluster has delegated components. It has the same name as
	// the cluster's inventory.
	noLongerDelegated := slices.ContainsFunc(f.inventories, func(inventory v1alpha1.ClusterInventory) bool {
		return inventory.Name == owner && !inventory.Spec.Migrating &&
			slices.ContainsFunc(inventory.Spec.Components, func(c v1alpha1.InventoryComponent) bool { return c.Name == component && !c.Delegated })
	})
	return childName.MatchString(owner) && (!exists || noLongerDelegated) &&
		!slices.ContainsFunc(f.inventories, func(inventory v1alpha1.ClusterInventory) bool {
			return inventory.Spec.Cluster == fleet.Hub && slices.ContainsFunc(slices.Concat(inventory.Spec.Components, inventory.Spec.Dropped),
				func(c v1alpha1.InventoryComponent) bool { return c.Name == component })
		})
}
