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

// A choice is a group of mutually exclusive fields: a map may have only one of them.
type choice struct {
	fields []string
	// types is for fields that depend on the map's "type" field. It maps each to the type that allows it.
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

	// podChoices also apply to custom kinds that embed a part of a pod's spec.
	podChoices = []choice{envValue, envSource, volumeSource, probeHandler, hookHandler, subPath}
)

// choices is maintained by hand, because Kubernetes has these rules only in its validation code. Types that appear
// only in lists that are replaced as a whole need no entry.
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

// oneFieldOf returns the choice among all fields of a type. newer lists fields that
// our Kubernetes libraries do not have yet.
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
	// A CRD does not name the types that it embeds, and its copy may be older or newer than ours. So a type is
	// recognized if more than half of its fields are declared.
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

// removeAlternatives removes from a merged map the fields that are mutually exclusive with those that the patch sets.
func (c choice) removeAlternatives(merged, patch map[string]any) {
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
