parameter: {
	// +usage=Registry and path that flotilla push-images or make images pushed to, such as registry.example.com/platform
	registry: string
	// +usage=Set to false to use only rollouts, with no vClusters and no Crossplane
	vclusters: *true | bool
	// +usage=Set to false to use the Crossplane (v2) that is already installed
	installCrossplane: *true | bool
	// +usage=Set to false to use the provider-helm that is already installed. The default follows installCrossplane
	installProviderHelm?: bool
	// +usage=Namespace of Crossplane
	crossplaneNamespace: *"crossplane-system" | string
	// +usage=Version of provider-helm to install
	providerHelmVersion: *"v1.4.0" | string
	// +usage=ProviderConfig of provider-helm that installs charts on the hub. It is created along with provider-helm; otherwise set this to your own
	providerConfig: *"flotilla" | string
	// +usage=Registry and path that replaces the registry of every upstream image and Crossplane package
	imageMirror?: string
	// +usage=Helm repository, https:// or oci://, with the upstream charts crossplane and vcluster, and those of the add-ons in use
	chartMirror?: string
	// +usage=Secret in Crossplane's namespace, with the keys username and password, for pulling charts from the registry
	chartPullSecret?: string
	// +usage=Pull Secret in vela-system, of the type kubernetes.io/dockerconfigjson, for the registry and the mirrors
	pullSecret?: string
	// +usage=Hosts of charts that get their login from pullSecret. The default is the host of registry
	chartLoginHosts?: [...string]
	// +usage=ConfigMap in Crossplane's namespace whose key ca.crt has the certificate authority of a private registry
	registryCA?: string
	// +usage=Annotations of the service accounts of the controller, Crossplane and provider-helm, for a cloud identity
	serviceAccountAnnotations: [string]: string
	// +usage=Labels of those service accounts and of their pods
	serviceAccountLabels: [string]: string | bool
	// +usage=Add-ons that a new vCluster has unless it turns them off
	defaultAddons: *["knative-serving"] | [...string]
	// +usage=Paths that the values of a vCluster may set, including everything below each path. This replaces the default list
	allowedValues: *[
		"controlPlane.coredns.deployment.replicas",
		"controlPlane.coredns.deployment.resources",
		"controlPlane.statefulSet.persistence.volumeClaim.size",
		"controlPlane.statefulSet.persistence.volumeClaim.storageClass",
		"controlPlane.statefulSet.resources",
		"logging.encoding",
		"policies.limitRange",
		"policies.resourceQuota",
	] | [...=~"^[a-zA-Z0-9]+(\\.[a-zA-Z0-9]+)*$"]
	// +usage=IngressClass for vClusters that expose or publish through an Ingress. The default is the hub's
	ingressClass?: string
	// +usage=Annotations of the Ingresses for expose, beside the ones that turn TLS passthrough on in ingress-nginx
	ingressAnnotations: [string]: string
	// +usage=Annotations of the Services of vClusters with expose LoadBalancer
	loadBalancerAnnotations: [string]: string
	// +usage=Port of those Services, unless a vCluster sets its own
	loadBalancerPort: *443 | int
	// +usage=Gateway of the hub, as NAMESPACE/NAME, for vClusters that publish through one
	gateway?: =~"^[-a-z0-9]+/[-.a-z0-9]+$"
	// +usage=Annotations of the Ingresses, HTTPRoutes and load balancers that publish vClusters
	publishAnnotations: [string]: string
	// +usage=Node selector of every pod of a new vCluster
	vclusterNodeSelector: [string]: string
	// +usage=Taints that every pod of a new vCluster tolerates, each as KEY=VALUE:EFFECT, KEY:EFFECT or KEY
	vclusterTolerations: *[] | [...=~"^[-./A-Za-z0-9_]+(=[-.A-Za-z0-9_]+)?(:(NoSchedule|PreferNoSchedule|NoExecute))?$"]
	// +usage=Set to true on OpenShift, which assigns user IDs itself
	openshift: *false | bool
	// +usage=Namespaces in which the component type webservice means knative-service
	knativeWebserviceNamespaces: *[] | [...string]
	// +usage=How often the workloads of a finished rollout are checked and repaired, at least 10s. Rollouts to 100 clusters or more are checked less often
	healthInterval: *"1m" | =~"^([1-9][0-9]+s|[1-9][0-9]*[mh])$"
	// +usage=How much the controller logs
	logLevel: *"info" | "debug" | "error"
	// +usage=Memory limit of each of the controller's two pods, in whole Gi
	controllerMemory: *"1Gi" | =~"^[1-9][0-9]*Gi$"
	// +usage=Let the controller act as the users of Applications. Required if KubeVela's authentication is on
	impersonateUsers: *false | bool
	// +usage=Parameters that vela addon enable may reset to their defaults, on a hub where they are set
	reset?: [...string]
}
