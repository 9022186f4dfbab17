package sample

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// This finds a mistake in a manifest without a lab.
func TestEveryApplicationKeepsItsClustersApart(t *testing.T) {
	var clusters []string
	for _, set := range sets {
		for i := range set.size {
			clusters = append(clusters, fmt.Sprintf("{name: %s, labels: {%s: %s, region: %s}}", set.cluster(i), v1alpha1.LabelClusterSet, set.name, set.region(i)))
		}
	}
	fleet := sourcetest.Fleet(t, "clusters: ["+strings.Join(clusters, ", ")+"]")
	for _, story := range stories {
		for _, revision := range []int{1, 2} {
			t.Run(fmt.Sprint(story.application.Name, "-v", revision), func(t *testing.T) {
				outcomes, problems := plan.AllSteps(t.Context(), sourcetest.Revision(t, specOf(t, story, revision)), fleet)
				if len(problems) > 0 || len(outcomes) == 0 {
					t.Fatalf("it is planned for %d clusters, with the problems %v", len(outcomes), problems)
				}
				for _, outcome := range outcomes {
					for _, object := range outcome.Objects() {
						if got := object.Final.GetNamespace(); got != outcome.Cluster.Name {
							t.Errorf("%s %s of %s is in namespace %q", object.Final.GetKind(), object.Final.GetName(), outcome.Cluster.Name, got)
						}
					}
				}
			})
		}
	}
}

func specOf(t *testing.T, story story, revision int) string {
	t.Helper()
	manifest, err := manifestOf(story.application, revision)
	if err != nil {
		t.Fatal(err)
	}
	var app v1beta1.Application
	if err := yaml.UnmarshalStrict([]byte(manifest), &app); err != nil {
		t.Fatal(err)
	}
	app.Spec.Policies = append(app.Spec.Policies, ownNamespace)
	spec, err := yaml.Marshal(app.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return string(spec)
}
