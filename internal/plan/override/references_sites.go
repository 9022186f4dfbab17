package override

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A site is a field that holds the name of another object.
//
// Flotilla keeps its own tables of sites. Kustomize does not export its tables, and they are missing most references
// of a Knative Service and several of every other workload.
type site struct {
	// path leads to the name. A * stands for each item of a list.
	path []string
	// to is the kind of the target, unless a field next to the name gives another.
	to   schema.GroupKind
	form form
}

// A form describes what a reference can specify besides a name.
type form int

const (
	// nameOnly refers to an object in the same namespace, or to a cluster-scoped object.
	nameOnly form = iota
	// withSiblings may have kind, group and namespace fields next to the name.
	withSiblings
	// subject is like withSiblings, but a namespace field may be added if it is missing.
	subject
	// qualified is NAME or NAMESPACE/NAME.
	qualified
	// anyNamespace is a name that applies in every namespace.
	anyNamespace
)

const (
	admissionGroup = "admissionregistration.k8s.io"
	rbacGroup      = "rbac.authorization.k8s.io"
)

var (
	configMapKind      = schema.GroupKind{Kind: "ConfigMap"}
	secretKind         = schema.GroupKind{Kind: "Secret"}
	serviceKind        = schema.GroupKind{Kind: "Service"}
	serviceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
	claimKind          = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind         = schema.GroupKind{Kind: "PersistentVolume"}
	namespaceKind      = schema.GroupKind{Kind: "Namespace"}
	storageClassKind   = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	crdKind            = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	roleKind           = schema.GroupKind{Group: rbacGroup, Kind: "Role"}
	clusterRoleKind    = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"}
	// statedKind is for references that always state their kind.
	statedKind = schema.GroupKind{}
)

func sitesOf(to schema.GroupKind, f form, paths ...string) (sites []site) {
	for _, path := range paths {
		sites = append(sites, site{strings.Split(path, "."), to, f})
	}
	return sites
}

func annotationSites(to schema.GroupKind, f form, keys ...string) (sites []site) {
	for _, key := range keys {
		sites = append(sites, site{[]string{"metadata", "annotations", key}, to, f})
	}
	return sites
}

func under(prefix string, inner ...[]site) []site {
	sites := slices.Concat(inner...)
	for i := range sites {
		sites[i].path = append(strings.Split(prefix, "."), sites[i].path...)
	}
	return sites
}

var (
	claimSites = slices.Concat(
		sitesOf(volumeKind, nameOnly, "volumeName"),
		sitesOf(storageClassKind, nameOnly, "storageClassName"),
		sitesOf(schema.GroupKind{Group: "storage.k8s.io", Kind: "VolumeAttributesClass"}, nameOnly, "volumeAttributesClassName"),
		sitesOf(statedKind, withSiblings, "dataSource.name", "dataSourceRef.name"),
	)
	containerSites = slices.Concat(
		sitesOf(configMapKind, nameOnly, "env.*.valueFrom.configMapKeyRef.name", "envFrom.*.configMapRef.name"),
		sitesOf(secretKind, nameOnly, "env.*.valueFrom.secretKeyRef.name", "envFrom.*.secretRef.name"),
	)
	podSites = slices.Concat(
		under("containers.*", containerSites), under("initContainers.*", containerSites), under("ephemeralContainers.*", containerSites),
		under("volumes.*",
			sitesOf(configMapKind, nameOnly, "configMap.name", "projected.sources.*.configMap.name"),
			sitesOf(secretKind, nameOnly, "secret.secretName", "projected.sources.*.secret.name", "csi.nodePublishSecretRef.name", "azureFile.secretName",
				"cephfs.secretRef.name", "cinder.secretRef.name", "flexVolume.secretRef.name", "iscsi.secretRef.name", "rbd.secretRef.name",
				"scaleIO.secretRef.name", "storageos.secretRef.name"),
			sitesOf(claimKind, nameOnly, "persistentVolumeClaim.claimName"),
			under("ephemeral.volumeClaimTemplate.spec", claimSites),
		),
		sitesOf(serviceAccountKind, nameOnly, "serviceAccountName", "serviceAccount"),
		sitesOf(secretKind, nameOnly, "imagePullSecrets.*.name"),
		sitesOf(serviceKind, nameOnly, "subdomain"),
		sitesOf(schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}, nameOnly, "priorityClassName"),
		sitesOf(schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}, nameOnly, "runtimeClassName"),
		sitesOf(schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaim"}, nameOnly, "resourceClaims.*.resourceClaimName"),
		sitesOf(schema.GroupKind{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"}, nameOnly, "resourceClaims.*.resourceClaimTemplateName"),
	)
	backendSites = slices.Concat(sitesOf(serviceKind, nameOnly, "service.name"), sitesOf(statedKind, withSiblings, "resource.name"))
	bindingSites = slices.Concat(sitesOf(statedKind, withSiblings, "roleRef.name"), sitesOf(statedKind, subject, "subjects.*.name"))
	caSites      = slices.Concat(
		annotationSites(schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}, qualified, "cert-manager.io/inject-ca-from"),
		annotationSites(secretKind, qualified, "cert-manager.io/inject-ca-from-secret"),
	)
	webhookSites = slices.Concat(caSites, sitesOf(serviceKind, withSiblings, "webhooks.*.clientConfig.service.name"))
)

