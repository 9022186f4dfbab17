package doctor

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	gatewayPath  = "/apis/cluster.core.oam.dev/v1alpha1"
	listVelaCore = "list Deployments in " + velaNamespace
)

// readVelaCore returns one Deployment or, with sharding, several.
func (h hub) readVelaCore(ctx context.Context) fact[[]appsv1.Deployment] {
	return list[appsv1.Deployment](ctx, h, ref{"apps/v1", "Deployment", velaNamespace, ""}, "controller.oam.dev/name=vela-core")
}

func judgeVelaCore(f fact[[]appsv1.Deployment]) Finding {
	if f.err != nil {
		return unread(f.err, listVelaCore)
	}
	finding := found(Fault, "there is no vela-core in %s", velaNamespace).curedBy("install KubeVela %s or later with vela install", oldestKubeVela)
	for _, d := range f.value {
		if finding = judgeDeployment(d); finding.State == OK {
			finding = judgeVersion("KubeVela", tagOf(d.Spec.Template.Spec.Containers[0].Image), oldestKubeVela)
		}
		if finding.State != OK {
			break
		}
	}
	return finding
}

func judgeGateway(err error) Finding {
	switch {
	case err == nil:
		return found(OK, "the cluster gateway answers")
	case apierrors.IsForbidden(err):
		return unread(err, "get "+gatewayPath)
	case apierrors.IsNotFound(err):
		return found(Fault, "the cluster gateway is not installed").curedBy("upgrade KubeVela's chart with multicluster.enabled=true")
	}
	return found(Fault, "the cluster gateway does not answer, so no cluster can be reached").
		curedBy("see that its Deployment in %s has a ready replica, and kubectl describe apiservice v1alpha1.cluster.core.oam.dev", velaNamespace)
}

func judgeAuthentication(velaCore fact[[]appsv1.Deployment], controller fact[appsv1.Deployment]) Finding {
	switch {
	case velaCore.err != nil:
		return unread(velaCore.err, listVelaCore)
	case len(velaCore.value) == 0:
		return found(Unchecked, "there is no vela-core to ask").curedBy("install KubeVela first")
	case !slices.ContainsFunc(velaCore.value, func(d appsv1.Deployment) bool { return isOn(d, "AuthenticateApplication") }):
		return found(OK, "KubeVela's authentication is off")
	case controller.absent():
		return found(Unchecked, "there is no controller to ask").curedBy("mend the controller first")
	case controller.err != nil:
		return unread(controller.err, "get the "+controllerRef.String())
	case !isOn(controller.value, "--impersonate-users"):
		return found(Fault, "KubeVela's authentication is on and impersonateUsers is off, so nothing is deployed").
			curedBy("%s impersonateUsers=true", upgradeCommand)
	}
	return found(OK, "KubeVela's authentication is on, and so is impersonateUsers")
}
