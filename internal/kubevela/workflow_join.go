package kubevela

import (
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// JoinSpec is the properties of a join-cluster step.
type JoinSpec struct {
	Components          []string `json:"components"`
	Name                string   `json:"name"`
	KubeconfigSecretRef *struct {
		Name string `json:"name"`
		Key  string `json:"key"`
	} `json:"kubeconfigSecretRef"`
	ClusterSet string            `json:"clusterSet"`
	Labels     map[string]string `json:"labels"`
	DNSTimeout *metav1.Duration  `json:"dnsTimeout"`
	Attempts   *int32            `json:"attempts"`
	Timeout    *metav1.Duration  `json:"timeout"`
}

// IsVCluster reports whether a component is of type vcluster, at any version.
func IsVCluster(c common.ApplicationComponent) bool {
	name, _, _ := strings.Cut(c.Type, "@")
	return name == "vcluster"
}

// ReadJoin parses a join-cluster step of an Application. It returns the problems that the step's
// definition would only find when the step runs.
func ReadJoin(app *v1beta1.Application, step Step) (JoinSpec, input.Problems) {
	var spec JoinSpec
	at := step.Path.Child("properties")
	problems := input.Decode(RawProperties(step.Properties), &spec, at)
	if len(problems) > 0 || len(step.Inputs) > 0 { // Inputs may supply what seems to be missing.
		return spec, problems
	}
	existing := spec.KubeconfigSecretRef != nil
	switch {
	case existing == (len(spec.Components) > 0) || existing && (spec.Name == "" || spec.KubeconfigSecretRef.Name == ""):
		problems = append(problems, input.ProblemAt(at, "set either components, or name and kubeconfigSecretRef.name"))
	case !existing && (spec.Name != "" || spec.ClusterSet != "" || spec.Labels != nil):
		problems = append(problems, input.ProblemAt(at, "name, clusterSet and labels are for an existing cluster; set them on the vcluster component"))
	}
	if spec.Attempts != nil && *spec.Attempts < 1 {
		problems = append(problems, input.ProblemAt(at.Child("attempts"), "must be at least 1"))
	}
	var vclusters []string
	for _, c := range app.Spec.Components {
		if IsVCluster(c) {
			vclusters = append(vclusters, c.Name)
		}
	}
	for i, name := range spec.Components {
		if !slices.Contains(vclusters, name) {
			problems = append(problems, input.ProblemAt(at.Child("components").Index(i),
				"the Application has no component %q of type vcluster%s", name, input.Suggest(name, vclusters)))
		}
	}
	return spec, problems
}
