import (
	"list"
	"net"
)

vcluster: {
	type:        "component"
	description: "A vCluster on the hub, joined to KubeVela, with add-ons such as Knative Serving inside. Create it with a join-cluster step."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			healthPolicy: #"""
				_status: *context.output.status | {}
				_refusals: [for c in *_status.conditions | [] if c.type == "Accepted" && c.status == "False" {c}]
				isHealth: (*_status.stage | "") =~ "^(Ready|FallingAsleep|Asleep|Waking)$" && (*_status.observedGeneration | 0) == context.output.metadata.generation && len(_refusals) == 0
				"""#
			customStatus: #"""
				_status: *context.output.status | {}
				message: [
					for c in *_status.conditions | [] if c.type == "Accepted" && c.status == "False" {"Refused: \(c.message)"},
					"\(*_status.stage | "Composing"): \(*_status.message | "waiting for Crossplane")",
				][0]
				"""#
		}
	}
}

template: {
	_name: [if parameter.name != _|_ {parameter.name}, context.name][0]

	_shorthands: {istio: "istio", knativeServing: "knative-serving", argoCD: "argo-cd", crossplane: "crossplane", observability: "observability"}
	_chosen: {for key, value in parameter if _shorthands[key] != _|_ {(_shorthands[key]): {by: key, enabled: value}}}
	_listed: [if parameter.addons != _|_ {parameter.addons}, {}][0]
	_addons: {
		for name, choice in _listed {(name): choice}
		for name, choice in _chosen if _listed[name].enabled == _|_ {(name): enabled: choice.enabled}
	}
	_expose: [if parameter.expose != _|_ {parameter.expose}, "ClusterIP"][0]
	_allowed: [if parameter.network.allow != _|_ for peer in parameter.network.allow {peer}]
	_secrets: [if parameter.secrets != _|_ for secret in parameter.secrets {
		namespace: context.namespace
		if (secret & string) != _|_ {name: secret}
		if (secret & string) == _|_ {secret}
	}]

	errs: [
		if _name !~ "^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$" {
			"\"\(_name)\" cannot name a vCluster; set name to at most 40 lower-case letters, digits and hyphens, starting with a letter"
		},
		if _name == "local" {
			"the name local is reserved for the hub; set name to another"
		},
		if parameter.version != _|_ if parameter.version !~ #"^[0-9]+\.[0-9]+\.[0-9]+(-[-.0-9A-Za-z]+)?$"# {
			"version \"\(parameter.version)\" is not a version of vCluster; write one such as 0.36.1"
		},
		if _expose == "Ingress" && parameter.host == _|_ {
			"expose Ingress needs host, a name that leads to the hub's ingress"
		},
		if _expose == "ClusterIP" && parameter.host != _|_ {
			"host needs expose LoadBalancer or Ingress; set that, or remove host"
		},
		if _expose != "LoadBalancer" && parameter.port != _|_ {
			"port needs expose LoadBalancer; set that, or remove port"
		},
		if parameter.publish != _|_ if parameter.domain == _|_ {
			"publish needs domain, whose names lead to the hub; set that, or remove publish"
		},
		if parameter.publish.tlsSecret != _|_ if parameter.publish.via == "Gateway" {
			"a Gateway's listeners have their own certificates; remove publish.tlsSecret"
		},
		for i, peer in _allowed if len(peer) != 1 {
			"network.allow[\(i)] has \(len(peer)) fields; give each entry one of vcluster, namespace and cidr"
		},
		for i, peer in _allowed if peer.cidr != _|_ if (peer.cidr & net.IPCIDR) == _|_ {
			"network.allow[\(i)].cidr \"\(peer.cidr)\" is not a range; write one such as 10.20.0.0/16, or 10.20.0.5/32 for one address"
		},
		for key, value in parameter if key == "host" || key == "domain" if value !~ #"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"# {
			"\(key) \"\(value)\" is not a DNS name; write it in lower case, with no scheme, port or path"
		},
		for name, choice in _chosen if _listed[name].enabled != _|_ if _listed[name].enabled != choice.enabled {
			"\(choice.by) and addons.\(name).enabled disagree; remove one of them"
		},
		if len(_secrets) > 16 {
			"secrets has \(len(_secrets)) entries; list at most 16"
		},
		if !list.UniqueItems([for secret in _secrets {secret.name}]) {
			"secrets names a Secret twice; list it once, with all its namespaces"
		},
	]

	output: {
		apiVersion: "flotilla.oam.dev/v1alpha1"
		kind:       "VClusterEnvironment"
		metadata: {
			name: _name
			// This keeps it on the hub even under a deploy step for other clusters.
			labels: "app.oam.dev/cluster": "local"
		}
		spec: {
			for key, value in parameter if list.Contains(["version", "clusterSet", "labels", "expose", "host", "port", "domain", "network", "sleep", "values", "deletionPolicy", "join"], key) {
				(key): value
			}
			if parameter.publish != _|_ {
				publish: via: parameter.publish.via
				if parameter.publish.tlsSecret != _|_ {
					publish: tlsSecret: {namespace: context.namespace, name: parameter.publish.tlsSecret}
				}
			}
			if len(_secrets) > 0 {
				secrets: _secrets
			}
			if len(_addons) > 0 {
				addons: _addons
			}
		}
	}

	parameter: close({
		// +usage=Name of the cluster. The default is the component's name
		name?: string
		// +usage=Version of vCluster. By default it keeps the one that it was created with. Changing it upgrades in place
		version?: string
		// +usage=ClusterSet that the cluster joins
		clusterSet?: string
		// +usage=Labels of the cluster, for selectors and for ${cluster.labels.KEY}
		labels?: [string]: string
		// +usage=How its API server is reached. The default is ClusterIP
		expose?: "ClusterIP" | "LoadBalancer" | "Ingress"
		// +usage=Name of the Ingress, or one that leads to the load balancer
		host?: string
		// +usage=Port of the load balancer. The default is 443, unless the addon sets another
		port?: int & >0 & <65536
		// +usage=Domain of its Knative Services. The default is vcluster.internal
		domain?: string
		// +usage=Lets its Knative Services be reached from outside, at NAME-NAMESPACE.DOMAIN
		publish?: close({
			// +usage=What routes the requests on the hub
			via: *"Ingress" | "Gateway" | "LoadBalancer"
			// +usage=TLS Secret of the Application's namespace, with a certificate for *.DOMAIN
			tlsSecret?: string
		})
		// +usage=What its pods can reach, and be reached from
		network?: close({
			// +usage=Whether its network is isolated from the rest of the hub. The default is true, but false for a vCluster that was created before Flotilla 0.4
			isolated?: bool
			// +usage=Exceptions to its isolation. Each allows traffic in both directions
			allow?: [...close({
				// +usage=Another vCluster, which must allow this one too
				vcluster?: string
				// +usage=A namespace of the hub
				namespace?: string
				// +usage=A range of addresses, such as 10.20.0.0/16
				cidr?: string
			})]
		})
		// +usage=When it sleeps. A sleeping vCluster has no pods, and keeps its data
		sleep?: close({
			// +usage=When it goes to sleep, in cron format, such as 0 20 * * 1-5
			schedule: string
			// +usage=When it wakes, in cron format, such as 0 7 * * 1-5
			wake: string
			// +usage=IANA name of the zone of both times, such as Europe/Berlin. The default is UTC
			timeZone?: string
		})
		// +usage=Secrets of the Application's namespace to keep copied inside it, such as pull secrets
		secrets?: [...string | close({
			// +usage=Name of the Secret
			name: string
			// +usage=Namespaces that get a copy. The default is the Application's
			namespaces?: [...string]
		})]
		// +usage=Values of vCluster's chart, at the paths that the administrator allows
		values?: {...}
		// +usage=Add-ons by their names in the catalogue. Naming one turns it on, unless enabled is false
		addons?: [string]: close({
			// +usage=Whether it is installed
			enabled?: bool
			// +usage=Version of its chart. The default is the catalogue's
			version?: string
			// +usage=Values of its chart, over the catalogue's
			values?: {...}
		})
		// +usage=Short for addons.istio.enabled
		istio?: bool
		// +usage=Short for addons.knative-serving.enabled
		knativeServing?: bool
		// +usage=Short for addons.argo-cd.enabled
		argoCD?: bool
		// +usage=Short for addons.crossplane.enabled
		crossplane?: bool
		// +usage=Short for addons.observability.enabled
		observability?: bool
		// +usage=Orphan keeps the vCluster and its data when the component goes. The default is Delete, but an update may drop or rename the component only once this is set
		deletionPolicy?: "Delete" | "Orphan"
		// +usage=Limits of the join. A join-cluster step sets them from its own properties
		join?: close({
			// +usage=How long the endpoint may take to resolve and accept connections
			dnsTimeout?: string
			// +usage=How many times a request to the API server may fail before the join fails
			attempts?: int
		})
	})
}
