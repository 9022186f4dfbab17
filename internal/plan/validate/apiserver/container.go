package apiserver

import (
	"math"
	"reflect"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func containerRules() map[reflect.Type]Rule {
	keyInObject := All(Required("name"), At("name", subdomain), At("key", dataKey))
	wholeObject := All(Required("name"), At("name", subdomain))
	return map[reflect.Type]Rule{
		reflect.TypeFor[corev1.Container](): All(
			At("name", label), hasImage, unique("name", "ports"), Present("restartPolicy", OneOf("Always", "OnFailure", "Never")),
			At("livenessProbe", succeedsOnce), At("startupProbe", succeedsOnce),
			forbidden("in a readiness probe", "readinessProbe.terminationGracePeriodSeconds"),
			when(not(is("securityContext.privileged", true)), Each("volumeMounts",
				when(is("mountPropagation", "Bidirectional"), refuse("mountPropagation", "only a privileged container may have Bidirectional; use another")))),
		),
		reflect.TypeFor[corev1.ContainerPort](): All(
			Required("containerPort"), At("containerPort", portNumber), At("hostPort", orDefault(portNumber)), At("name", portName)),

		reflect.TypeFor[corev1.EnvVar]():               All(At("name", variableName), atMostOne("value", "valueFrom")),
		reflect.TypeFor[corev1.EnvVarSource]():         All(exactlyOne(alternativesIn[corev1.EnvVarSource]("fileKeyRef")...), At("fieldRef.fieldPath", fieldOfVariable)),
		reflect.TypeFor[corev1.EnvFromSource]():        All(At("prefix", variableName), exactlyOne("configMapRef", "secretRef")),
		reflect.TypeFor[corev1.ConfigMapKeySelector](): keyInObject,
		reflect.TypeFor[corev1.SecretKeySelector]():    keyInObject,
		reflect.TypeFor[corev1.ConfigMapEnvSource]():   wholeObject,
		reflect.TypeFor[corev1.SecretEnvSource]():      wholeObject,
		reflect.TypeFor[corev1.ObjectFieldSelector]():  At("apiVersion", OneOf("v1")),
		reflect.TypeFor[corev1.ResourceFieldSelector](): At("resource", textThat(ownResource.MatchString,
			"not a resource of the container; write one such as limits.cpu or requests.memory")),

		reflect.TypeFor[corev1.Probe]():            All(exactlyOne(alternativesIn[corev1.ProbeHandler]()...), probeTimes),
		reflect.TypeFor[corev1.LifecycleHandler](): exactlyOne(alternativesIn[corev1.LifecycleHandler]()...),
		reflect.TypeFor[corev1.ExecAction]():       Required("command"),
		reflect.TypeFor[corev1.HTTPGetAction]():    All(Required("port"), At("port", port)),
		reflect.TypeFor[corev1.TCPSocketAction]():  All(Required("port"), At("port", port)),
		reflect.TypeFor[corev1.GRPCAction]():       All(Required("port"), At("port", portNumber)),
		reflect.TypeFor[corev1.HTTPHeader]():       At("name", format(validation.IsHTTPHeaderName, "not a valid name for a header; use letters, digits and '-'")),

		reflect.TypeFor[corev1.ResourceRequirements](): All(At("limits", resourceList), At("requests", resourceList), requestsFitLimits),
		reflect.TypeFor[corev1.SecurityContext](): All(
			At("runAsUser", userID), At("runAsGroup", userID),
			when(is("allowPrivilegeEscalation", false), when(is("privileged", true),
				refuse("allowPrivilegeEscalation", "cannot be false in a privileged container; remove one of the two")))),
		reflect.TypeFor[corev1.SeccompProfile]():  All(profileFitsType, At("localhostProfile", localPath)),
		reflect.TypeFor[corev1.AppArmorProfile](): profileFitsType,
	}
}

// ProbeWithDefaults checks a probe whose handler may be missing, because it is filled in later.
var ProbeWithDefaults = All(atMostOne(alternativesIn[corev1.ProbeHandler]()...), probeTimes)

var probeTimes = All(
	At("initialDelaySeconds", notNegative), At("timeoutSeconds", notNegative), At("periodSeconds", notNegative),
	At("successThreshold", notNegative), At("failureThreshold", notNegative), At("terminationGracePeriodSeconds", atLeast(1)),
)

var (
	userID       = between(0, math.MaxInt32)
	variableName = format(validation.IsRelaxedEnvVarName, "not a valid name for a variable; use printable ASCII characters other than '='")
	ownResource  = regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$`)
	succeedsOnce = when(func(probe any) bool { return number(probe, "successThreshold") > 1 },
		refuse("successThreshold", "must be 1 except in a readiness probe; remove it"))
	profileFitsType = All(
		when(is("type", "Localhost"), when(func(profile any) bool { return get(profile, "localhostProfile") == nil }, neededFor("the type Localhost", "localhostProfile"))),
		when(not(is("type", "Localhost")), forbidden("unless the type is Localhost", "localhostProfile")),
	)

	fieldOfVariable = podField("metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.host", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
	fieldOfFile = podField("metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations")
	keyedField  = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)
)

// hasImage requires an image. Its message names the container, because the usual cause is a patch with a wrong
// container name.
func hasImage(container any) []input.FieldError {
	switch name := text(container, "name"); {
	case text(container, "image") != "":
		return nil
	case name == "":
		return problemAt("image", "is required; set it")
	default:
		return problemAt("image", "container %q has no image; set one, or use the name of a container that is there", name)
	}
}

// podField returns the rule for a fieldPath: it must be one of paths, or select one label or annotation.
func podField(paths ...string) Rule {
	known := OneOf(paths...)
	return func(value any) []input.FieldError {
		switch keyed := keyedField.FindStringSubmatch(value.(string)); {
		case keyed == nil:
			return known(value)
		case keyed[1] == "labels":
			return labelKey(keyed[2])
		default:
			return annotationKey(keyed[2])
		}
	}
}

var resourceList = entries(resourceName, amount)

func resourceName(value any) []input.FieldError {
	if name := value.(string); strings.Contains(name, "/") || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
		return labelKey(name)
	}
	return OneOf("cpu", "memory", "ephemeral-storage")(value)
}

func requestsFitLimits(resources any) (problems []input.FieldError) {
	limits := mapAt(resources, "limits")
	for name, limit := range limits {
		if quantity := quantityOf(limit); isExtended(name) && quantity.MilliValue()%1000 != 0 {
			problems = append(problems, input.NewFieldError(input.FieldPath{"limits", name}, "must be a whole number")...)
		}
	}
	for name, requested := range mapAt(resources, "requests") {
		exact := isExtended(name) || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix)
		if limits[name] == nil && !exact {
			continue
		}
		request := quantityOf(requested)
		if order := request.Cmp(quantityOf(limits[name])); exact && (order != 0 || limits[name] == nil) {
			problems = append(problems, input.NewFieldError(input.FieldPath{"requests", name}, "this resource cannot be overcommitted; give it an equal limit")...)
		} else if order > 0 {
			problems = append(problems, input.NewFieldError(input.FieldPath{"requests", name}, "is more than its limit; lower it, or raise the limit")...)
		}
	}
	return sorted(problems)
}

func isExtended(resource string) bool {
	return strings.Contains(resource, "/") && !strings.Contains(resource, corev1.ResourceDefaultNamespacePrefix)
}
