package vclusterpreview

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// A VCluster is a rendered vcluster component.
type VCluster struct {
	Component *render.Component
	// Path is the component's path in its Application.
	Path *field.Path
	// Environment is its VClusterEnvironment.
	Environment *unstructured.Unstructured
	// Applied is false if no step would create it.
	Applied bool
}

// Render returns an Application's vClusters. It skips a component that does not render, because
// source.WithOwnClusters reports its problems.
func Render(ctx context.Context, revision *v1beta1.ApplicationRevision) []VCluster {
	app := &revision.Spec.Application
	var vclusters []VCluster
	for i, written := range app.Spec.Components {
		if !kubevela.IsVCluster(written) {
			continue
		}
		component, err := render.Prepare(revision, written)
		if err != nil {
			continue
		}
		objects, err := component.Render(ctx, fleet.Cluster{Name: fleet.Hub}, "")
		if err != nil || len(objects) == 0 || objects[0].GetKind() != v1alpha1.KindVClusterEnvironment {
			continue
		}
		environment := objects[0].DeepCopy()
		environment.SetNamespace("")
		setJoinLimits(environment, app, written.Name)
		vclusters = append(vclusters, VCluster{
			Component: component, Path: field.NewPath("spec", "components").Index(i),
			Environment: environment, Applied: admission.MayApply(app, written.Name),
		})
	}
	return vclusters
}

// joinLimits are the fields of spec.join.
type joinLimits struct {
	DNSTimeout string `json:"dnsTimeout"`
	Attempts   int64  `json:"attempts"`
}

// defaultLimits are the defaults of both the join-cluster step and VClusterEnvironment.
var defaultLimits = joinLimits{DNSTimeout: "5m", Attempts: 3}

// setJoinLimits sets spec.join as it will be on the hub. The limits of a join-cluster step replace those
// of the component.
func setJoinLimits(environment *unstructured.Unstructured, app *v1beta1.Application, component string) {
	limits := readSpec(environment, spec{Join: defaultLimits}).Join
	for _, step := range kubevela.Steps(app) {
		properties := struct {
			Components []string `json:"components"`
			joinLimits
		}{joinLimits: defaultLimits}
		if step.Type == kubevela.StepJoinCluster && json.Unmarshal(kubevela.RawProperties(step.Properties), &properties) == nil && slices.Contains(properties.Components, component) {
			limits = properties.joinLimits
		}
	}
	// The definition always renders a spec, so this cannot fail.
	_ = unstructured.SetNestedMap(environment.Object, map[string]any{"dnsTimeout": limits.DNSTimeout, "attempts": limits.Attempts}, "spec", "join")
}

// spec has the fields of a VClusterEnvironment's spec that are checked or explained.
type spec struct {
	Version        string                  `json:"version"`
	ClusterSet     string                  `json:"clusterSet"`
	Labels         map[string]string       `json:"labels"`
	Expose         string                  `json:"expose"`
	Host           string                  `json:"host"`
	Values         map[string]any          `json:"values"`
	AddOns         map[string]addOnChoice  `json:"addons"`
	Sleep          *v1alpha1.SleepSchedule `json:"sleep"`
	DeletionPolicy string                  `json:"deletionPolicy"`
	Join           joinLimits              `json:"join"`
}

// An addOnChoice is an environment's settings for one add-on. It turns the add-on on, unless enabled is false.
type addOnChoice struct {
	Enabled *bool          `json:"enabled"`
	Values  map[string]any `json:"values"`
}

func (c addOnChoice) off() bool { return c.Enabled != nil && !*c.Enabled }

// readSpec decodes an environment's spec on top of defaults. It ignores a field of the wrong type, which
// checkSchema reports.
func readSpec(environment *unstructured.Unstructured, defaults spec) spec {
	data, _ := json.Marshal(environment.Object["spec"])
	_ = json.Unmarshal(data, &defaults)
	return defaults
}
