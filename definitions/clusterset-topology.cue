"clusterset-topology": {
	type:        "policy"
	description: "Selects the clusters of a clusterset-deploy step, by ClusterSet, name or label."
}

template: {
	// KubeVela requires an output of every custom policy. The controller reads the
	// policy from the Application, and refuses unknown fields there.
	output: {
		apiVersion: "flotilla.oam.dev/v1alpha1"
		kind:       "PolicyMarker"
		metadata: name: "\(context.appName).clusterset-topology"
	}

	parameter: {
		// +usage=ClusterSets whose members are selected
		clusterSets?: [...string]
		// +usage=Clusters that are selected by name
		clusters?: [...string]
		// +usage=Narrows the sets and clusters by label. Alone, it selects from every cluster but the hub
		clusterSelector?: {
			// +usage=Labels that a cluster must have
			matchLabels?: [string]: string
			// +usage=Conditions that a cluster's labels must meet
			matchExpressions?: [...{
				// +usage=Key of the label
				key: string
				// +usage=In, NotIn, Exists or DoesNotExist
				operator: string
				// +usage=Values, for In and NotIn
				values?: [...string]
			}]
		}
		// +usage=Clusters that are never selected
		exclude?: [...string]
		// +usage=Accept a set with no member, or no cluster at all
		allowEmpty: *false | bool
		// +usage=Namespace to deploy to. A missing one is created, and never deleted. The default is the Application's
		namespace?: string
		// +usage=Selects the cluster of a preview environment. Flotilla writes this for flotilla preview up
		preview?: {
			// +usage=Name of the cluster
			cluster: string
			// +usage=ClusterSets that overrides take it to be in
			clusterSets?: [...string]
			// +usage=Labels that overrides take it to have
			labels?: [string]: string
			// +usage=Images that components must run, after every override
			images?: [string]: string
		}
	}
}
