package v1alpha1

const (
	// AnnotationAdopted marks an object that existed before an Application adopted it. The value is the
	// revision that adopted it.
	AnnotationAdopted = "flotilla.oam.dev/adopted-by"

	// AnnotationRegisteredLabels marks a cluster Secret as managed by a ClusterRegistration. It lists the
	// labels that the registration set, so that labels which others add are left alone.
	AnnotationRegisteredLabels = "flotilla.oam.dev/registered-labels"

	// AnnotationHealth makes an object count as ready once it is applied, if its value is HealthIgnore.
	AnnotationHealth = "flotilla.oam.dev/health"

	// HealthIgnore is the value of AnnotationHealth that turns off an object's health check.
	HealthIgnore = "ignore"

	// AnnotationSettings is set on a workload's pod template. It has a digest of the data that the pods
	// read from each ConfigMap and Secret of the Application, so that a change to that data restarts the
	// pods.
	AnnotationSettings = "flotilla.oam.dev/settings"

	// AnnotationRestartOnChange turns those restarts off if it is "false". On a workload or its pod
	// template, it applies to that workload. On a ConfigMap or Secret, it applies to every workload that
	// reads it.
	AnnotationRestartOnChange = "flotilla.oam.dev/restart-on-change"

	// AnnotationJobDigest has the JobDigest of a Job that Flotilla has started.
	AnnotationJobDigest = "flotilla.oam.dev/job-digest"

	// AnnotationJobAttempt has the Attempt of a Job that Flotilla has started.
	AnnotationJobAttempt = "flotilla.oam.dev/job-attempt"

	// AnnotationJobHeld marks a delegated component's Job that is suspended only so that Flotilla can start it.
	AnnotationJobHeld = "flotilla.oam.dev/job-held"
)
