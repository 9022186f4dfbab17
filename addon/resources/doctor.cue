package main

import "encoding/json"

// The objects that flotilla doctor reads. internal/vcluster/netprobe uses the same names and ports.

doctorConfigMap: {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: {name: "flotilla-doctor", namespace: systemNamespace}
	// The controller adds the results of its network checks.
	data: parameters: json.Marshal({
		registry:     parameter.registry
		nodeSelector: parameter.vclusterNodeSelector
		tolerations:  vclusterTolerations
		if parameter.vclusters {crossplaneNamespace: parameter.crossplaneNamespace}
		if withPullSecret {pullSecret: parameter.pullSecret}
	})
}

let probeName = "flotilla-probe"
let probeLabels = {"app.kubernetes.io/name": probeName}

// Two idle pods that the controller calls. If possible, one of them runs on a different node from the leader.
networkProbe: [
	{
		apiVersion: "networking.k8s.io/v1"
		kind:       "NetworkPolicy"
		metadata: {name: probeName, namespace: systemNamespace}
		spec: {
			podSelector: matchLabels: probeLabels
			policyTypes: ["Ingress"]
			// The pods also listen on port 1055. If that port is reachable, the hub does not enforce NetworkPolicies.
			ingress: [{
				from: [{podSelector: {}}]
				ports: [{protocol: "UDP", port: 1053}, {protocol: "TCP", port: 1053}, {protocol: "TCP", port: 1054}]
			}]
		}
	},
	{
		apiVersion: "apps/v1"
		kind:       "Deployment"
		metadata: {name: probeName, namespace: systemNamespace}
		spec: {
			replicas: 2
			selector: matchLabels: probeLabels
			template: {
				metadata: labels: probeLabels
				spec: {
					automountServiceAccountToken: false
					securityContext:              restrictedPod
					if withPullSecret {imagePullSecrets: pullSecretRefs}
					containers: [{
						name:  "probe"
						image: controller.properties.image
						args: ["network-probe"]
						securityContext: restrictedContainer & {readOnlyRootFilesystem: true}
						resources: {requests: {cpu: "1m", memory: "48Mi"}, limits: memory: "256Mi"}
						readinessProbe: {tcpSocket: port: 1054, periodSeconds: 5}
					}]
					topologySpreadConstraints: [{
						maxSkew:           1
						topologyKey:       "kubernetes.io/hostname"
						whenUnsatisfiable: "ScheduleAnyway"
						labelSelector: matchLabels: probeLabels
						matchLabelKeys: ["pod-template-hash"]
					}]
				}
			}
		}
	},
]
