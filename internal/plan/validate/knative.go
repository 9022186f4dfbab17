package validate

import (
	"context"
	"math"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/config"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate/apiserver"
)

// A Knative Service is checked by Knative's own defaulting and validation. The controller runs the same checks as a
// preview, so they must never refuse a Service that some cluster would accept. Therefore they allow every feature,
// apply no configurable limit, and ignore the fields that only newer versions of Knative accept.

// knativeDefaults are the fields that a pod requires, and that Knative fills in.
var knativeDefaults = []string{"Container.name"}

// knativeRules returns the rules that differ from those of a pod. Knative gives a port its number, and a probe its
// handler and port. The other rules for containers and volumes stay: Knative accepts a Service that breaks them, and
// then cannot create its Deployment.
func knativeRules() map[reflect.Type]apiserver.Rule {
	return map[reflect.Type]apiserver.Rule{
		reflect.TypeFor[servingv1.Service]():      checkKnativeService,
		reflect.TypeFor[corev1.ContainerPort]():   nil,
		reflect.TypeFor[corev1.Probe]():           apiserver.ProbeWithDefaults,
		reflect.TypeFor[corev1.HTTPGetAction]():   nil,
		reflect.TypeFor[corev1.TCPSocketAction](): nil,
		reflect.TypeFor[corev1.GRPCAction]():      nil,
	}
}

// schemaTypeOf returns the type whose OpenAPI constraints apply to t. A revision's spec has those of a pod's spec.
func schemaTypeOf(t reflect.Type) reflect.Type {
	if t == reflect.TypeFor[servingv1.RevisionSpec]() {
		return reflect.TypeFor[corev1.PodSpec]()
	}
	return t
}

// checkKnativeService returns the errors that Knative's webhook finds in a Service whose fields have the right types.
func checkKnativeService(object any) []input.FieldError {
	fields, _ := object.(map[string]any)
	service := &servingv1.Service{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, service); err != nil {
		return input.NewFieldError(nil, "cannot be read as a Knative Service: %v; correct that value", err)
	}
	dropUncheckedFields(&service.Spec.Template.Spec.PodSpec)
	return knativeProblems(cachedKnativeErrors(service), fields)
}

// knativeErrors returns Knative's errors for a Service, with the right paths for init containers. It changes the Service.
func knativeErrors(service *servingv1.Service) []knativeError {
	all := validateService(service)
	if len(all) > 0 && len(service.Spec.Template.Spec.InitContainers) > 0 {
		service.Spec.Template.Spec.InitContainers = nil
		moveToInitContainers(all, validateService(service))
	}
	return all
}

// validateService defaults and validates a copy of a Service, as Knative does when the Service is created. It
// returns one error for each path, and no warnings.
func validateService(service *servingv1.Service) []knativeError {
	ctx := apis.WithinCreate(config.ToContext(context.Background(), permissiveConfig()))
	service = service.DeepCopy()
	service.SetDefaults(ctx)
	return splitByPath(service.Validate(ctx).Filter(apis.ErrorLevel))
}

// permissiveConfig returns the config-features, config-defaults and config-autoscaler that refuse the least.
var permissiveConfig = sync.OnceValue(func() *config.Config {
	c := config.FromContextOrDefaults(context.Background())
	for _, flag := range reflect.ValueOf(c.Features).Elem().Fields() {
		flag.Set(reflect.ValueOf(config.Enabled))
	}
	c.Defaults.MaxRevisionTimeoutSeconds = math.MaxInt64
	c.Defaults.ContainerConcurrencyMaxLimit = math.MaxInt64
	c.Autoscaler.AllowZeroInitialScale = true
	c.Autoscaler.PodAutoscalerClass = "custom" // Knative accepts any metric for a class that it does not know.
	return c
})

// dropUncheckedFields removes what the library would refuse, although a cluster may accept it. The library is Knative
// 0.42, to fit the Kubernetes libraries that KubeVela pins, and this list was compared with Knative 0.48.
func dropUncheckedFields(pod *corev1.PodSpec) {
	pod.HostIPC, pod.HostNetwork, pod.HostPID = false, false, false
	for i, volume := range pod.Volumes {
		if volume.HostPath != nil || volume.CSI != nil || volume.Image != nil {
			// Knative has the same rules for mounting these as for mounting a ConfigMap.
			pod.Volumes[i].VolumeSource = corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{}}
		}
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			dropUncheckedContainerFields(&containers[i])
		}
	}
}

func dropUncheckedContainerFields(container *corev1.Container) {
	for i := range container.VolumeMounts {
		container.VolumeMounts[i].MountPropagation = nil
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		if probe != nil {
			probe.TerminationGracePeriodSeconds = nil
		}
	}
	if security := container.SecurityContext; security != nil && !ptr.Deref(security.Privileged, false) {
		security.Privileged = nil
	}
	// KubeVela's storage trait always writes this empty list, which is dropped before Knative sees it.
	if len(container.VolumeDevices) == 0 {
		container.VolumeDevices = nil
	}
}
