package main

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// The names of composed resources. The controller uses them to delete an environment's resources in the right order.
const (
	nameNamespace        = "namespace"
	nameLoadBalancer     = "load-balancer"
	nameIngress          = "ingress"
	nameVCluster         = "vcluster"
	nameProviderConfig   = "provider-config"
	nameRegistration     = "registration"
	namePullSecret       = "pull-secret"
	namePublishedService = "published-service"
	namePublishedIngress = "published-ingress"
	namePublishedRoute   = "published-route"
	nameTLSSecret        = "published-tls"
	prefixAddOn          = "addon-"
)

// An observation is everything that one call of the function decides from.
type observation struct {
	input input
	env   environment
	now   time.Time
	// customAddOns are the administrator's VClusterAddOns.
	customAddOns []addOn
	// sameName has, by kind, the existing objects that have a name which the environment needs.
	sameName map[string]metadata
	// namespacesWithHosts are the namespaces of all vClusters that have a host name or a published domain.
	namespacesWithHosts []metadata
	gateway             gateway
	// sourceSecrets are the Secrets to copy, by the name of the composed resource that is the copy.
	sourceSecrets map[string]secret

	// composed has the names of the composed resources that exist.
	composed      []string
	releases      map[string]release
	registration  registration
	loadBalancer  loadBalancer
	controlPlane  controlPlane
	claims        []claim
	namespace     metadata
	copiedSecrets map[string]secret

	publishedService, publishedIngress loadBalancer
	publishedRoute                     route
}

func (o observation) has(name string) bool { return slices.Contains(o.composed, name) }

type desired struct {
	manifest
	ready bool
}

// A plan is an environment's validated spec, with its version and add-ons resolved.
type plan struct {
	version     string
	addOns      []addOn
	publication *publication
	secrets     []copiedSecret
}

// compose returns the resources that an environment should have now, and its status. An error means that
// the spec is invalid.
func compose(o observation, known schemas) (map[string]desired, status, error) {
	p, err := o.plan(known)
	if err != nil {
		return nil, status{}, err
	}
	publishing := o.publishState(p.publication)
	if taken, isTaken := o.nameTaken(); isTaken {
		return nil, o.status(taken, publishing), nil
	}
	resources := o.withSleep(o.resources(p))
	return resources, o.status(o.sleepProgress(o.progress(resources, p, publishing), resources), publishing), nil
}

func (o observation) plan(known schemas) (plan, error) {
	version, versionErr := o.version()
	addOns, addOnsErr := newCatalogue(slices.Concat(o.input.AddOns, o.customAddOns)...).choose(o.env, o.input.DefaultAddOns)
	if err := errors.Join(versionErr, known.check(version, o.env.Spec.Values), addOnsErr, o.checkAddOnValues(addOns, known), o.checkHosts()); err != nil {
		return plan{}, err
	}
	publication, publishErr := o.publication(addOns)
	secrets, secretsErr := o.secretsInside(addOns, publication)
	return plan{version, publication.configured(addOns), publication, secrets}, errors.Join(publishErr, secretsErr)
}

// resources returns each resource once its prerequisites are met. Crossplane deletes a resource that is
// left out, so one that exists is always returned, even if its prerequisites are no longer met.
func (o observation) resources(p plan) map[string]desired {
	resources := map[string]desired{}
	add := func(name string, due bool, d desired) {
		if due || o.has(name) {
			resources[name] = d
		}
	}
	e, joining, hasNamespace := o.env, o.registration.Status, o.has(nameNamespace)
	namespace := o.namespaceFor(p.publication)
	add(nameNamespace, true, desired{namespace, o.networkApplied(namespace)})
	add(nameRegistration, true, desired{o.registrationFor(p.addOns, p.secrets), joining.Conditions.ready()})
	add(nameProviderConfig, true, desired{providerConfig(e), o.has(nameProviderConfig)})
	switch e.Spec.Expose {
	case exposeLoadBalancer:
		add(nameLoadBalancer, hasNamespace, desired{o.loadBalancerService(), o.endpoint() != ""})
	case exposeIngress:
		add(nameIngress, hasNamespace, desired{o.ingress(), o.has(nameIngress)})
	}
	if copied, exists := o.pullSecretCopy(); exists {
		add(namePullSecret, hasNamespace, desired{copied, o.has(namePullSecret)})
	}
	for name, m := range o.publishResources(p.publication) {
		// If the Gateway does not exist, the hub may not serve the kind HTTPRoute either.
		add(name, hasNamespace && (name != namePublishedRoute || o.gateway.exists()), desired{m, o.has(name)})
	}

	// The chart waits for the NetworkPolicies, so that no pod of the vCluster starts before it is isolated.
	vcluster := o.vclusterSpec(p.version, cmp.Or(o.endpoint(), o.installedEndpoint()))
	add(nameVCluster, o.networkApplied(namespace) && o.endpoint() != "", o.releases[nameVCluster].withSpec(vcluster, e.providerConfigName(), e.name(), o.now))
	var installed []string
	for _, a := range p.addOns {
		if o.releases[prefixAddOn+a.Name].deployed() {
			installed = append(installed, a.Name)
		}
	}
	// The check of a custom add-on may pass before its chart is installed, so it counts only after that.
	ready := slices.DeleteFunc(slices.Clone(joining.AtProvider.PassedChecks), func(name string) bool { return !slices.Contains(installed, name) })
	for _, a := range p.addOns {
		name, spec := prefixAddOn+a.Name, newReleaseSpec(e.providerConfigName(), a.Namespace, a.Chart)
		due := joining.AtProvider.Stage == stageJoined && a.canInstall(installed, ready)
		add(name, due, o.releases[name].withSpec(spec, e.providerConfigName()+"."+a.Name, a.Name, o.now))
	}
	return resources
}
