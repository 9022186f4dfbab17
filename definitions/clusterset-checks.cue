"clusterset-checks": {
	type:        "policy"
	description: "Checks that each cluster of a clusterset-deploy step must pass, once it is healthy and at each traffic step. A failed check fails the cluster."
}

template: {
	// KubeVela requires an output of every custom policy. The controller reads the
	// policy from the Application, and refuses unknown fields there.
	output: {
		apiVersion: "flotilla.oam.dev/v1alpha1"
		kind:       "PolicyMarker"
		metadata: name: "\(context.appName).clusterset-checks"
	}

	parameter: {
		// +usage=Checks, at most 20 for a step. Each has one of http, knative, prometheus and job. In path, contains, query, command, args and env, ${cluster.name} and ${cluster.labels.KEY} are replaced
		checks: [...{
			// +usage=Name of the check in the status. It must be unique in the step
			name: string
			// +usage=Run only on the members of these ClusterSets. The default is every cluster of the step
			clusterSets?: [...string]
			// +usage=Time between measurements, from 1s and shorter than progressDeadline. The default is 10s, or 1m for a job
			interval?: string
			// +usage=Measurements that must pass, at each traffic step. The default is 3, or 1 for a job
			count?: int
			// +usage=Measurements that may fail, at each traffic step. The default is 1, or 0 for a job
			failureLimit?: int
			// +usage=Send a GET request to a component, inside the cluster
			http?: {
				// +usage=Component whose Service, or whose new Knative revision, gets the request
				component: string
				// +usage=Port of the Service. The default is its only port, or the one named http. A Knative Service takes none
				port?: int
				// +usage=Absolute path, which may have a query
				path: *"/" | string
				// +usage=Status code that the response must have. Redirects are not followed
				status: *200 | int
				// +usage=Text that the response's body must contain
				contains?: string
			}
			// +usage=Judge the requests that a Knative Service's new revision has served. It needs at least one limit
			knative?: {
				// +usage=Component that is a Knative Service
				component: string
				// +usage=Least percentage of the requests that must succeed
				minSuccessPercent?: number
				// +usage=Time within which 95% of the requests must be answered, such as 300ms
				maxLatencyP95?: string
				// +usage=Requests that one measurement needs. With fewer, the check waits
				minRequests: *20 | int
			}
			// +usage=Compare the result of a Prometheus query with limits. It needs min, max or both
			prometheus?: {
				// +usage=Query in PromQL. It must look back less far than progressDeadline
				query: string
				// +usage=MetricSource to ask. The default is the vCluster's own Prometheus add-on
				source?: string
				// +usage=Least value that every series of the result may have
				min?: number
				// +usage=Greatest value that every series of the result may have
				max?: number
			}
			// +usage=Run a container in the cluster, which must exit with status 0. Its variable URL leads to the new revision
			job?: {
				// +usage=Image of the container
				image: string
				// +usage=Names of the Secrets to pull the image with
				imagePullSecrets?: [...string]
				// +usage=Command to run instead of the image's entrypoint
				command?: [...string]
				// +usage=Arguments of the command
				args?: [...string]
				// +usage=Environment variables, by name
				env?: [string]: string
				// +usage=Component that URL leads to. The default is the step's only Knative Service, or else its only Service
				component?: string
				// +usage=Port of the Service in URL. The default is its only port, or the one named http. A Knative Service takes none
				port?: int
			}
		}]
	}
}
