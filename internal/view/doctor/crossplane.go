package doctor

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	functionName = "flotilla-function"
	packagesAPI  = "pkg.crossplane.io/v1"
	// The XRD and the Composition have the same name.
	environments = "vclusterenvironments.flotilla.oam.dev"
)

var (
	xrdRef         = ref{"apiextensions.crossplane.io/v2", "CompositeResourceDefinition", "", environments}
	compositionRef = ref{"apiextensions.crossplane.io/v1", "Composition", "", environments}
)

type crossplaneFacts struct {
	core fact[[]appsv1.Deployment]
	// runtimes are the Deployments in Crossplane's namespace, which include those that run its packages.
	runtimes               fact[[]appsv1.Deployment]
	function, providerHelm fact[crossplanePackage]
	xrd, providerConfig    fact[object]
	composition            fact[composition]
}

type crossplanePackage struct {
	Metadata metav1.ObjectMeta
	Spec     struct{ Package string }
	Status   struct {
		Conditions      []metav1.Condition
		CurrentRevision string
	}
}

type composition struct {
	Spec struct {
		Pipeline []struct {
			Input struct{ ProviderConfig string }
		}
	}
}

func (c composition) providerConfig() (r ref, named bool) {
	for _, step := range c.Spec.Pipeline {
		if name := step.Input.ProviderConfig; name != "" {
			return ref{"helm.crossplane.io/v1beta1", "ProviderConfig", "", name}, true
		}
	}
	return ref{}, false
}

func (h hub) readCrossplane(ctx context.Context) *crossplaneFacts {
	f := &crossplaneFacts{
		core:         list[appsv1.Deployment](ctx, h, ref{"apps/v1", "Deployment", "", ""}, "app=crossplane"),
		function:     get[crossplanePackage](ctx, h, ref{packagesAPI, "Function", "", functionName}),
		providerHelm: h.findProviderHelm(ctx),
		xrd:          get[object](ctx, h, xrdRef),
		composition:  get[composition](ctx, h, compositionRef),
	}
	if f.runtimes.err = f.core.err; len(f.core.value) > 0 {
		f.runtimes = list[appsv1.Deployment](ctx, h, ref{"apps/v1", "Deployment", f.core.value[0].Namespace, ""}, "")
	}
	if r, named := f.composition.value.providerConfig(); named {
		f.providerConfig = get[object](ctx, h, r)
	}
	return f
}

// findProviderHelm searches by package, because a Provider that the addon did not install may have any name.
func (h hub) findProviderHelm(ctx context.Context) fact[crossplanePackage] {
	providers := list[crossplanePackage](ctx, h, ref{packagesAPI, "Provider", "", ""}, "")
	for _, p := range providers.value {
		if strings.Contains(p.Spec.Package, "provider-helm") {
			return fact[crossplanePackage]{value: p}
		}
	}
	if providers.err == nil {
		providers.err = apierrors.NewNotFound(schema.GroupResource{Resource: "providers"}, "provider-helm")
	}
	return fact[crossplanePackage]{err: providers.err}
}

const fixOwnOrReinstall = "if you installed it yourself, install it again; otherwise " + fixReinstall

func (f crossplaneFacts) checkCore() Finding {
	switch {
	case f.core.err != nil:
		return readFailure(f.core.err, "list Deployments in all namespaces")
	case len(f.core.value) == 0:
		return newFinding(Fault, "no Deployment has the label app=crossplane").withFix(fixOwnOrReinstall)
	}
	return checkDeployment(f.core.value[0])
}

func (f crossplaneFacts) checkPackage(kind, name string, p fact[crossplanePackage]) Finding {
	switch {
	case p.notFound():
		return newFinding(Fault, "the %s %s is missing", kind, name).withFix(fixOwnOrReinstall)
	case p.err != nil:
		return readFailure(p.err, "read Crossplane's "+kind+"s")
	}
	describe := "kubectl describe " + strings.ToLower(kind) + "s.pkg.crossplane.io " + p.value.Metadata.Name
	if why := firstUnmet(p.value.Status.Conditions, "Installed", "Healthy"); why != "" {
		return newFinding(Fault, "the %s %s is %s", kind, p.value.Metadata.Name, why).withFix("check that %s can be pulled, and see %s", p.value.Spec.Package, describe)
	}
	// A package's conditions stay true while Crossplane is down or the package has no replicas, so check
	// its Deployment too.
	if f.runtimes.err != nil {
		return readFailure(f.runtimes.err, "list Deployments, to see whether it runs")
	}
	for _, d := range f.runtimes.value {
		if slices.ContainsFunc(d.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Name == p.value.Status.CurrentRevision }) {
			return checkDeployment(d)
		}
	}
	return newFinding(Fault, "the %s %s has no Deployment", kind, p.value.Metadata.Name).withFix("Crossplane creates one if it is running; see %s", describe)
}

func (f crossplaneFacts) checkXRD() Finding {
	switch why := firstUnmet(f.xrd.value.Status.Conditions, "Established"); {
	case f.xrd.notFound():
		return newFinding(Fault, "the %s is missing", xrdRef).withFix(fixReinstall)
	case f.xrd.err != nil:
		return readFailure(f.xrd.err, "get the "+xrdRef.String())
	case f.xrd.value.DeletionTimestamp != nil:
		return newFinding(Fault, "the %s is being deleted, and every vCluster with it", xrdRef).withFix("once it has gone, %s", fixReinstall)
	case why != "":
		return newFinding(Fault, "the %s is %s", xrdRef, why).withFix("check that Crossplane is running, and see kubectl describe xrd %s", environments)
	case f.composition.notFound():
		return newFinding(Fault, "the %s is missing", compositionRef).withFix(fixReinstall)
	case f.composition.err != nil:
		return readFailure(f.composition.err, "get the "+compositionRef.String())
	}
	return newFinding(OK, "VClusterEnvironments are served, and have their Composition")
}

func (f crossplaneFacts) checkProviderConfig() Finding {
	switch r, named := f.composition.value.providerConfig(); {
	case f.composition.err != nil && !f.composition.notFound():
		return readFailure(f.composition.err, "get the Composition, which names it")
	case !named:
		return newFinding(Unchecked, "no Composition names a ProviderConfig").withFix(fixReinstall)
	case f.providerConfig.notFound():
		return newFinding(Fault, "the %s is missing, so no chart can be installed", r).withFix(fixOwnOrReinstall)
	case f.providerConfig.err != nil:
		return readFailure(f.providerConfig.err, "get the "+r.String())
	case f.providerConfig.value.DeletionTimestamp != nil:
		return newFinding(Fault, "the %s is being deleted", r).withFix("it is removed when the last vCluster that uses it is deleted; then, %s", fixOwnOrReinstall)
	default:
		return newFinding(OK, "the %s is there", r)
	}
}
