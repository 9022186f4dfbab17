package diff

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func TestSecretValuesInOtherKindsNeedTheKey(t *testing.T) {
	app, key := &sourcetest.Revision(t, shop).Spec.Application, delivery.NewKey()
	settings := func(password, host string) map[string]any {
		return parse(t, "apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: web}, data: {url: 'db://"+password+"@one', replica: 'db://"+password+"@"+host+"'}")
	}
	encode := func(password string, key []byte) []v1alpha1.InventoryComponent {
		object := &unstructured.Unstructured{Object: settings(password, "two")}
		encoder, _ := delivery.NewEncoder(app, key)
		c, err := encoder.Component(plan.Part{Component: &render.Component{}, Objects: []plan.Object{
			{Object: &override.Object{Rendered: object, Final: object}, Secrets: masking.Masker{password}},
		}})
		if err != nil {
			t.Fatal(err)
		}
		return []v1alpha1.InventoryComponent{c}
	}
	recorded := encode("hunter-one", key)
	for want, key := range map[string][]byte{"hunter-one": key, Masked: nil} {
		content, _ := delivery.Decode(recorded[0], key)
		if d := cmp.Diff(settings(want, "two"), content.Objects[0].Manifest); d != "" {
			t.Errorf("the inventory (-want +got):\n%s", d)
		}
	}
	if recorded[0].Digest == encode("hunter-one", delivery.NewKey())[0].Digest {
		t.Error("the digest would confirm a guess")
	}

	deployed, _ := Deployed([]v1alpha1.ClusterInventory{{Spec: v1alpha1.ClusterInventorySpec{Cluster: "a", Components: recorded}}})
	planned, withheld := State{"a": {objectItem(settings("hunter-one", "three"), false)}}.MaskedLike(deployed)
	want := []string{"changed a", `changed data.replica "db://(masked)@two" "db://hunter-one@three"`, "ConfigMap shop/web"}
	if d := cmp.Diff(want, append(lines(Compare(deployed, planned)), withheld...)); d != "" {
		t.Errorf("only what is certain to have changed is a difference (-want +got):\n%s", d)
	}

	report, err := Forecast(map[string]rollout.Change{"a": {Before: recorded, After: encode("hunter-two", key)}}, key)
	if text := Text(report); err != nil || !strings.Contains(text, "data.url") || strings.Contains(text, "hunter") {
		t.Errorf("want a forecast of the change without the values, got %s, %v", text, err)
	}
}
