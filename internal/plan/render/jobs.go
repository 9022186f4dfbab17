package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	"github.com/oam-dev/kubevela/pkg/definition"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
	"github.com/flotilla-oam/flotilla/internal/plan/render/worker"
)

// A job is a request to the worker. It converts a definition, runs a health check or a chart, or renders a component.
type job struct {
	Definition string
	Health     *healthJob
	Chart      *helmchart.Job

	Revision           *v1beta1.ApplicationRevision
	Spec               common.ApplicationComponent
	ReplicaKey         string // Spec does not encode it as JSON.
	SpecHash           string
	Namespace, Cluster string
	Version            velatypes.ClusterVersion
	AsKubeVela         bool
}

type response struct {
	Definition []byte
	Health     Health
	Chart      helmchart.Output
	Objects    []responseObject
	Problems   input.Problems
	Error      string
}

type responseObject struct {
	Output, Trait, Cluster string
	Stage                  Stage
	Fields                 map[string]any
}

// ConvertDefinition turns a definition in CUE into its Kubernetes object, as JSON. This evaluates the template, so it
// runs with the same limits as rendering.
func ConvertDefinition(text string) ([]byte, error) {
	if text == "" || isBuiltInFile(text) {
		return convertDefinition(text)
	}
	a, err := submit(job{Definition: text}, text)
	return a.Definition, err
}

func convertDefinition(text string) ([]byte, error) {
	var def definition.Definition
	if err := def.FromCUEString(text, nil); err != nil {
		return nil, fmt.Errorf("not a definition that vela def vet would accept: %w", err)
	}
	return def.MarshalJSON()
}

func (c *Component) renderWithinLimits(view viewpoint) ([]Object, error) {
	// The key leaves out the cluster, so that a definition that exceeds a limit is not tried again for every cluster.
	key := []any{c.revision.Namespace, c.revision.Spec.Application.Name, c.specHash, c.templates}
	a, err := submit(job{
		Revision: c.ownRevision(), Spec: c.Spec, ReplicaKey: c.Spec.ReplicaKey, SpecHash: c.specHash,
		Namespace: view.namespace, Cluster: view.cluster, Version: view.version, AsKubeVela: view.asKubeVela,
	}, key)
	var objects []Object
	for _, o := range a.Objects {
		objects = append(objects, Object{Output: o.Output, Trait: o.Trait, Stage: o.Stage, Cluster: o.Cluster, Unstructured: &unstructured.Unstructured{Object: o.Fields}})
	}
	return objects, err
}

// ownRevision returns a copy of the revision that has only the component's definitions, and only the parts of the
// Application's spec that they can read.
func (c *Component) ownRevision() *v1beta1.ApplicationRevision {
	own, all := &v1beta1.ApplicationRevision{}, &c.revision.Spec
	own.Name, own.Namespace, own.Annotations = c.revision.Name, c.revision.Namespace, withoutLastApplied(c.revision.Annotations)
	own.Spec.Application.ObjectMeta, own.Spec.WorkloadDefinitions = all.Application.ObjectMeta, all.WorkloadDefinitions
	own.Spec.Application.Spec.Components = c.visibleComponents()
	if !c.usage.annotations {
		own.Spec.Application.Annotations = withoutLastApplied(own.Spec.Application.Annotations)
	}
	names := []string{baseName(c.Spec.Type)}
	for _, trait := range c.Spec.Traits {
		names = append(names, baseName(trait.Type))
	}
	own.Spec.ComponentDefinitions, own.Spec.TraitDefinitions = named(all.ComponentDefinitions, names), named(all.TraitDefinitions, names)
	return own
}

// withoutLastApplied drops the annotation in which kubectl keeps a copy of the whole Application. No object inherits
// it.
func withoutLastApplied(annotations map[string]string) map[string]string {
	annotations = maps.Clone(annotations)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return annotations
}

func named[T any](all map[string]T, names []string) map[string]T {
	some := maps.Clone(all)
	maps.DeleteFunc(some, func(name string, _ T) bool { return !slices.Contains(names, baseName(name)) })
	return some
}

func submit(j job, key any) (response, error) {
	var a response
	request, err := json.Marshal(j)
	if err != nil {
		return a, err
	}
	data, err := worker.Do(fmt.Appendf(nil, "%q", key), request)
	if errors.Is(err, worker.ErrTime) || errors.Is(err, worker.ErrMemory) {
		return a, fmt.Errorf("rendering %w; look for a runaway loop or copy in the definition and its traits, or split the component", err)
	}
	if err == nil {
		err = kjson.Unmarshal(data, &a)
	}
	switch {
	case len(a.Problems) > 0:
		return a, a.Problems
	case a.Error != "":
		return a, errors.New(a.Error)
	}
	return a, err
}

// handleJob is the worker's side of submit.
func handleJob(request []byte) []byte {
	var a response
	if err := a.fill(request); err != nil && !errors.As(err, &a.Problems) {
		a.Error = err.Error()
	}
	data, _ := json.Marshal(a) // Objects were decoded from JSON.
	return data
}

func (a *response) fill(request []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("KubeVela's renderer failed on the definition: %v", cause)
		}
	}()
	var j job
	if err := json.Unmarshal(request, &j); err != nil {
		return err
	}
	if j.Definition != "" {
		a.Definition, err = convertDefinition(j.Definition)
		return err
	}
	if j.Chart != nil {
		a.Chart = helmchart.Execute(*j.Chart)
		return nil
	}
	if j.Health != nil {
		a.Health, err = j.Health.evaluate()
		return err
	}
	// The job's revision has already been reduced to what the templates can read.
	j.Spec.ReplicaKey = j.ReplicaKey
	c := &Component{Spec: j.Spec, revision: j.Revision, specHash: j.SpecHash, usage: usage{components: true, annotations: true}}
	objects, err := c.render(context.Background(), viewpoint{j.Namespace, j.Cluster, j.Version, j.AsKubeVela})
	for _, o := range objects {
		a.Objects = append(a.Objects, responseObject{o.Output, o.Trait, o.Cluster, o.Stage, o.Object})
	}
	return err
}
