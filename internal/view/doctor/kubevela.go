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

func checkVelaCore(f fact[[]appsv1.Deployment]) Finding {
	if f.err != nil {
		return readFailure(f.err, listVelaCore)
	}
	finding := newFinding(Fault, "there is no vela-core in %s", velaNamespace).withFix("install KubeVela %s or later with vela install", oldestKubeVela)
	for _, d := range f.value {
		if finding = checkDeployment(d); finding.State == OK {
			finding = checkVersion("KubeVela", tagOf(d.Spec.Template.Spec.Containers[0].Image), oldestKubeVela)
		}
		if finding.State != OK {
			break
		}
	}
	return finding
}

func checkGateway(err error) Finding {
	switch {
	case err == nil:
		return newFinding(OK, "the cluster gateway answers")
	case apierrors.IsForbidden(err):
		return readFailure(err, "get "+gatewayPath)
	case apierrors.IsNotFound(err):
		return newFinding(Fault, "the cluster gateway is not installed").withFix("upgrade KubeVela's chart with multicluster.enabled=true")
	}
	return newFinding(Fault, "the cluster gateway does not answer, so no cluster can be reached").
		withFix("check that its Deployment in %s has a ready replica, and see kubectl describe apiservice v1alpha1.cluster.core.oam.dev", velaNamespace)
}

func checkAuthentication(velaCore fact[[]appsv1.Deployment], controller fact[appsv1.Deployment]) Finding {
	switch {
	case velaCore.err != nil:
		return readFailure(velaCore.err, listVelaCore)
	case len(velaCore.value) == 0:
		return newFinding(Unchecked, "not checked, because there is no vela-core").withFix("install KubeVela first")
	case !slices.ContainsFunc(velaCore.value, func(d appsv1.Deployment) bool { return isOn(d, "AuthenticateApplication") }):
		return newFinding(OK, "KubeVela's authentication is off")
	case controller.notFound():
		return newFinding(Unchecked, "not checked, because there is no controller").withFix("fix the controller first")
	case controller.err != nil:
		return readFailure(controller.err, "get the "+controllerRef.String())
	case !isOn(controller.value, "--impersonate-users"):
		return newFinding(Fault, "KubeVela's authentication is on and impersonateUsers is off, so nothing is deployed").
			withFix("%s impersonateUsers=true", upgradeCommand)
	}
	return newFinding(OK, "KubeVela's authentication is on, and so is impersonateUsers")
}
