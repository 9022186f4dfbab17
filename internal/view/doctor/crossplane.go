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
	// The XRD and the Composition have one name.
	environments = "vclusterenvironments.flotilla.oam.dev"
)

var (
	xrdRef         = ref{"apiextensions.crossplane.io/v2", "CompositeResourceDefinition", "", environments}
	compositionRef = ref{"apiextensions.crossplane.io/v1", "Composition", "", environments}
)

type crossplaneFacts struct {
	core fact[[]appsv1.Deployment]
	// runtimes are the Deployments beside Crossplane, which run its packages.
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

// findProviderHelm goes by the package, because one that the addon did not install may have any name.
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

const cureOwnOrReinstall = "if you brought your own, put it back; otherwise " + cureReinstall

func (f crossplaneFacts) judgeCore() Finding {
	switch {
	case f.core.err != nil:
		return unread(f.core.err, "list Deployments in all namespaces")
	case len(f.core.value) == 0:
		return found(Fault, "no Deployment has the label app=crossplane").curedBy(cureOwnOrReinstall)
	}
	return judgeDeployment(f.core.value[0])
}

func (f crossplaneFacts) judgePackage(kind, name string, p fact[crossplanePackage]) Finding {
	switch {
	case p.absent():
		return found(Fault, "the %s %s is missing", kind, name).curedBy(cureOwnOrReinstall)
	case p.err != nil:
		return unread(p.err, "read Crossplane's "+kind+"s")
	}
	describe := "kubectl describe " + strings.ToLower(kind) + "s.pkg.crossplane.io " + p.value.Metadata.Name
	if why := unmet(p.value.Status.Conditions, "Installed", "Healthy"); why != "" {
		return found(Fault, "the %s %s is %s", kind, p.value.Metadata.Name, why).curedBy("see that %s can be pulled, and %s", p.value.Spec.Package, describe)
	}
	// Its conditions stay true while Crossplane is down, and when it has no replicas.
	if f.runtimes.err != nil {
		return unread(f.runtimes.err, "list Deployments, to see whether it runs")
	}
	for _, d := range f.runtimes.value {
		if slices.ContainsFunc(d.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Name == p.value.Status.CurrentRevision }) {
			return judgeDeployment(d)
		}
	}
	return found(Fault, "the %s %s has no Deployment", kind, p.value.Metadata.Name).curedBy("Crossplane makes one if it runs; see %s", describe)
}

func (f crossplaneFacts) judgeXRD() Finding {
	switch why := unmet(f.xrd.value.Status.Conditions, "Established"); {
	case f.xrd.absent():
		return found(Fault, "the %s is missing", xrdRef).curedBy(cureReinstall)
	case f.xrd.err != nil:
		return unread(f.xrd.err, "get the "+xrdRef.String())
	case f.xrd.value.DeletionTimestamp != nil:
		return found(Fault, "the %s is being deleted, and every vCluster with it", xrdRef).curedBy("once it has gone, %s", cureReinstall)
	case why != "":
		return found(Fault, "the %s is %s", xrdRef, why).curedBy("see that Crossplane runs, and kubectl describe xrd %s", environments)
	case f.composition.absent():
		return found(Fault, "the %s is missing", compositionRef).curedBy(cureReinstall)
	case f.composition.err != nil:
		return unread(f.composition.err, "get the "+compositionRef.String())
	}
	return found(OK, "VClusterEnvironments are served, and have their Composition")
}

func (f crossplaneFacts) judgeProviderConfig() Finding {
	switch r, named := f.composition.value.providerConfig(); {
	case f.composition.err != nil && !f.composition.absent():
		return unread(f.composition.err, "get the Composition, which names it")
	case !named:
		return found(Unchecked, "no Composition names a ProviderConfig").curedBy(cureReinstall)
	case f.providerConfig.absent():
		return found(Fault, "the %s is missing, so no chart can be installed", r).curedBy(cureOwnOrReinstall)
	case f.providerConfig.err != nil:
		return unread(f.providerConfig.err, "get the "+r.String())
	case f.providerConfig.value.DeletionTimestamp != nil:
		return found(Fault, "the %s is being deleted", r).curedBy("it goes with the last vCluster that uses it; then, %s", cureOwnOrReinstall)
	default:
		return found(OK, "the %s is there", r)
	}
}
