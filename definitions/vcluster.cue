vcluster: {
	type:        "component"
	description: "A vCluster on the hub, joined to KubeVela, with Knative Serving inside. Create it with a join-cluster step."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			healthPolicy: #"""
				_status: *context.output.status | {}
				isHealth: (*_status.stage | "") == "Ready" && (*_status.observedGeneration | 0) == context.output.metadata.generation
				"""#
			customStatus: #"""
				_status: *context.output.status | {}
				message: "\(*_status.stage | "Composing"): \(*_status.message | "waiting for Crossplane")"
				"""#
		}
	}
}

template: {
	_name: [if parameter.name != _|_ {parameter.name}, context.name][0]

	errs: [
		if _name !~ "^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$" {
			"\"\(_name)\" cannot name a vCluster; set name to at most 40 lower-case letters, digits and hyphens, starting with a letter"
		},
		if _name == "local" {
			"the name local is reserved for the hub; set name to another"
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
			if parameter.clusterSet != _|_ {
				clusterSet: parameter.clusterSet
			}
			if parameter.labels != _|_ {
				labels: parameter.labels
			}
			if parameter.join != _|_ {
				join: parameter.join
			}
		}
	}

	parameter: close({
		// +usage=Name of the cluster. The default is the component's name
		name?: string
		// +usage=ClusterSet that the cluster joins
		clusterSet?: string
		// +usage=Labels of the cluster, for selectors and for ${cluster.labels.KEY}
		labels?: [string]: string
		// +usage=Set this to Delete before an update that drops or renames the component, to confirm that the vCluster and its data may go
		deletionPolicy?: "Delete"
		// +usage=Limits of the join. A join-cluster step sets them from its own properties
		join?: close({
			// +usage=How long the endpoint may take to resolve and accept connections
			dnsTimeout?: string
			// +usage=How often the API server may fail before the join does
			attempts?: int
		})
	})
}
