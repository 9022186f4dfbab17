package source

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// membership holds the set and labels that a vcluster component or a join-cluster step gives a cluster.
type membership struct {
	ClusterSet string            `json:"clusterSet"`
	Labels     map[string]string `json:"labels"`
}

// WithOwnClusters returns the fleet as it will be once an Application has
// created its vClusters and joined its other clusters. The fleet is usable even
// if there are problems.
func WithOwnClusters(ctx context.Context, inventory fleet.Inventory, revision *v1beta1.ApplicationRevision) (fleet.Fleet, input.Problems) {
	return withClusters(inventory, &revision.Spec.Application, func(i int) (string, membership, error) { return renderEnvironment(ctx, revision, i) })
}

// WithWrittenClusters is WithOwnClusters for a caller that has no definitions. It reads a vcluster's properties as they are written.
func WithWrittenClusters(inventory fleet.Inventory, app *v1beta1.Application) (fleet.Fleet, input.Problems) {
	return withClusters(inventory, app, func(i int) (string, membership, error) {
		name, m := intendedCluster(app.Spec.Components[i])
		return name, m, nil
	})
}

func withClusters(inventory fleet.Inventory, app *v1beta1.Application, read func(component int) (string, membership, error)) (fleet.Fleet, input.Problems) {
	var problems input.Problems
	present, clusters := inventory.Fleet(), inventory.Clusters
	add := func(name string, m membership) {
		c, exists := present.Get(name)
		if !exists {
			c = fleet.Cluster{Name: name, Version: fleet.DefaultVersion}
		}
		labels := map[string]string{}
		maps.Copy(labels, c.Labels)
		maps.Copy(labels, m.Labels)
		if m.ClusterSet != "" {
			labels[v1alpha1.LabelClusterSet] = m.ClusterSet
		}
		c.Labels = labels
		clusters = append(clusters, c)
	}

	for i, component := range app.Spec.Components {
		if !kubevela.IsVCluster(component) {
			continue
		}
		name, m, err := read(i)
		if err != nil {
			problems = append(problems, render.Problems(err, component.Name, field.NewPath("spec", "components").Index(i))...)
			name, m = intendedCluster(component)
		}
		add(name, m)
	}
	for _, step := range kubevela.Steps(app) {
		if step.Type != kubevela.StepJoinCluster {
			continue
		}
		join, found := kubevela.ReadJoin(app, step)
		problems = append(problems, found...)
		if join.Name != "" {
			add(join.Name, membership{join.ClusterSet, join.Labels})
		}
	}
	inventory.Clusters = clusters
	return inventory.Fleet(), problems
}

// intendedCluster reads as much as it can from a vcluster component that does not render. Without that cluster, there
// would be a second, misleading problem about its set being empty.
func intendedCluster(component common.ApplicationComponent) (string, membership) {
	var properties struct {
		membership
		Name string `json:"name"`
	}
	_ = json.Unmarshal(kubevela.RawProperties(component.Properties), &properties) // Unmarshal fills in the valid fields even if it fails.
	return cmp.Or(properties.Name, component.Name), properties.membership
}

func renderEnvironment(ctx context.Context, revision *v1beta1.ApplicationRevision, index int) (string, membership, error) {
	component, err := render.Prepare(revision, revision.Spec.Application.Spec.Components[index])
	if err != nil {
		return "", membership{}, err
	}
	objects, err := component.Render(ctx, fleet.Cluster{Name: fleet.Hub}, "")
	if err != nil || len(objects) == 0 {
		return "", membership{}, err
	}
	var environment struct {
		Spec membership `json:"spec"`
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Object, &environment)
	return objects[0].GetName(), environment.Spec, err
}
