import (
	"list"
	"math"
	"regexp"
	"strconv"
	"strings"
)

"knative-service": {
	type:        "component"
	description: "An HTTP container run by Knative Serving. It is healthy only when its newest revision is ready."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			// Knative stays Ready on the old revision for a moment after a change.
			healthPolicy: #"""
				_status: *context.output.status | {}
				_ready: [for c in *_status.conditions | [] if c.type == "Ready" && c.status == "True" {c}]
				isHealth: len(_ready) == 1 &&
					(*_status.observedGeneration | 0) == context.output.metadata.generation &&
					(*_status.latestReadyRevisionName | "none") == (*_status.latestCreatedRevisionName | "")
				"""#
			// Of the conditions, ConfigurationsReady reports a crash. It has one reason for every failure of a
			// revision, so only its message distinguishes them.
			customStatus: #"""
				_status: *context.output.status | {}
				_newest: *_status.latestCreatedRevisionName | ""
				// A program that cannot connect often prints its password, and nothing here can mask that.
				_pod: *context.output.spec.template.spec | {}
				_secrets: [
					for c in *_pod.containers | [] for e in *c.env | [] if e.valueFrom.secretKeyRef != _|_ {e},
					for c in *_pod.containers | [] for e in *c.envFrom | [] if e.secretRef != _|_ {e},
					for v in *_pod.volumes | [] if v.secret != _|_ {v},
					for v in *_pod.volumes | [] for s in *v.projected.sources | [] if s.secret != _|_ {s},
				]
				_amiss: [
					for wanted in ["ConfigurationsReady", "RoutesReady", "Ready"]
					for c in *_status.conditions | [] if c.type == wanted && c.status != "True" {
						let said = "\(*c.reason | "Waiting"): \(*c.message | "\(c.type) is \(c.status)")"
						[
							if said =~ "Container failed with" && len(_secrets) > 0 {"crashed: see flotilla logs, for its output may have the value of a Secret"},
							if said =~ "Container failed with" {"crashed: \(said)"},
							if said =~ "Unable to fetch image|(?i)pull(ing)? (and unpack )?image" {"image missing: check its name and imagePullSecrets: \(said)"},
							if said =~ "(failed|exceeded) quota" {"refused by a quota: set resources that fit it: \(said)"},
							if c.status == "False" {"failed: \(said)"},
							if said =~ "^IngressNotConfigured" {"no ingress yet: if this lasts, install the one that Knative's ingress-class names: \(said)"},
							if c.type == "ConfigurationsReady" && _newest != "" {"waiting for revision \(_newest) to start"},
							"waiting: \(said)",
						][0]
					},
				]
				_tags: [for t in *_status.traffic | [] if t.url != _|_ {"; \(t.tag) at \(t.url)"}]
				_listed: {"0": "", for i, text in _tags {"\(i+1)": _listed["\(i)"] + text}}
				message: [
					if (*_status.observedGeneration | 0) != context.output.metadata.generation {"waiting for Knative to see the change"},
					for text in _amiss {text},
					if (*_status.latestReadyRevisionName | "none") != _newest {"waiting for revision \(_newest) to start"},
					"ready at \(*_status.url | "no address yet")" + _listed["\(len(_tags))"],
				][0]
				"""#
			details: #"""
				url: *context.output.status.url | ""
				"""#
		}
	}
}

// Any new default in the revision template would create a new revision of every service. So each field below is
// rendered only when a parameter asks for it.
template: {
	// Defaults by language and framework.

	_sizes: [{
		names: ["go", "golang", "rust", "gin"]
		requests: {cpu: "50m", memory: "64Mi"}, limits: {cpu: "500m", memory: "256Mi"}, startSeconds: 30
	}, {
		names: ["python", "node", "nodejs", "javascript", "typescript", "ruby", "php", "dotnet", "csharp", "c#",
			"fastapi", "flask", "django", "express", "nestjs", "rails", "aspnet", "quarkus"]
		requests: {cpu: "100m", memory: "128Mi"}, limits: {cpu: "1", memory: "512Mi"}, startSeconds: 60
	}, {
		names: ["java", "kotlin", "scala", "spring", "springboot"]
		requests: {cpu: "250m", memory: "512Mi"}, limits: {cpu: "1", memory: "1Gi"}, startSeconds: 180
	}]
	_openApiPaths: {
		gin:     "/swagger/doc.json", fastapi: "/openapi.json", nestjs: "/api-json", aspnet: "/swagger/v1/swagger.json"
		quarkus: "/q/openapi", spring:         "/v3/api-docs", springboot: spring
	}
	_stack: [for field in ["framework", "language"] {regexp.ReplaceAll("[-_. ]", strings.ToLower(*parameter[field] | ""), "")}]
	_size: [for word in _stack for size in _sizes if list.Contains(size.names, word) {size}, {requests: {}, limits: {}}][0]

	// Resources.

	_units: {"": 1, m: 0.001, k: 1K, M: 1M, G: 1G, T: 1T, Ki: 1Ki, Mi: 1Mi, Gi: 1Gi, Ti: 1Ti}
	_quantity: "^([0-9]*[.]?[0-9]+)(m|k|[MGT]|[KMGT]i)?$"
	_asked: {
		for side in ["requests", "limits"] {
			let own = *parameter.resources[side] | {}
			(side): {
				for name in ["cpu", "memory"] if parameter.resources[name] != _|_ && own[name] == _|_ {(name): "\(parameter.resources[name])"}
				for name, amount in own {(name): "\(amount)"}
			}
		}
	}
	_value: {
		for amounts in [_asked.requests, _asked.limits, _size.requests, _size.limits] for _, text in amounts if text =~ _quantity {
			let parts = regexp.FindSubmatch(_quantity, text)
			(text): strconv.ParseFloat(parts[1], 64) * _units[parts[2]]
		}
	}

	// A default is adjusted if it would put a request above its limit.
	_resources: {
		requests: {
			_asked.requests
			for name, usual in _size.requests if _asked.requests[name] == _|_ {
				(name): [if (*(_value[_asked.limits[name]] < _value[usual]) | false) {_asked.limits[name]}, usual][0]
			}
		}
		limits: {
			_asked.limits
			for name, usual in _size.limits if _asked.limits[name] == _|_ {
				(name): [if (*(_value[_asked.requests[name]] > _value[usual]) | false) {_asked.requests[name]}, usual][0]
			}
		}
	}
	_sized: len(_resources.requests)+len(_resources.limits) > 0

	// Probes.

	_givenProbes: *parameter.probes | {}
	_probeWanted: {
		readiness: parameter.healthPath != _|_
		liveness:  parameter.healthPath != _|_
		// The startup probe delays the liveness probe, which would kill a container that starts slowly.
		startup: (liveness || _givenProbes.liveness != _|_ || _size.startSeconds != _|_) && !list.Contains(_traitTypes, "startup-probe")
	}
	_handlers: ["httpGet", "tcpSocket", "exec", "grpc"]
	_probes: {
		for purpose, wanted in _probeWanted if wanted || _givenProbes[purpose] != _|_ {
			let given = *_givenProbes[purpose] | {}
			let handled = len([for name in _handlers if given[name] != _|_ {name}]) > 0
			let usual = {
				if !handled && parameter.healthPath != _|_ {httpGet: path: parameter.healthPath}
				if !handled && parameter.healthPath == _|_ {tcpSocket: {}}
				if purpose == "startup" {
					periodSeconds:    1
					failureThreshold: math.Ceil((*_size.startSeconds | 60) / (*given.periodSeconds | 1))
				}

				// These are Knative's own defaults. Without a period, Knative probes many times a second, and refuses a
				// timeout or a failure threshold.
				if purpose == "readiness" {
					successThreshold: 1
					if given.periodSeconds != _|_ || given.timeoutSeconds != _|_ || given.failureThreshold != _|_ {
						periodSeconds:    10
						timeoutSeconds:   1
						failureThreshold: 3
					}
				}
			}
			"\(purpose)Probe": {
				for from in [given, {for field, value in usual if given[field] == _|_ {(field): value}}] for field, value in from {
					if !list.Contains(_handlers, field) {(field): value}
					if list.Contains(_handlers, field) {
						(field): {
							for key, setting in value if key != "port" {(key): setting}
							if field != "exec" {port: parameter.port}
						}
					}
				}
			}
		}
	}

	// Environment variables. They are sorted, so that reordering the map creates no new revision. But $(NAME) can refer
	// only to an earlier variable, so a variable that needs a later one is moved to just after it.

	_variables: list.SortStrings([for key, _ in _environment {key}])
	_referring: {
		for key, value in _environment if (value & string) != _|_ if value =~ #"\$\(.*\)"# {
			// Kubernetes expands from left to right, and reads $$ as a plain $.
			let found = *regexp.FindAllSubmatch(#"\$\$|\$\(([^)]*)\)"#, value, -1) | []
			(key): {
				(key): true
				for match in found if _environment[match[1]] != _|_ {(match[1]): true}
			}
		}
	}

	// Each round follows references twice as far as the one before, so a cycle does no harm.
	_rounds: [for i, reach in [2, 3, 5, 9, 17, 33, 65, 129, 257, 513] if reach <= len(_referring) {i}]
	_needs: {
		"0": _referring
		for i in _rounds {
			"\(i+1)": {
				for key, names in _needs["\(i)"] {
					(key): {
						for name, _ in names {(name): true}
						for name, _ in names if _referring[name] != _|_ for further, _ in _needs["\(i)"][name] {(further): true}
					}
				}
			}
		}
	}

	// Sorting by count works because a variable needs more variables than any that it refers to, unless the two are in
	// a cycle.
	_moved: list.Sort([for key, names in _needs["\(len(_rounds))"] {
		name:  key
		count: len(names)
		after: list.SortStrings([for needed, _ in names {needed}])[count-1]
	}], {x: _, y: _, less: x.count < y.count || x.count == y.count && x.name < y.name})
	_variableOrder: [for key in _variables for next in list.Concat([
		[if _referring[key] == _|_ {key}],
		[for moved in _moved if moved.after == key {moved.name}],
	]) {next}]

	// Volumes.

	_volumeSources: ["configMap", "secret", "emptyDir", "persistentVolumeClaim"]
	_volumes: [
		if parameter.volumes != _|_ for volume in parameter.volumes {volume},
		if parameter.openApiConfigMap != _|_ {
			{name: "openapi", mountPath: "/etc/openapi", configMap: name: parameter.openApiConfigMap}
		},
	]

	// Labels and annotations.

	_federated: *parameter.enableGraphQLFederation | false
	_labels: {
		for key, value in *parameter.labels | {} {(key): value}
		if parameter.version != _|_ {"app.kubernetes.io/version": parameter.version}
		if _federated {"graphql.federation/enabled": "true"}
	}
	_autoscaling: *parameter.autoscaling | {}
	_autoscalingKeys: {
		minScale:             "min-scale"
		maxScale:             "max-scale"
		initialScale:         "initial-scale"
		metric:               "metric"
		target:               "target"
		targetUtilization:    "target-utilization-percentage"
		window:               "window"
		scaleDownDelay:       "scale-down-delay"
		scaleToZeroRetention: "scale-to-zero-pod-retention-period"
	}
	_givenAnnotations: *parameter.annotations | {}
	_annotations: {
		for key, value in _givenAnnotations {(key): value}
		for field, key in _autoscalingKeys if _autoscaling[field] != _|_ {"autoscaling.knative.dev/\(key)": "\(_autoscaling[field])"}
		if _federated {
			"graphql.federation/enabled": "true"
			if parameter.openApiPath != _|_ {"graphql.federation/openapi-path": parameter.openApiPath}
			if parameter.openApiPath == _|_ && _openApiPaths[_stack[0]] != _|_ {"graphql.federation/openapi-path": _openApiPaths[_stack[0]]}
			if parameter.apiVersion != _|_ {"graphql.federation/api-version": parameter.apiVersion}
		}

		// A quota admits a pod only if Knative's sidecar has requests and limits too, and by default Knative gives it
		// no limits.
		for what, amount in {"cpu-resource-request": "25m", "cpu-resource-limit": "500m", "memory-resource-request": "32Mi", "memory-resource-limit": "256Mi"}
		let key = "queue.sidecar.serving.knative.dev/\(what)" if _sized && _givenAnnotations[key] == _|_ {(key): amount}
	}
	_ofRevisions: "^(autoscaling|queue.sidecar.serving).knative.dev/"
	_ofRoutes:    "^networking.knative.dev/|^serving.knative.dev/rollout-duration$"

	output: {
		apiVersion: "serving.knative.dev/v1"
		kind:       "Service"
		metadata: name: context.name
		for key, value in _labels {
			metadata: labels: (key): value
			if key !~ _ofRoutes {spec: template: metadata: labels: (key): value}
		}
		for key, value in _annotations {
			if key !~ _ofRevisions {metadata: annotations: (key): value}
			if key !~ _ofRoutes {spec: template: metadata: annotations: (key): value}
		}
		spec: template: spec: {
			containers: [{
				name:  context.name
				image: parameter.image
				ports: [{containerPort: parameter.port}]
				for field in ["command", "args", "envFrom", "securityContext"] if parameter[field] != _|_ {(field): parameter[field]}
				if parameter.environment != _|_ {
					env: [for key in _variableOrder {
						let given = parameter.environment[key]
						name: key
						if (given & string) != _|_ {value: given}
						if (given & string) == _|_ {valueFrom: given}
					}]
				}
				for side, amounts in _resources if len(amounts) > 0 {resources: (side): amounts}
				_probes
				if len(_volumes) > 0 {
					volumeMounts: [for volume in _volumes {
						name:      volume.name
						mountPath: volume.mountPath
						if volume.subPath != _|_ {subPath: volume.subPath}
						if volume.configMap != _|_ || volume.secret != _|_ || (*volume.persistentVolumeClaim.readOnly | false) {readOnly: true}
					}]
				}
			}]
			if len(_volumes) > 0 {
				volumes: [for volume in _volumes {
					name: volume.name
					for source in _volumeSources if volume[source] != _|_ {(source): volume[source]}
				}]
			}
			if _autoscaling.containerConcurrency != _|_ {containerConcurrency: _autoscaling.containerConcurrency}
			if parameter.serviceAccountName != _|_ {serviceAccountName: parameter.serviceAccountName}
			if parameter.imagePullSecrets != _|_ {imagePullSecrets: [for secret in parameter.imagePullSecrets {name: secret}]}
		}
		if len(_traffic) > 0 {
			spec: traffic: [for target in _traffic {
				percent:        *target.percent | 0
				latestRevision: target.revisionName == _|_
				for field in ["revisionName", "tag"] if target[field] != _|_ {(field): target[field]}
			}]
		}
	}
	_traffic:     *parameter.traffic | []
	_environment: *parameter.environment | {}

	// Problems. Knative silently drops what these traits set, or they target a Deployment or Service that Knative
	// manages. Flotilla's Go code reads this table too.

	#refusedTraits: {
		scaler:                "set autoscaling.minScale and autoscaling.maxScale instead"
		cpuscaler:             "set autoscaling instead"
		hpa:                   "set autoscaling instead"
		expose:                "set port instead, and Knative gives the service a URL"
		gateway:               "set port instead, and Knative gives the service a URL"
		ingress:               "set port instead, and Knative gives the service a URL"
		"ingress-1-20":        "set port instead, and Knative gives the service a URL"
		"pure-ingress":        "set port instead, and Knative gives the service a URL"
		"container-ports":     "set port instead"
		"k8s-update-strategy": "set traffic instead"
		lifecycle:             "set command instead, to one that does the hook's work"
		nocalhost:             "set image and command instead"
	}
	_writtenTraits: [
		if context.components != _|_ if context.components != null
		for component in context.components if component.name == context.name && component.traits != _|_
		for trait in component.traits {trait},
	]
	_traitTypes: [for trait in _writtenTraits {strings.Split(trait.type, "@")[0]}]

	errs: [
		// A gateway to an existing Service does not touch Knative's Service.
		for i, type in _traitTypes if #refusedTraits[type] != _|_ if _writtenTraits[i].properties.existingServiceName == _|_ {
			"trait \(type) does not work on a Knative Service; \(#refusedTraits[type])"
		},
		if list.Contains(_traitTypes, "volumes") && len([for type in _traitTypes if type =~ "^(sidecar|init-container|json-.*)$" {type}]) == 0 {
			"trait volumes mounts nothing, which Knative refuses; set volumes instead"
		},
		for trait in _writtenTraits if trait.type == "annotations" for key, value in *trait.properties | {} if key =~ "^autoscaling.knative.dev/" && (value & string) != _|_ {
			"trait annotations puts \(key) on the Service, where Knative refuses it; set autoscaling or annotations instead"
		},
		for key, _ in _givenAnnotations if key =~ "^serving.knative.dev/(creator|lastModifier)$" {
			"annotations: Knative itself sets \(key); remove it"
		},

		// This is not a bound on the parameter, because KubeVela cannot make an OpenAPI schema from a bound with a
		// default.
		if parameter.port < 1 || parameter.port > 65535 {"port: \(parameter.port) is not a valid port; use one from 1 to 65535"},
		if list.Contains([8008, 8012, 8013, 8022, 9090, 9091], parameter.port) {
			"port: Knative's sidecar listens on \(parameter.port); use another"
		},
		for key, _ in _environment if key =~ "^(PORT|K_SERVICE|K_CONFIGURATION|K_REVISION)$" {
			"environment: Knative itself sets \(key), and takes PORT from port; remove it"
		},
		for key, value in _environment if (value & string) == _|_ if len(value) != 1 {
			"environment.\(key): give it a string, or one of secretKeyRef and configMapKeyRef"
		},
		for i, from in *parameter.envFrom | [] if (from.secretRef == _|_) == (from.configMapRef == _|_) {
			"envFrom[\(i)]: set one of secretRef and configMapRef"
		},
		for side, amounts in _asked for name, text in amounts if text !~ _quantity {
			"resources: \(name) cannot be \"\(text)\"; write a quantity such as 500m, 2 or 128Mi"
		},

		// Knative accepts this, and then waits forever for a Deployment that Kubernetes refuses.
		for name, text in _asked.requests if (*(_value[text] > _value[_asked.limits[name]]) | false) {
			"resources: the request for \(name), \(text), is above its limit, \(_asked.limits[name]); lower the request or raise the limit"
		},
		if (*(_autoscaling.maxScale > 0 && _autoscaling.minScale > _autoscaling.maxScale) | false) {
			"autoscaling: minScale is above maxScale; lower minScale or raise maxScale"
		},
		for purpose, probe in _givenProbes if len([for name in _handlers if probe[name] != _|_ {name}]) > 1 {
			"probes.\(purpose): keep one of httpGet, tcpSocket, exec and grpc"
		},
		for purpose, probe in _givenProbes for name in _handlers if (*(probe[name].port != parameter.port) | false) {
			"probes.\(purpose): Knative probes only the port that it serves, \(parameter.port); remove the probe's port"
		},
		for volume in _volumes if len([for source in _volumeSources if volume[source] != _|_ {source}]) != 1 {
			"volumes: give \(volume.name) one of \(strings.Join(_volumeSources, ", "))"
		},
		for field in ["name", "mountPath"] if !list.UniqueItems([for volume in _volumes {volume[field]}]) {
			"volumes: two have the same \(field); change one, and leave the name openapi and /etc/openapi to openApiConfigMap"
		},
		if len(_traffic) > 0 let percent = list.Sum([for target in _traffic {*target.percent | 0}]) if percent != 100 {
			"traffic: the percentages add up to \(percent); make them 100"
		},
		for i, target in _traffic if (*(target.latestRevision == (target.revisionName != _|_)) | false) {
			"traffic[\(i)]: set either revisionName or latestRevision: true"
		},
		if !list.UniqueItems([for target in _traffic if target.tag != _|_ {target.tag}]) {
			"traffic: two targets have the same tag; change one"
		},
	]

	#duration: =~"^([0-9]+[hms])+$"

	// These two repeat fields, because KubeVela cannot make an OpenAPI schema if one is embedded in the other.
	#keyRef: {
		// +usage=Name of the Secret or ConfigMap
		name: string
		// +usage=Key that holds the value
		key: string
		// +usage=Start even if it is missing
		optional?: bool
	}
	#ref: {
		// +usage=Name of the Secret or ConfigMap
		name: string
		// +usage=Start even if it is missing
		optional?: bool
	}
	#items: [...{key: string, path: string, mode?: int}]
	#probe: {
		// +usage=Passes if this request is answered with a status below 400
		httpGet?: {path?: string, port?: int, scheme?: "HTTP" | "HTTPS", httpHeaders?: [...{name: string, value: string}]}
		// +usage=Passes if the port is open
		tcpSocket?: port?: int
		// +usage=Passes if this command succeeds
		exec?: command: [...string]
		// +usage=Passes if the gRPC health service reports SERVING
		grpc?: {service?: string, port?: int}
		// +usage=Seconds before the first probe
		initialDelaySeconds?: int & >=0
		// +usage=Seconds between probes
		periodSeconds?: int & >0
		// +usage=Seconds that a probe may take
		timeoutSeconds?: int & >0
		// +usage=Failures in a row that count as failing
		failureThreshold?: int & >0
		// +usage=Successes in a row that count as passing
		successThreshold?: int & >0
	}

	parameter: close({
		// +usage=Container image to run
		image: string
		// +usage=Port that the container listens on
		port: *8080 | int
		// +usage=Command to run instead of the image's entrypoint
		command?: [...string]
		// +usage=Arguments of the command
		args?: [...string]
		// +usage=Environment variables, as a map from name to a string, a secretKeyRef or a configMapKeyRef. In a string, $(NAME) is the value of another
		environment?: [string]: string | close({
			// +usage=Take the value from a Secret
			secretKeyRef?: #keyRef
			// +usage=Take the value from a ConfigMap
			configMapKeyRef?: #keyRef
		})
		// +usage=Secrets and ConfigMaps whose every key becomes a variable
		envFrom?: [...close({
			// +usage=A Secret
			secretRef?: #ref
			// +usage=A ConfigMap
			configMapRef?: #ref
			// +usage=Text to put before each name
			prefix?: string
		})]
		// +usage=Language of the program. A known one chooses default resources and time to start
		language?: string
		// +usage=Framework of the program. A known one chooses default resources, time to start and openApiPath
		framework?: string
		// +usage=Requests and limits of the container
		resources?: close({
			// +usage=Both the request and the limit for CPU
			cpu?: string | number
			// +usage=Both the request and the limit for memory
			memory?: string | number
			// +usage=Requests, by resource
			requests?: [string]: string | number
			// +usage=Limits, by resource
			limits?: [string]: string | number
		})
		// +usage=How many pods there are. By default an idle service has none
		autoscaling?: close({
			// +usage=Minimum number of pods. With 0, an idle service scales to zero
			minScale?: int & >=0
			// +usage=Maximum number of pods, or 0 for no limit
			maxScale?: int & >=0
			// +usage=Pods that a new revision starts with
			initialScale?: int & >0
			// +usage=What is measured: requests in flight, or requests a second
			metric?: "concurrency" | "rps"
			// +usage=How much of the metric one pod should take
			target?: number & >=0.01
			// +usage=Percentage of the target at which pods are added
			targetUtilization?: int & >=1 & <=100
			// +usage=Maximum number of requests that one pod gets at a time, or 0 for no limit
			containerConcurrency?: int & >=0
			// +usage=Time over which the metric is averaged, from 6s to 1h
			window?: #duration
			// +usage=How long demand must stay lower before pods are removed, up to 1h
			scaleDownDelay?: #duration
			// +usage=How long the last pod is kept, up to 1h
			scaleToZeroRetention?: #duration
		})
		// +usage=How requests are split among revisions. By default all go to the newest that is ready
		traffic?: [...close({
			// +usage=A revision, such as NAME-00001. Without it, the newest that is ready
			revisionName?: string
			// +usage=True is the same as leaving revisionName out
			latestRevision?: bool
			// +usage=Its share of the requests. The default is 0
			percent?: int & >=0 & <=100
			// +usage=Gives it a URL of its own, TAG-NAME
			tag?: =~"^[a-z]([-a-z0-9]*[a-z0-9])?$"
		})]
		// +usage=Path that the readiness, liveness and startup probes request
		healthPath?: =~"^/"
		// +usage=Separate probes. A probe without a handler requests healthPath, or else connects to the port
		probes?: close({
			// +usage=Whether the pod gets requests
			readiness?: #probe
			// +usage=Whether the container is restarted
			liveness?: #probe
			// +usage=Whether the container has started
			startup?: #probe
		})
		// +usage=Volumes, each with where it is mounted and one source
		volumes?: [...close({
			// +usage=Name of the volume
			name: =~"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
			// +usage=Where it is mounted
			mountPath: =~"^/."
			// +usage=Mount only this path of it
			subPath?: string
			// +usage=A ConfigMap, read-only
			configMap?: close({
				// +usage=Keys to mount, and the path of each. The default is every key
				items?: #items
				// +usage=Permissions of the files
				defaultMode?: int
				// +usage=Start even if it is missing
				optional?: bool
				// +usage=Name of the ConfigMap
				name: string
			})
			// +usage=A Secret, read-only
			secret?: close({
				// +usage=Keys to mount, and the path of each. The default is every key
				items?: #items
				// +usage=Permissions of the files
				defaultMode?: int
				// +usage=Start even if it is missing
				optional?: bool
				// +usage=Name of the Secret
				secretName: string
			})
			// +usage=An empty folder that lasts as long as the pod
			emptyDir?: close({
				// +usage=Set to Memory to keep the files off the disk
				medium?: "" | "Memory"
				// +usage=Maximum size, such as 64Mi
				sizeLimit?: string
			})
			// +usage=A PersistentVolumeClaim, if the cluster's Knative allows them
			persistentVolumeClaim?: close({
				// +usage=Name of the claim
				claimName: string
				// +usage=Mount it read-only
				readOnly?: bool
			})
		})]
		// +usage=Labels of the Service and its pods
		labels?: [string]: string
		// +usage=Annotations of the Service and its pods. Each of Knative's own goes where Knative reads it
		annotations?: [string]: string
		// +usage=Value of the label app.kubernetes.io/version
		version?: string
		// +usage=Service account of the pods
		serviceAccountName?: string
		// +usage=Names of the Secrets to pull the image with
		imagePullSecrets?: [...string]
		// +usage=Security context of the container
		securityContext?: close({
			// +usage=User to run as
			runAsUser?: int & >=0
			// +usage=Group to run as
			runAsGroup?: int & >=0
			// +usage=Refuse to run as root
			runAsNonRoot?: bool
			// +usage=Make the image's files read-only
			readOnlyRootFilesystem?: bool
			// +usage=Whether a process may gain privileges
			allowPrivilegeEscalation?: bool
			// +usage=Linux capabilities
			capabilities?: close({
				// +usage=Capabilities to add, if the cluster's Knative allows it
				add?: [...string]
				// +usage=Capabilities to drop, such as ALL
				drop?: [...string]
			})
			// +usage=Filter of system calls
			seccompProfile?: close({
				// +usage=Which profile
				type: "RuntimeDefault" | "Localhost" | "Unconfined"
				// +usage=File on the node, for the type Localhost
				localhostProfile?: string
			})
		})
		// +usage=Mark the service for a GraphQL gateway, with graphql.federation/enabled as label and annotation
		enableGraphQLFederation?: bool
		// +usage=Where a federated service serves its OpenAPI document. The default follows framework
		openApiPath?: =~"^/"
		// +usage=Version of a federated service's API
		apiVersion?: string
		// +usage=ConfigMap with the OpenAPI document, to mount at /etc/openapi
		openApiConfigMap?: string
	})
}
