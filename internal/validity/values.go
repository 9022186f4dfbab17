package validity

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/strict"
)

// valueRules are the API server's rules that an override most easily breaks.
var valueRules = map[reflect.Type]func(any) []strict.Flaw{
	reflect.TypeFor[metav1.ObjectMeta]():      checkMetadata,
	reflect.TypeFor[appsv1.DeploymentSpec]():  checkWorkload,
	reflect.TypeFor[appsv1.StatefulSetSpec](): checkWorkload,
	reflect.TypeFor[appsv1.DaemonSetSpec]():   checkWorkload,
	reflect.TypeFor[appsv1.ReplicaSetSpec]():  checkWorkload,

	reflect.TypeFor[corev1.PullPolicy]():             oneOf("Always", "IfNotPresent", "Never"),
	reflect.TypeFor[corev1.RestartPolicy]():          oneOf("Always", "OnFailure", "Never"),
	reflect.TypeFor[corev1.Protocol]():               oneOf("TCP", "UDP", "SCTP"),
	reflect.TypeFor[corev1.ServiceType]():            oneOf("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
	reflect.TypeFor[corev1.DNSPolicy]():              oneOf("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
	reflect.TypeFor[corev1.TaintEffect]():            oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"),
	reflect.TypeFor[appsv1.DeploymentStrategyType](): oneOf("Recreate", "RollingUpdate"),
	reflect.TypeFor[batchv1.ConcurrencyPolicy]():     oneOf("Allow", "Forbid", "Replace"),
	reflect.TypeFor[networkingv1.PathType]():         oneOf("Exact", "Prefix", "ImplementationSpecific"),
}

// oneOf also allows an empty word, which the server gives its default.
func oneOf(words ...string) func(any) []strict.Flaw {
	return func(value any) []strict.Flaw {
		if word, _ := value.(string); word != "" && !slices.Contains(words, word) {
			return strict.Flawed(nil, "%q is not valid here%s", word, problem.Suggest(word, words))
		}
		return nil
	}
}

func checkWorkload(spec any) []strict.Flaw {
	var flaws []strict.Flaw
	if replicas, _ := mapAt(spec)["replicas"].(int64); replicas < 0 {
		flaws = strict.Flawed(strict.Steps{"replicas"}, "must be 0 or more, not %d", replicas)
	}
	labels := mapAt(spec, "template", "metadata", "labels")
	for key, wanted := range mapAt(spec, "selector", "matchLabels") {
		if labels[key] != wanted {
			flaws = append(flaws, strict.Flawed(strict.Steps{"selector", "matchLabels", key},
				"the pod template lacks this label, or gives it another value; make the two agree")...)
		}
	}
	return sorted(flaws)
}
