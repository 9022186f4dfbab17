package fleetinfo

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	systemNamespace = "flotilla-system"
	// keyAllowedValues is written by the addon, and keyFleet by the controller.
	keyAllowedValues = "allowedValues"
	// The fleet is compressed, because a ConfigMap could otherwise hold only about 3,000 clusters.
	keyFleet = "fleet.json.gz"
)

// ConfigMap is where the fleet is published. The addon creates it.
var ConfigMap = client.ObjectKey{Namespace: systemNamespace, Name: "flotilla-fleet"}

// A snapshot is what the controller publishes.
type snapshot struct {
	Clusters  []cluster              `json:"clusters"`
	Sets      []set                  `json:"clusterSets,omitempty"`
	AddOns    map[string]fleet.AddOn `json:"addons,omitempty"`
	VClusters map[string]VCluster    `json:"vclusters,omitempty"`
}

type cluster struct {
	Name    string                   `json:"name"`
	Labels  map[string]string        `json:"labels,omitempty"`
	Version velatypes.ClusterVersion `json:"version"`
}

type set struct {
	Name string                  `json:"name"`
	Spec v1alpha1.ClusterSetSpec `json:"spec"`
}

func newSnapshot(inventory fleet.Inventory, addOns []v1alpha1.VClusterAddOn, environments []v1alpha1.VClusterEnvironment) snapshot {
	s := snapshot{AddOns: map[string]fleet.AddOn{}, VClusters: map[string]VCluster{}}
	for _, env := range environments {
		s.VClusters[env.Name] = vclusterOf(&env)
	}
	for _, c := range inventory.Clusters {
		s.Clusters = append(s.Clusters, cluster{c.Name, c.Labels, c.Version})
	}
	for _, object := range inventory.Sets {
		s.Sets = append(s.Sets, set{object.Name, object.Spec})
	}
	for _, object := range addOns {
		s.AddOns[object.Name] = fleet.AddOn{Requires: object.Spec.Requires}
	}
	return s
}

func (s snapshot) inventory() fleet.Inventory {
	inventory := fleet.Inventory{VClusters: fleet.VClusterRules{AddOns: s.AddOns}}
	for _, c := range s.Clusters {
		inventory.Clusters = append(inventory.Clusters, fleet.Cluster{Name: c.Name, Labels: c.Labels, Version: c.Version})
	}
	for _, published := range s.Sets {
		inventory.Sets = append(inventory.Sets, v1alpha1.ClusterSet{ObjectMeta: metav1.ObjectMeta{Name: published.Name}, Spec: published.Spec})
	}
	return inventory
}

func (s snapshot) encode() ([]byte, error) {
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	err := errors.Join(json.NewEncoder(compressor).Encode(s), compressor.Close())
	return data.Bytes(), err
}

// Read returns the fleet as the controller last published it, with the hub's rules for vClusters.
func Read(ctx context.Context, hub client.Reader) (fleet.Inventory, error) {
	published, err := get(ctx, hub)
	if err != nil {
		return fleet.Inventory{}, err
	}
	return Decode(published)
}

// Decode is like Read, for a caller that has the ConfigMap.
func Decode(published *corev1.ConfigMap) (fleet.Inventory, error) {
	s, allowedValues, err := decode(published)
	if err != nil {
		return fleet.Inventory{}, err
	}
	inventory := s.inventory()
	inventory.VClusters.AllowedValues = allowedValues
	return inventory, nil
}

func get(ctx context.Context, hub client.Reader) (*corev1.ConfigMap, error) {
	var published corev1.ConfigMap
	if err := hub.Get(ctx, ConfigMap, &published); err != nil {
		return nil, fmt.Errorf("cannot read the ConfigMap %s: %w", ConfigMap, err)
	}
	return &published, nil
}

func decode(published *corev1.ConfigMap) (s snapshot, allowedValues []string, _ error) {
	if published.BinaryData[keyFleet] == nil {
		return s, nil, fmt.Errorf("the controller has not yet written the ConfigMap %s; check it with flotilla doctor", ConfigMap)
	}
	text, err := gzip.NewReader(bytes.NewReader(published.BinaryData[keyFleet]))
	if err == nil {
		err = json.NewDecoder(text).Decode(&s)
	}
	if err = errors.Join(err, json.Unmarshal([]byte(published.Data[keyAllowedValues]), &allowedValues)); err != nil {
		return snapshot{}, nil, fmt.Errorf("the ConfigMap %s is damaged; delete it, and the addon creates it again: %w", ConfigMap, err)
	}
	return s, allowedValues, nil
}

// IsStale reports whether the controller is known to be down, so that Read may miss later changes.
func IsStale(ctx context.Context, hub client.Reader) bool {
	var controller appsv1.Deployment
	return hub.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: "flotilla"}, &controller) == nil && controller.Status.ReadyReplicas == 0
}
