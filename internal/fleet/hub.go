package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
)

// KubeVela keeps each registered cluster as a Secret in this namespace, with this label.
const (
	SecretNamespace     = "vela-system"
	LabelCredentialType = "cluster.core.oam.dev/cluster-credential-type"
)

// An Inventory is the data that a Fleet is built from. Both lists are sorted by name.
type Inventory struct {
	Clusters []Cluster
	Sets     []v1alpha1.ClusterSet
	// VClusters is used only by previews. ReadHub leaves it empty.
	VClusters VClusterRules
	// CRDs is passed on to the Fleet. ReadHub leaves it nil.
	CRDs schemas.Source
}

// Fleet builds the Fleet, with the members of each set.
func (inv Inventory) Fleet() Fleet {
	f := New(inv.Clusters, inv.Sets)
	f.CRDs = inv.CRDs
	return f
}

// SecretMetadata returns an empty object for reading only the metadata of a cluster Secret.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// ReadHub lists the hub's clusters and sets. It reads no credentials. As in
// KubeVela, a cluster with no recorded version has the hub's.
func ReadHub(ctx context.Context, hub client.Reader, hubVersion version.Info) (Inventory, error) {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := hub.List(ctx, secrets, client.InNamespace(SecretNamespace), client.HasLabels{LabelCredentialType}); err != nil {
		return Inventory{}, fmt.Errorf("cannot list clusters: %w", err)
	}
	var sets v1alpha1.ClusterSetList
	if err := hub.List(ctx, &sets); err != nil {
		return Inventory{}, fmt.Errorf("cannot list ClusterSets: %w", err)
	}

	inv := Inventory{Clusters: []Cluster{{Name: Hub, Version: VersionOf(hubVersion)}}, Sets: sets.Items}
	for _, secret := range secrets.Items {
		c := Cluster{Name: secret.Name, Labels: secret.Labels}
		if json.Unmarshal([]byte(secret.Annotations[velatypes.AnnotationClusterVersion]), &c.Version) != nil || c.Version.Minor == "" {
			c.Version = VersionOf(hubVersion)
		}
		inv.Clusters = append(inv.Clusters, c)
	}
	slices.SortFunc(inv.Clusters, func(a, b Cluster) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(inv.Sets, func(a, b v1alpha1.ClusterSet) int { return strings.Compare(a.Name, b.Name) })
	return inv, nil
}

// VersionOf converts an API server's version to KubeVela's form.
func VersionOf(info version.Info) velatypes.ClusterVersion {
	return velatypes.ClusterVersion{Major: info.Major, Minor: info.Minor, GitVersion: info.GitVersion, Platform: info.Platform}
}
