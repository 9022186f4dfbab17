package main

import "strings"

functionName: "flotilla-function"

composition: {
	apiVersion: "apiextensions.crossplane.io/v1"
	kind:       "Composition"
	metadata: name: "vclusterenvironments.flotilla.oam.dev"
	spec: {
		compositeTypeRef: {apiVersion: "flotilla.oam.dev/v1alpha1", kind: "VClusterEnvironment"}
		mode: "Pipeline"
		pipeline: [{
			step: "compose"
			functionRef: name: functionName
			input: {
				apiVersion:     "function.flotilla.oam.dev/v1alpha1"
				kind:           "Input"
				providerConfig: parameter.providerConfig
				vcluster:       vclusterChart
				// A single replica needs no leader election, which would renew a Lease every 2 s.
				oneReplicaValues: controlPlane: distro: k8s: controllerManager: extraArgs: ["--leader-elect=false"]
				addOns: [for key, entry in catalogue {entry & {name: key}}]
				defaultAddOns:           parameter.defaultAddons
				isolated:                true
				assignedUserIDs:         parameter.openshift
				loadBalancerPort:        parameter.loadBalancerPort
				publishAnnotations:      parameter.publishAnnotations
				loadBalancerAnnotations: parameter.loadBalancerAnnotations
				ingressAnnotations:      parameter.ingressAnnotations
				if parameter.ingressClass != _|_ {
					ingressClass: parameter.ingressClass
				}
				if parameter.gateway != _|_ {
					gateway: {namespace: strings.Split(parameter.gateway, "/")[0], name: strings.Split(parameter.gateway, "/")[1]}
				}
				if parameter.pullSecret != _|_ {
					pullSecret: {namespace: parameter.crossplaneNamespace, name: "flotilla-pull"}
				}
			}
		}]
	}
}

vclusterChart: {
	repository: *parameter.chartMirror | "https://charts.loft.sh"
	name:       "vcluster"
	version:    "0.36.1"
	values: {
		telemetry: enabled: false
		controlPlane: {
			if parameter.imageMirror != _|_ {
				advanced: defaultImageRegistry: parameter.imageMirror
			}
			if parameter.pullSecret != _|_ {
				// The chart also adds these to the service account of synced pods.
				advanced: serviceAccount: imagePullSecrets: [{name: "flotilla-pull"}]
			}
			// The chart's default is the image of the commercial edition.
			statefulSet: image: repository: "loft-sh/vcluster-oss"
			// With the default period of 6 s, an API server that has started could stay unused for that long.
			statefulSet: probes: startupProbe: {periodSeconds: 1, failureThreshold: 1800}
			distro: k8s: {
				image: tag: "v1.34.3"
				// The default limit of 100m slows down the init container that copies the binaries.
				resources: limits: cpu: "1"
			}
		}
		sync: toHost: {networkPolicies: enabled: true, podDisruptionBudgets: enabled: true}
		if len(parameter.vclusterNodeSelector) > 0 {
			controlPlane: statefulSet: scheduling: nodeSelector: parameter.vclusterNodeSelector
			sync: fromHost: nodes: selector: labels:             parameter.vclusterNodeSelector
		}
		if len(vclusterTolerations) > 0 {
			controlPlane: statefulSet: scheduling: tolerations: vclusterTolerations
			// Without the colon, a key alone would tolerate only a taint that has no value.
			sync: toHost: pods: enforceTolerations: [for t in vclusterTolerations {
				strings.Join([t.key, if t.value != _|_ {"=\(t.value)"}, ":", if t.effect != _|_ {t.effect}], "")
			}]
		}
		// If EndpointSlices are synced, the syncer and the hub keep overwriting the one that Knative
		// mirrors. If they are not, the chart drops the right to watch them, but the syncer still watches
		// them and never writes its kubeconfig. So the sync is off, and the right is added back.
		sync: toHost: endpointSlices: enabled: false
		rbac: role: extraRules: [{
			apiGroups: ["discovery.k8s.io"]
			resources: ["endpointslices"]
			verbs: ["create", "delete", "get", "list", "patch", "update", "watch"]
		}, if parameter.openshift {
			{apiGroups: [""], resources: ["endpoints/restricted"], verbs: ["create"]}
		}]
	}
}

vclusterTolerations: [for taint in parameter.vclusterTolerations {
	let halves = strings.Split(taint, ":")
	let pair = strings.Split(halves[0], "=")
	key: pair[0]
	if len(pair) == 1 {operator: "Exists"}
	if len(pair) == 2 {value: pair[1]}
	if len(halves) == 2 {effect: halves[1]}
}]
