package v1alpha1

const (
	// AnnotationAdopted is on an object that existed before an Application took
	// it over, and names the revision that did.
	AnnotationAdopted = "flotilla.oam.dev/adopted-by"

	// AnnotationRegisteredLabels marks a cluster's Secret as a ClusterRegistration's,
	// and lists the labels that the registration set.
	AnnotationRegisteredLabels = "flotilla.oam.dev/registered-labels"

	// AnnotationHealth makes an object count as ready once it is applied, if its value is HealthIgnore.
	AnnotationHealth = "flotilla.oam.dev/health"

	// HealthIgnore is the value of AnnotationHealth that exempts an object.
	HealthIgnore = "ignore"

	// AnnotationSettings is in a workload's pod template. It has a digest of what the pods read of
	// each ConfigMap and Secret of the Application, so that a change to one of those restarts them.
	AnnotationSettings = "flotilla.oam.dev/settings"

	// AnnotationRestartOnChange turns that off if it is "false": for a workload, on it or
	// on its pod template, or for all that read a ConfigMap or Secret, on that.
	AnnotationRestartOnChange = "flotilla.oam.dev/restart-on-change"

	// AnnotationJobDigest has the JobDigest of a Job that Flotilla has started.
	AnnotationJobDigest = "flotilla.oam.dev/job-digest"

	// AnnotationJobAttempt has its Attempt.
	AnnotationJobAttempt = "flotilla.oam.dev/job-attempt"

	// AnnotationJobHeld is on a delegated component's Job that is suspended only so that Flotilla can start it.
	AnnotationJobHeld = "flotilla.oam.dev/job-held"
)
