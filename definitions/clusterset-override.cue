"clusterset-override": {
	type:        "policy"
	description: "Changes the components of a clusterset-deploy step, or their rendered objects, for some clusters. Every entry that matches applies, and the later one wins."
}

template: {
	// KubeVela requires an output of every custom policy. The controller reads the
	// policy from the Application, and refuses unknown fields there.
	output: {
		apiVersion: "flotilla.oam.dev/v1alpha1"
		kind:       "PolicyMarker"
		metadata: name: "\(context.appName).clusterset-override"
	}

	parameter: {
		// +usage=Entries, applied in order. In their string values ${cluster.name} and ${cluster.labels.KEY} are replaced. After KEY may come | default "TEXT", and | number or | bool
		clusterSetOverrides: [...{
			// +usage=Apply to the members of this ClusterSet
			clusterSetName?: string
			// +usage=Apply to the clusters with these labels. With clusterSetName, a cluster must match both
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
			// +usage=Accept a set that has no member, no ClusterSet object and no mention in the topology
			optional: *false | bool
			// +usage=Name by which other entries can extend this one. An entry with no set and no selector applies only where it is extended
			name?: string
			// +usage=Entries of this policy whose overrides apply first
			extends?: [...string]
			// +usage=Components that these clusters do not get
			excludeComponents?: [...string]
			// +usage=Changes to components, applied in order before they are rendered
			componentOverrides?: [...{
				// +usage=Name of the component
				component: string
				// +usage=Properties to merge in. A null deletes its key, and lists whose items have a name merge by it
				properties?: {...}
				// +usage=Traits to merge in, by type. A trait that the component does not have is added
				traits?: [...{
					// +usage=Type of the trait
					type: string
					// +usage=Properties to merge in
					properties?: {...}
					// +usage=Drop the trait
					disable: *false | bool
				}]
			}]
			// +usage=Changes to rendered objects, applied in order
			manifestOverrides?: [...{
				// +usage=Objects to change, matched exactly and as rendered. A field that is left out matches any
				resourceIdentifier?: {
					// +usage=API version of the object
					apiVersion?: string
					// +usage=Kind of the object
					kind?: string
					// +usage=Name of the object
					name?: string
					// +usage=Namespace of the object
					namespace?: string
					// +usage=Component that renders the object
					component?: string
				}
				// +usage=Accept an identifier that matches nothing
				optional: *false | bool
				// +usage=The changes, applied in the order replaceManifest, mergePatch, specOverride, metadataOverride
				override: {
					// +usage=Object to deploy instead
					replaceManifest?: {...}
					// +usage=Strategic merge patch. Containers, env and the like merge by name
					mergePatch?: {...}
					// +usage=JSON Patch (RFC 6902), with paths from the object's root
					specOverride?: [...{
						// +usage=add, remove, replace, move, copy or test
						op: string
						// +usage=JSON pointer to the target, such as /spec/replicas
						path: string
						// +usage=Value, for add, replace and test
						value?: _
						// +usage=JSON pointer to the source, for move and copy
						from?: string
					}]
					// +usage=Changes to the object's metadata
					metadataOverride?: {
						// +usage=New name
						name?: string
						// +usage=New namespace
						namespace?: string
						// +usage=Labels to merge in. A null deletes its key
						labels?: {...}
						// +usage=Annotations to merge in. A null deletes its key
						annotations?: {...}
					}
				}
			}]
		}]
	}
}
