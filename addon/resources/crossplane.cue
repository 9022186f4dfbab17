package main

packageRegistry: *parameter.imageMirror | "xpkg.crossplane.io"

// The settings that the Pod Security Standard restricted requires. Crossplane's defaults have only some of them.
restrictedPod: {runAsNonRoot: true, seccompProfile: type: "RuntimeDefault"}
restrictedContainer: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}

crossplane: {
	type: "helmchart"
	properties: {
		chart: {
			let repository = *parameter.chartMirror | "https://charts.crossplane.io/stable"
			if repository =~ "^oci://" {source: "\(repository)/crossplane"}
			if repository !~ "^oci://" {source: "crossplane", repoURL: repository}
			version: "2.3.4"
			if parameter.chartMirror != _|_ if chartLogins[(hostOf & {location: parameter.chartMirror}).forCharts] != _|_ {
				auth: secretRef: {namespace: "vela-system", name: parameter.pullSecret}
			}
		}
		// The release has a name of our own, so that Helm refuses to change a Crossplane that is already installed.
		release: {name: "flotilla-crossplane", namespace: parameter.crossplaneNamespace}
		values: {
			image: repository: "\(packageRegistry)/crossplane/crossplane"
			if withPullSecret {imagePullSecrets: [pullSecretCopy]}
			if parameter.registryCA != _|_ {registryCaBundleConfig: {name: parameter.registryCA, key: "ca.crt"}}
			if len(parameter.serviceAccountAnnotations) > 0 {serviceAccount: customAnnotations: parameter.serviceAccountAnnotations}
			if len(identityLabels) > 0 {customLabels: identityLabels}
			if parameter.openshift for part in ["Crossplane", "RBACManager"] {
				// This removes the chart's user IDs. A null would be lost in KubeVela's merge patches.
				"securityContext\(part)": false
			}
		}
		// When Crossplane is ready, its init container has installed its CRDs.
		healthStatus: [{resource: {kind: "Deployment", name: "crossplane"}, condition: type: "Available"}]
	}
}

packageRuntime: {
	apiVersion: "pkg.crossplane.io/v1beta1"
	kind:       "DeploymentRuntimeConfig"
	spec: deploymentTemplate: spec: {
		selector: {}
		template: spec: {
			// The images name a numeric user, so the platform is free to assign another.
			securityContext: restrictedPod
			containers: [{name: "package-runtime", securityContext: restrictedContainer}]
		}
	}
}

providerHelm: [
	packageRuntime & {
		metadata: name: "flotilla-provider-helm"
		spec: {
			serviceAccountTemplate: cloudIdentity & {metadata: name: "flotilla-provider-helm"}
			deploymentTemplate: spec: template: {
				if len(identityLabels) > 0 {metadata: labels: identityLabels}
				spec: containers: [{env: [
					// Helm saves a login when it pulls a chart from a registry, and the provider's user has no home
					// folder.
					{name: "HELM_CONFIG_HOME", value: "/tmp/helm"},
					// Go also reads the image's own CA bundle.
					if parameter.registryCA != _|_ {name: "SSL_CERT_DIR", value: "/registry-ca"},
				]}]
				if parameter.registryCA != _|_ {
					spec: volumes: [{name: "registry-ca", configMap: name: parameter.registryCA}]
					spec: containers: [{volumeMounts: [{name: "registry-ca", mountPath: "/registry-ca", readOnly: true}]}]
				}
			}
		}
	},
	// vCluster's chart creates roles, and Kubernetes allows that only to a user who has the rights in them.
	{
		apiVersion: rbacVersion
		kind:       "ClusterRoleBinding"
		metadata: name: "flotilla-provider-helm"
		roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin"}
		subjects: [{kind: "ServiceAccount", name: "flotilla-provider-helm", namespace: parameter.crossplaneNamespace}]
	},
	{
		apiVersion: "pkg.crossplane.io/v1"
		kind:       "Provider"
		metadata: name: "provider-helm"
		spec: {
			package: "\(packageRegistry)/crossplane-contrib/provider-helm:\(parameter.providerHelmVersion)"
			runtimeConfigRef: name: "flotilla-provider-helm"
			if withPullSecret {packagePullSecrets: pullSecretRefs}
		}
	},
]

vclusterChart: mirrorLogin

hubProviderConfig: {
	apiVersion: "helm.crossplane.io/v1beta1"
	kind:       "ProviderConfig"
	metadata: name: parameter.providerConfig
	spec: credentials: source: "InjectedIdentity"
}

function: [
	packageRuntime & {metadata: name: functionName},
	{
		apiVersion: "pkg.crossplane.io/v1"
		kind:       "Function"
		metadata: name: functionName
		spec: {
			package: "\(parameter.registry)/flotilla-function:v\(context.metadata.version)"
			runtimeConfigRef: name: functionName
			if withPullSecret {packagePullSecrets: pullSecretRefs}
		}
	},
]

// Crossplane already has rights on the kinds of its providers, but not on these kinds.
crossplaneAccess: {
	apiVersion: rbacVersion
	kind:       "ClusterRole"
	metadata: {name: "flotilla-composition", labels: "rbac.crossplane.io/aggregate-to-crossplane": "true"}
	rules: [
		for group, kinds in {
			"": ["namespaces", "secrets", "services"]
			"networking.k8s.io": ["ingresses"]
			"gateway.networking.k8s.io": ["httproutes"]
			"flotilla.oam.dev": ["clusterregistrations"]
		} {
			apiGroups: [group]
			resources: kinds
			verbs: ["get", "list", "watch", "create", "update", "patch", "delete"]
		},
		{apiGroups: ["apps"], resources: ["deployments", "statefulsets"], verbs: readVerbs},
		{apiGroups: [""], resources: ["persistentvolumeclaims"], verbs: readVerbs},
		{apiGroups: ["networking.k8s.io"], resources: ["ingressclasses"], verbs: readVerbs},
		{apiGroups: ["gateway.networking.k8s.io"], resources: ["gateways", "gatewayclasses"], verbs: readVerbs},
		{apiGroups: ["flotilla.oam.dev"], resources: ["vclusteraddons"], verbs: readVerbs},
		// Admission has already checked that the environment's author has this right.
		{apiGroups: ["flotilla.oam.dev"], resources: ["clustersets"], verbs: ["join"]},
	]
}
