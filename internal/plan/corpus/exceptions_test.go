package corpus

// A cause explains why an Application cannot move to clusterset-deploy unchanged.
type cause struct {
	// symptom is a part of the expected error.
	symptom, why string
}

var (
	ownStep = cause{"applies components by a template of its own", "A step that its author defined applies the components, and only they can say what replaces it."}
	inputs  = cause{"clusterset-deploy takes no inputs", "A property comes from an earlier step while the workflow runs, and a rollout is planned before that."}
)

// exceptions has every Application that KubeVela accepts and that does not pass, by file and name.
var exceptions = map[string]cause{
	"docs/examples/workflow/Li-Auto-Inc/app.yaml: lixiang-app":                                       ownStep,
	"docs/examples/workflow/basic-app.yaml: application-sample":                                      ownStep,
	"docs/examples/workflow/read-object/app.yaml: read-object":                                       inputs,
	"test/e2e-multicluster-test/testdata/app/app-carrying-deploy-step-with-inline-policy.yaml: test": ownStep,
}

// invalid lists the Applications for which KubeVela renders an object that an API server
// refuses, each with a part of Flotilla's error.
var invalid = map[string]string{
	"docs/examples/advanced-cue/app2.yaml: testapp":                                                "spec.ports: is required",
	"docs/examples/app-with-volumes/app-task-volumes.yaml: app-task":                               "has both emptyDir and",
	"docs/examples/app-with-volumes/app-websvc-volumes.yaml: app-webservice":                       "has both emptyDir and",
	"docs/examples/app-with-volumes/app-worker-volumes.yaml: app-worker":                           "has both emptyDir and",
	"docs/examples/core-definitions/component/webservice.yaml: webservice-app":                     "subPath: must be a relative path",
	"test/e2e-test/testdata/app/app_component_depends_on_fail.yaml: app-component-depends-on-fail": "has no image",
}
