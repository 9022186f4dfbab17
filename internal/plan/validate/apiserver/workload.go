package apiserver

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func workloadRules() map[reflect.Type]Rule {
	keepsPodsRunning := All(
		At("replicas", notNegative), At("minReadySeconds", notNegative), At("selector", selectsSome), selectsOwnPods, mountsFindVolumes("template.spec"),
		At("template.spec", At("restartPolicy", OneOf("Always")), forbidden("in pods that are kept running", "activeDeadlineSeconds")),
	)
	keepsHistory := At("revisionHistoryLimit", notNegative)
	return map[reflect.Type]Rule{
		reflect.TypeFor[corev1.PodTemplate]():    mountsFindVolumes("template.spec"),
		reflect.TypeFor[appsv1.ReplicaSetSpec](): keepsPodsRunning,

		reflect.TypeFor[appsv1.DeploymentSpec]():     All(keepsPodsRunning, keepsHistory, deadlineLeavesTime),
		reflect.TypeFor[appsv1.DeploymentStrategy](): when(is("type", "Recreate"), forbidden("with the type Recreate", "rollingUpdate")),
		reflect.TypeFor[appsv1.RollingUpdateDeployment](): All(
			Present("maxUnavailable", upTo100Percent), Present("maxSurge", intOrPercent),
			when(isNone("maxUnavailable"), when(isNone("maxSurge"), refuse("maxUnavailable", "cannot be 0 when maxSurge is; raise one of the two")))),

		reflect.TypeFor[appsv1.DaemonSetSpec](): All(keepsPodsRunning, keepsHistory),
		reflect.TypeFor[appsv1.DaemonSetUpdateStrategy](): when(not(is("type", "OnDelete")),
			At("rollingUpdate", Present("maxUnavailable", upTo100Percent), Present("maxSurge", upTo100Percent), surgesOrStops)),

		// The API server accepts a longer name, but the StatefulSet controller then cannot create any pod.
		reflect.TypeFor[appsv1.StatefulSet]():     nameAtMost(52, "its pods get it and a hash as the label "+appsv1.StatefulSetRevisionLabel),
		reflect.TypeFor[appsv1.StatefulSetSpec](): All(keepsPodsRunning, At("serviceName", label), At("ordinals.start", notNegative), Each("volumeClaimTemplates", Required("metadata.name"), At("metadata.name", label))),
		reflect.TypeFor[appsv1.StatefulSetUpdateStrategy](): All(
			when(is("type", "OnDelete"), forbidden("with the type OnDelete", "rollingUpdate")), At("rollingUpdate.partition", notNegative)),
		reflect.TypeFor[appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy](): All(
			At("whenDeleted", OneOf("Retain", "Delete")), At("whenScaled", OneOf("Retain", "Delete"))),
	}
}

func isNone(path string) condition {
	return func(value any) bool {
		n, _ := parseIntOrPercent(get(value, path))
		return has(path)(value) && n == 0
	}
}

// surgesOrStops checks a DaemonSet's rolling update, where maxUnavailable defaults to 1 and maxSurge to 0.
func surgesOrStops(update any) []input.FieldError {
	if surge, _ := parseIntOrPercent(get(update, "maxSurge")); (surge != 0) != isNone("maxUnavailable")(update) {
		return problemAt("maxUnavailable", "exactly one of maxUnavailable and maxSurge must be 0; set both")
	}
	return nil
}

func deadlineLeavesTime(spec any) []input.FieldError {
	deadline, isSet := get(spec, "progressDeadlineSeconds").(int64)
	if !isSet {
		deadline = 600
	}
	if deadline <= max(number(spec, "minReadySeconds"), 0) {
		return problemAt("progressDeadlineSeconds", "must be more than minReadySeconds; raise it")
	}
	return nil
}

func selectsSome(selector any) []input.FieldError {
	if len(mapAt(selector, "matchLabels"))+len(list(selector, "matchExpressions")) == 0 {
		return input.NewFieldError(nil, "would select every pod; give it the pod template's labels")
	}
	return nil
}

func selectsOwnPods(spec any) (problems []input.FieldError) {
	own := mapAt(spec, "template.metadata.labels")
	for key, wanted := range mapAt(spec, "selector.matchLabels") {
		if own[key] != wanted {
			problems = append(problems, input.NewFieldError(input.FieldPath{"selector", "matchLabels", key},
				"the pod template is missing this label, or gives it another value; make the two agree")...)
		}
	}
	for i, expression := range list(spec, "selector.matchExpressions") {
		if !matches(expression, own) {
			problems = append(problems, input.NewFieldError(input.FieldPath{"selector", "matchExpressions", i}, "the pod template's labels do not match this; make the two agree")...)
		}
	}
	return sorted(problems)
}

func matches(expression any, own map[string]any) bool {
	var written metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"matchExpressions": []any{expression}}, &written) != nil {
		return false
	}
	set := labels.Set{}
	for key, value := range own {
		set[key], _ = value.(string)
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return err == nil && selector.Matches(set)
}
