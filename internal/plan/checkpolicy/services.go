package checkpolicy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An Instance is one copy of a component on a cluster. There is one for each namespace and replication key.
type Instance struct {
	Component string
	// Namespace is where the instance's objects are.
	Namespace string
	// Objects are as the cluster gets them, after overrides.
	Objects []*unstructured.Unstructured
	// Delegated is why KubeVela renders the component, or "" if Flotilla does.
	Delegated string
	// Skipped is set if the cluster excludes the component, or if a preview could not read its objects.
	Skipped bool
}

// IsKnativeService reports whether an object is a Knative Service.
func IsKnativeService(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == servingv1.Kind("Service")
}

func (in Instance) knativeServices() []rollout.CheckTarget {
	var targets []rollout.CheckTarget
	for _, object := range in.Objects {
		if IsKnativeService(object) {
			targets = append(targets, rollout.CheckTarget{Namespace: object.GetNamespace(), Name: object.GetName(), Knative: true})
		}
	}
	return targets
}

// services returns the Services that a check can call, each with only its TCP ports. A Service that does not select
// pods is left out, because it leads to whichever address its author writes.
func (in Instance) services() []corev1.Service {
	var services []corev1.Service
	for _, object := range in.Objects {
		var service corev1.Service
		if object.GroupVersionKind() != corev1.SchemeGroupVersion.WithKind("Service") ||
			runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &service) != nil { // The planner refuses an invalid Service.
			continue
		}
		service.Spec.Ports = slices.DeleteFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Protocol != "" && p.Protocol != corev1.ProtocolTCP })
		if service.Spec.Type != corev1.ServiceTypeExternalName && len(service.Spec.Selector) > 0 && len(service.Spec.Ports) > 0 {
			services = append(services, service)
		}
	}
	return services
}

// targets returns what an http or job check calls: each of the instance's Knative Services or, if it has none, one port of one Service.
func (in Instance) targets(port *int) ([]rollout.CheckTarget, error) {
	if targets := in.knativeServices(); len(targets) > 0 {
		if port != nil {
			return nil, errors.New("is a Knative Service, which has only one port; remove port")
		}
		return targets, nil
	}
	var candidates []servicePort
	for _, service := range in.services() {
		for _, p := range service.Spec.Ports {
			target := rollout.CheckTarget{Namespace: service.Namespace, Name: service.Name, Port: p.Port}
			candidates = append(candidates, servicePort{target, p.Name, service.Spec.ClusterIP == corev1.ClusterIPNone})
		}
	}
	if len(candidates) == 0 {
		return nil, errors.New("has no Knative Service, and no Service that selects pods on a TCP port; expose one of its ports, or name another component")
	}
	if port != nil {
		withPort := keep(candidates, func(c servicePort) bool { return int(c.Port) == *port })
		if len(withPort) == 0 {
			return nil, fmt.Errorf("has no Service with port %d; set port to that of %s", *port, list(candidates))
		}
		candidates = withPort
	}
	// Charts often have a headless twin of their Service, and more Services for the charts that they depend on.
	for _, preferred := range []func(servicePort) bool{
		func(c servicePort) bool { return !c.headless },
		func(c servicePort) bool { return c.Name == in.Component },
		func(c servicePort) bool { return c.portName == "http" },
	} {
		if fewer := keep(candidates, preferred); len(fewer) > 0 {
			candidates = fewer
		}
	}
	switch {
	case len(candidates) == 1:
		return []rollout.CheckTarget{candidates[0].CheckTarget}, nil
	case len(keep(candidates, func(c servicePort) bool { return c.Port != candidates[0].Port })) > 0:
		return nil, fmt.Errorf("can be called at %s; set port to choose one", list(candidates))
	}
	return nil, fmt.Errorf("can be called at %s; give the Service to call the component's name, or a port of its own", list(candidates))
}

type servicePort struct {
	rollout.CheckTarget
	portName string
	headless bool
}

func list(ports []servicePort) string {
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = p.Name + ":" + strconv.Itoa(int(p.Port))
	}
	return input.AbbreviateList(names)
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

// defaultComponent returns the component that a job calls if it names none: the only one with a Knative Service or, if
// none has one, the only one with a Service. It returns "" if there is nothing to call.
func defaultComponent(instances []Instance) (string, error) {
	found := keep(instances, func(in Instance) bool { return len(in.knativeServices()) > 0 })
	if len(found) == 0 {
		found = keep(instances, func(in Instance) bool { return len(in.services()) > 0 })
	}
	var names []string
	for _, in := range found {
		if !slices.Contains(names, in.Component) {
			names = append(names, in.Component)
		}
	}
	if len(names) > 1 {
		return "", fmt.Errorf("the job's %s could lead to any of the components %s; set component to choose one", urlVariable, input.AbbreviateList(names))
	}
	return strings.Join(names, ""), nil
}

// HasService reports whether the instance has anything that a check can call.
func (in Instance) HasService() bool { return len(in.knativeServices()) > 0 || len(in.services()) > 0 }
