package rights

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/providers"
)

func TestTheProviderTellsOnlyThoseWhoHaveReadTheObject(t *testing.T) {
	f := newFixture(t)
	address := f.Do("kubectl", "get", "service", "flotilla", "--namespace=flotilla-system", "--output=jsonpath={.spec.clusterIP}")
	call := func(function, params string) (verdict providers.Verdict) {
		response, err := http.Post("http://"+address+":8080/v1/"+function, "application/json", strings.NewReader(params))
		f.Must(err)
		defer func() { _ = response.Body.Close() }()
		f.Must(json.NewDecoder(response.Body).Decode(&verdict))
		return verdict
	}
	register := func(kind, name, uid string) providers.Verdict {
		return call("register", fmt.Sprintf(`{"clusters": [{"kind": %q, "name": %q, "uid": %q}]}`, kind, name, uid))
	}
	state := func() string {
		return f.Do("kubectl", "get", "vclusterenvironment", member, "--output=jsonpath={.metadata.uid} {.metadata.generation}")
	}

	before := state()
	uid, _, _ := strings.Cut(before, " ")
	if got := register(v1alpha1.KindVClusterEnvironment, member, uid); !got.Done {
		t.Errorf("with the UID, the answer is %+v", got)
	}
	wrong, absent := register(v1alpha1.KindVClusterEnvironment, member, "guess"), register(v1alpha1.KindVClusterEnvironment, "absent", "guess")
	if absent.Message = strings.ReplaceAll(absent.Message, "absent", member); wrong != absent || wrong.Done {
		t.Errorf("a wrong UID gets %+v, which tells it from a wrong name's %+v", wrong, absent)
	}
	if got := register(v1alpha1.KindVClusterEnvironment, member, ""); got.Done || !strings.Contains(got.Message, "needs the object's name and uid") {
		t.Errorf("with no UID, the answer is %+v", got)
	}
	if got := register("Secret", member, uid); !got.Failed {
		t.Errorf("about a Secret, the answer is %+v", got)
	}
	if got := call("deploy", `{"rollout": {"namespace": "default", "name": "asked-for", "uid": "guess"}}`); got.Done || !strings.Contains(got.Message, "there is no") {
		t.Errorf("about a rollout that does not exist, the answer is %+v", got)
	}
	f.Must(f.Absent(f.User.Hub, "default", "asked-for", &v1alpha1.ClusterSetRollout{}))
	if now := state(); now != before {
		t.Errorf("the calls have changed the cluster from %s to %s", before, now)
	}
}
