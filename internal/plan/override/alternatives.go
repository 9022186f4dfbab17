package override

import (
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// A choice is a group of alternatives, of which a map may have only one.
type choice struct {
	fields []string
	// types has, for fields that the map's "type" selects, the type that allows each.
	types map[string]string
}

var (
	envValue     = oneOf("value", "valueFrom")
	envSource    = oneFieldOf[corev1.EnvVarSource]("fileKeyRef")
	volumeSource = oneFieldOf[corev1.VolumeSource]()
	probeHandler = oneFieldOf[corev1.ProbeHandler]()
	hookHandler  = oneFieldOf[corev1.LifecycleHandler]()
	subPath      = oneOf("subPath", "subPathExpr")
	rolling      = choice{types: map[string]string{"rollingUpdate": "RollingUpdate"}}
	localProfile = choice{types: map[string]string{"localhostProfile": "Localhost"}}

	// podChoices are those that custom kinds have too, where they embed a part of a pod.
	podChoices = []choice{envValue, envSource, volumeSource, probeHandler, hookHandler, subPath}
)

// choices are kept by hand, since Kubernetes has them only in its validation code.
// Those within lists that are replaced whole need no entry.
var choices = map[reflect.Type]choice{
	reflect.TypeFor[corev1.EnvVar]():                                envValue,
	reflect.TypeFor[corev1.EnvVarSource]():                          envSource,
	reflect.TypeFor[corev1.VolumeSource]():                          volumeSource,
	reflect.TypeFor[corev1.ProbeHandler]():                          probeHandler,
	reflect.TypeFor[corev1.LifecycleHandler]():                      hookHandler,
	reflect.TypeFor[corev1.VolumeMount]():                           subPath,
	reflect.TypeFor[corev1.PersistentVolumeSource]():                oneFieldOf[corev1.PersistentVolumeSource](),
	reflect.TypeFor[corev1.PodResourceClaim]():                      oneOf("resourceClaimName", "resourceClaimTemplateName"),
	reflect.TypeFor[policyv1.PodDisruptionBudgetSpec]():             oneOf("minAvailable", "maxUnavailable"),
	reflect.TypeFor[networkingv1.IngressBackend]():                  oneOf("service", "resource"),
	reflect.TypeFor[networkingv1.ServiceBackendPort]():              oneOf("name", "number"),
	reflect.TypeFor[admissionv1.WebhookClientConfig]():              oneOf("url", "service"),
	reflect.TypeFor[admissionv1.ParamRef]():                         oneOf("name", "selector"),
	reflect.TypeFor[appsv1.DeploymentStrategy]():                    rolling,
	reflect.TypeFor[appsv1.DaemonSetUpdateStrategy]():               rolling,
	reflect.TypeFor[appsv1.StatefulSetUpdateStrategy]():             rolling,
	reflect.TypeFor[corev1.SeccompProfile]():                        localProfile,
	reflect.TypeFor[corev1.AppArmorProfile]():                       localProfile,
	reflect.TypeFor[flowcontrolv1.LimitResponse]():                  {types: map[string]string{"queuing": "Queue"}},
	reflect.TypeFor[flowcontrolv1.PriorityLevelConfigurationSpec](): {types: map[string]string{"limited": "Limited", "exempt": "Exempt"}},
}

func oneOf(fields ...string) choice { return choice{fields: fields} }

// oneFieldOf is the choice among all of a type's fields, and those that are newer than our libraries.
func oneFieldOf[T any](newer ...string) choice {
	c := oneOf(newer...)
	for f := range reflect.TypeFor[T]().Fields() {
		c.fields = append(c.fields, jsonName(f))
	}
	return c
}

func (s shape) choices() (found []choice) {
	switch {
	case s.builtIn != nil:
		return structOf(s.builtIn.goType).choices
	case s.custom == nil || !s.inList:
		return nil
	}
	// A CRD does not name the types that it embeds, and may be older or newer than ours. Most of the fields give one away.
	for _, c := range podChoices {
		declared := 0
		for _, name := range c.fields {
			if _, has := s.custom.Properties[name]; has {
				declared++
			}
		}
		if 2*declared > len(c.fields) {
			found = append(found, c)
		}
	}
	return found
}

// settle removes from a merged map the alternatives to what the patch has set.
func (c choice) settle(merged, patch map[string]any) {
	isSet := func(name string) bool { return patch[name] != nil && merged[name] != nil }
	if slices.ContainsFunc(c.fields, isSet) {
		for _, name := range c.fields {
			if !isSet(name) {
				delete(merged, name)
			}
		}
	}
	var implied []string
	for name, itsType := range c.types {
		if isSet(name) {
			implied = append(implied, itsType)
		}
	}
	if len(implied) == 1 && !isSet("type") && merged["type"] != nil {
		merged["type"] = implied[0]
	}
	for name, itsType := range c.types {
		if (isSet("type") || len(implied) > 0) && !isSet(name) && merged["type"] != itsType {
			delete(merged, name)
		}
	}
}
