package synced

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// patchedValue returns the value of a response's one patch as JSON, or "" if it has none.
func patchedValue(t *testing.T, response admission.Response) string {
	t.Helper()
	if !response.Allowed || len(response.Patches) > 1 {
		t.Fatalf("the response is %+v", response)
	}
	if len(response.Patches) == 0 {
		return ""
	}
	text, err := json.Marshal(response.Patches[0].Value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func copyWith(spec string) (request admission.Request) {
	request.Namespace = "vcluster-shop"
	request.Object.Raw = []byte(`{"metadata": {"annotations": {"` + v1alpha1.AnnotationInnerNamespace + `": "web", "` + v1alpha1.AnnotationInnerName + `": "front"}}, "spec": ` + spec + `}`)
	return request
}

func TestASyncedBudgetBehavesLikeItsOriginal(t *testing.T) {
	const inWeb = `"selector":{"matchLabels":{"vcluster.loft.sh/namespace":"web"}}`
	for name, c := range map[string]struct {
		spec     string
		observed int64
		want     string
	}{
		"Number":         {`{"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}}`, 2, `{"minAvailable":1,"selector":{"matchLabels":{"app":"a","vcluster.loft.sh/namespace":"web"}}}`},
		"Percentage":     {`{"minAvailable": "80%", "selector": {}}`, 2, `{"minAvailable":4,` + inWeb + `}`},
		"MaxUnavailable": {`{"maxUnavailable": 1, "selector": {}, "unhealthyPodEvictionPolicy": "AlwaysAllow"}`, 2, `{"minAvailable":4,` + inWeb + `,"unhealthyPodEvictionPolicy":"AlwaysAllow"}`},
		"NotCountedYet":  {`{"maxUnavailable": 1, "selector": {}}`, 1, `{"minAvailable":2147483647,` + inWeb + `}`},
		"NoSelector":     {`{"minAvailable": 1}`, 2, `{"minAvailable":1}`},
	} {
		read := budgetReader(func(_ context.Context, cluster string, name types.NamespacedName) (*policyv1.PodDisruptionBudget, error) {
			if cluster != "shop" || name.String() != "web/front" {
				t.Errorf("it reads %s in %s", name, cluster)
			}
			original := &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{ObservedGeneration: c.observed, DesiredHealthy: 4}}
			original.Generation = 2
			return original, nil
		})
		if got := patchedValue(t, read.Handle(t.Context(), copyWith(c.spec))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyABudgetThatNeedsItsOriginalWaitsForIt(t *testing.T) {
	read := budgetReader(func(context.Context, string, types.NamespacedName) (*policyv1.PodDisruptionBudget, error) {
		return nil, errors.New("no such cluster")
	})
	if response := read.Handle(t.Context(), copyWith(`{"maxUnavailable": 1}`)); response.Allowed || !strings.Contains(response.Result.Message, "web/front needs in vCluster shop") {
		t.Errorf("the response is %+v", response)
	}
	if response := read.Handle(t.Context(), copyWith(`{"minAvailable": 1}`)); !response.Allowed {
		t.Errorf("the response is %+v", response)
	}
}

func TestAPodHasTheAddonsPullSecretAfterItsOwn(t *testing.T) {
	for secrets, want := range map[string]string{
		`[{"name": "own"}]`:                            `[{"name":"own"},{"name":"flotilla-pull"}]`,
		`[{"name": "own"}, {"name": "flotilla-pull"}]`: "",
	} {
		if got := patchedValue(t, addPullSecret(t.Context(), copyWith(`{"imagePullSecrets": `+secrets+`}`))); got != want {
			t.Errorf("with %s, it writes %q, want %q", secrets, got, want)
		}
	}
}