// kindSites lists each kind's sites outside the pod's spec.
var kindSites = map[schema.GroupKind][]site{
	{Group: "apps", Kind: "StatefulSet"}: slices.Concat(sitesOf(serviceKind, nameOnly, "spec.serviceName"), under("spec.volumeClaimTemplates.*.spec", claimSites)),
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}: sitesOf(statedKind, withSiblings,
		"spec.scaleTargetRef.name", "spec.metrics.*.object.describedObject.name"),
	{Group: "networking.k8s.io", Kind: "Ingress"}: slices.Concat(
		under("spec.defaultBackend", backendSites), under("spec.rules.*.http.paths.*.backend", backendSites),
		sitesOf(serviceKind, nameOnly, "spec.backend.serviceName", "spec.rules.*.http.paths.*.backend.serviceName"),
		sitesOf(secretKind, nameOnly, "spec.tls.*.secretName"),
		sitesOf(schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}, nameOnly, "spec.ingressClassName"),
		annotationSites(secretKind, qualified, "ingress.kubernetes.io/auth-secret", "nginx.ingress.kubernetes.io/auth-secret", "nginx.ingress.kubernetes.io/auth-tls-secret"),
		annotationSites(configMapKind, qualified, "nginx.ingress.kubernetes.io/fastcgi-params-configmap"),
	),
	{Group: "networking.k8s.io", Kind: "IngressClass"}: sitesOf(statedKind, withSiblings, "spec.parameters.name"),
	serviceAccountKind: sitesOf(secretKind, nameOnly, "secrets.*.name", "imagePullSecrets.*.name"),
	secretKind:         annotationSites(serviceAccountKind, nameOnly, "kubernetes.io/service-account.name"),
	claimKind:          under("spec", claimSites),
	volumeKind: slices.Concat(
		sitesOf(storageClassKind, nameOnly, "spec.storageClassName"),
		sitesOf(claimKind, withSiblings, "spec.claimRef.name"),
		under("spec.csi", sitesOf(secretKind, withSiblings, "controllerPublishSecretRef.name", "controllerExpandSecretRef.name",
			"nodeStageSecretRef.name", "nodePublishSecretRef.name", "nodeExpandSecretRef.name")),
	),
	{Group: rbacGroup, Kind: "RoleBinding"}:                         bindingSites,
	{Group: rbacGroup, Kind: "ClusterRoleBinding"}:                  bindingSites,
	{Group: admissionGroup, Kind: "MutatingWebhookConfiguration"}:   webhookSites,
	{Group: admissionGroup, Kind: "ValidatingWebhookConfiguration"}: webhookSites,
	{Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding"}: sitesOf(
		schema.GroupKind{Group: admissionGroup, Kind: "ValidatingAdmissionPolicy"}, nameOnly, "spec.policyName"),
	{Group: "apiregistration.k8s.io", Kind: "APIService"}: slices.Concat(caSites, sitesOf(serviceKind, withSiblings, "spec.service.name")),
	crdKind: slices.Concat(caSites, sitesOf(serviceKind, withSiblings, "spec.conversion.webhook.clientConfig.service.name")),
	{Group: "argoproj.io", Kind: "Rollout"}: under("spec.strategy", sitesOf(serviceKind, nameOnly,
		"canary.canaryService", "canary.stableService", "blueGreen.activeService", "blueGreen.previewService")),
}

// impliedKinds holds the kind that a field of a custom kind refers to by convention, if the reference gives no kind.
var impliedKinds = map[string]schema.GroupKind{
	"secretRef": secretKind, "secretKeyRef": secretKind, "certificateRefs": secretKind,
	"configMapRef": configMapKind, "configMapKeyRef": configMapKind,
	"backendRef": serviceKind, "backendRefs": serviceKind,
	"parentRefs":     {Group: "gateway.networking.k8s.io", Kind: "Gateway"},
	"issuerRef":      {Group: "cert-manager.io", Kind: "Issuer"},
	"scaleTargetRef": {Group: "apps", Kind: "Deployment"},
}

// resourceKinds lists the resources for which a role's resourceNames are updated after a rename.
var resourceKinds = map[string]schema.GroupKind{
	"configmaps": configMapKind, "secrets": secretKind, "services": serviceKind, "serviceaccounts": serviceAccountKind,
	"persistentvolumeclaims": claimKind, "persistentvolumes": volumeKind, "namespaces": namespaceKind,
	"roles": roleKind, "clusterroles": clusterRoleKind,
	"deployments":                     {Group: "apps", Kind: "Deployment"},
	"statefulsets":                    {Group: "apps", Kind: "StatefulSet"},
	"daemonsets":                      {Group: "apps", Kind: "DaemonSet"},
	"jobs":                            {Group: "batch", Kind: "Job"},
	"cronjobs":                        {Group: "batch", Kind: "CronJob"},
	"leases":                          {Group: "coordination.k8s.io", Kind: "Lease"},
	"mutatingwebhookconfigurations":   {Group: admissionGroup, Kind: "MutatingWebhookConfiguration"},
	"validatingwebhookconfigurations": {Group: admissionGroup, Kind: "ValidatingWebhookConfiguration"},
}
