package helm

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Use is a helmchart component as some clusters get it, after overrides.
type Use struct {
	Component  string
	Properties *Properties
	// Path is where the properties are written. The paths of problems start with it.
	Path *field.Path
	// AppNamespace is the Application's namespace on the hub.
	AppNamespace string
	// TargetNamespace is where the component is deployed. It defaults to AppNamespace.
	TargetNamespace string
}

// ReleaseName returns the name of the release, which defaults to the component's name.
func (u Use) ReleaseName() string { return cmp.Or(u.Properties.Release.Name, u.Component) }

// ReleaseNamespace returns the namespace of the release, which defaults to where the component is deployed.
func (u Use) ReleaseNamespace() string {
	return cmp.Or(u.Properties.Release.Namespace, u.TargetNamespace, u.AppNamespace)
}

// hubNamespace applies KubeVela's rule for the namespace of a Secret or ConfigMap that the properties refer to. It
// ignores TargetNamespace, because KubeVela knows no topology when it watches valuesFrom for edits.
func (u Use) hubNamespace(written string) (string, error) {
	release := cmp.Or(u.Properties.Release.Namespace, u.AppNamespace)
	if written == "" || written == release || written == u.AppNamespace {
		return cmp.Or(written, release), nil
	}
	return "", fmt.Errorf("namespace %s is neither the Application's nor that of release.namespace; move the object to namespace %s", written, u.AppNamespace)
}

// namespaceHint returns the end of a message about an object that was not found in the release's namespace.
func (u Use) namespaceHint(namespace string) string {
	if namespace == u.AppNamespace {
		return ""
	}
	return fmt.Sprintf(", or add namespace: %s if it is beside the Application", u.AppNamespace)
}

func (u Use) problem(at *field.Path, cause error) input.Problem {
	return input.ProblemAt(at, "component %q: %v", u.Component, cause)
}
