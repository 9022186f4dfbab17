package doctor

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

func checkDeployment(d appsv1.Deployment) Finding {
	wanted, ready := ptr.Deref(d.Spec.Replicas, 1), d.Status.ReadyReplicas
	name, object := d.Namespace+"/"+d.Name, "-n "+d.Namespace+" deployment/"+d.Name
	state := OK
	switch {
	case wanted == 0:
		return newFinding(Fault, "the Deployment %s is scaled to zero", name).withFix("kubectl scale %s --replicas=1", object)
	case ready == 0:
		state = Fault
	case ready < wanted:
		state = Warning
	}
	f := newFinding(state, "%d of %d replicas of %s are ready", ready, wanted, name)
	if state != OK {
		f = f.withFix("see why with kubectl describe pods -n %s, and kubectl logs %s", d.Namespace, object)
	}
	return f
}

// isOn reports whether a Deployment's arguments turn a flag or a feature gate on. The last occurrence wins.
func isOn(d appsv1.Deployment, setting string) (on bool) {
	for _, container := range d.Spec.Template.Spec.Containers {
		for _, arg := range container.Args {
			for pair := range strings.SplitSeq(strings.TrimPrefix(arg, "--feature-gates="), ",") {
				if name, value, hasValue := strings.Cut(pair, "="); strings.TrimSpace(name) == setting {
					parsed, _ := strconv.ParseBool(strings.TrimSpace(value)) // With an invalid value, the program would not start.
					on = parsed || !hasValue
				}
			}
		}
	}
	return on
}
