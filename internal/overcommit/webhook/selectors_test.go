package webhook

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

func TestForeignSelectorExpressionsAreKept(t *testing.T) {
	type expressions = []metav1.LabelSelectorRequirement
	except := func(key string, values ...string) expressions {
		return expressions{{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: values}}
	}
	const name = "kubernetes.io/metadata.name"
	aks := slices.Concat(except("control-plane", "true"), except("kubernetes.azure.com/managedby", "aks"))
	ours := overcommit.NamespaceSelector("system").MatchExpressions
	for reason, c := range map[string]struct{ live, want expressions }{
		"added after ours":                   {live: slices.Concat(ours, aks)},
		"added before ours":                  {live: slices.Concat(aks, ours)},
		"added with a key of ours":           {live: slices.Concat(ours, except(name, "billing"))},
		"a value added to one of ours":       {live: slices.Concat(except(name, "gke-system", "kube-system", "system"), ours[1:])},
		"ours are missing, and are restored": {aks, slices.Concat(aks, ours)},
		"our old namespace is replaced":      {slices.Concat(overcommit.NamespaceSelector("earlier").MatchExpressions, aks), slices.Concat(ours[1:], aks, ours[:1])},
	} {
		rep := replica{"me", "system", Options{Service: "webhook"}.endpoint(), newKeeper(t)}
		r := &registration{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotationInstance: "me"}}}
		var err error
		r.Webhooks, err = rep.webhooks(r, true, start)
		must(t, err)
		r.Webhooks[0].NamespaceSelector.MatchExpressions, r.Webhooks[0].ObjectSelector.MatchExpressions = c.live, aks
		want := r.DeepCopy()
		if c.want != nil {
			want.Webhooks[0].NamespaceSelector.MatchExpressions = c.want
		}
		got, err := rep.webhooks(r, false, start)
		must(t, err)
		if diff := cmp.Diff(want.Webhooks, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", reason, diff)
		}
	}
}
