package fleet

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestOnlyItsOwnTopologySelectsAPreview(t *testing.T) {
	f := New([]Cluster{
		{Name: "real"},
		{Name: "pr", Labels: map[string]string{v1alpha1.LabelPreview: "pr", v1alpha1.LabelClusterSet: "all"}},
	}, []v1alpha1.ClusterSet{{
		ObjectMeta: metav1.ObjectMeta{Name: "all"},
		Spec:       v1alpha1.ClusterSetSpec{Clusters: []string{"pr"}, ClusterSelector: &metav1.LabelSelector{}},
	}})
	for properties, want := range map[string]string{
		`{"clusterSets": ["all"]}`:         "real",
		`{"clusterSelector": {}}`:          "real",
		`{"preview": {"cluster": "pr"}}`:   "pr",
		`{"clusters": ["pr"]}`:             `cluster "pr" is a preview environment, which runs only its own Application; remove it (at p.clusters[0])`,
		`{"preview": {"cluster": "real"}}`: `cluster "real" is not a preview environment; list it in clusters (at p.preview.cluster)`,
	} {
		topology, problems := ParseTopology([]byte(properties), field.NewPath("p"))
		selected, more := topology.Select(f)
		got := append(problems, more...).Error()
		for _, c := range selected {
			got += c.Name
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", properties, got, want)
		}
	}
}
