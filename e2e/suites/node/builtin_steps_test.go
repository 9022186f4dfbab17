package node

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const annex = "annex"

func TestBuiltInSteps(t *testing.T) {
	step(t, "enable the addon, with Knative on the hub", func(f fixture) {
		f.enableAddon()
		f.knativeOnHub()
	})
	step(t, "apply-component, suspend and deploy", func(f fixture) { f.deployExample("examples/stock-steps.yaml", "kiosk", "welcome") })
	step(t, "a topology with no workflow", func(f fixture) { f.deployExample("examples/stock-topology.yaml", "till", "next please") })
	step(t, "deletion waits while another Application uses the vCluster", deleteWhileUsed)
	step(t, "join-cluster in place of the pause", func(f fixture) {
		f.deployExample("examples/stock-steps-joined.yaml", "kiosk", "welcome")
		f.Do("vela", "delete", "kiosk", "--yes")
		f.expectGone(annex)
	})
}

// deployExample runs an Application whose Service, of the same name, goes to the hub and the annex.
func (f fixture) deployExample(file, name, greeting string) {
	ctx, stop := context.WithCancel(f.Context())
	defer stop()
	timeline, err := f.User.Follow(ctx, name, nil)
	f.Must(err)
	began := time.Now()
	f.Do("vela", "up", "-f", file)
	f.Running(name)
	f.Logf("%s took %.0fs from vela up to healthy", file, time.Since(began).Seconds())

	for _, change := range timeline.Changes() {
		if strings.HasPrefix(change.Subject, user.SubjectStep) && (change.State == "failed" || strings.Contains(change.Message, "no matches for kind")) {
			f.Errorf("%s was %s: %s", change.Subject, change.State, change.Message)
		}
	}
	if warnings := f.Do("kubectl", "get", "events", "--field-selector=type=Warning,involvedObject.kind=Application,involvedObject.name="+name,
		"--output=jsonpath={.items[*].message}"); strings.Contains(warnings, "no matches for kind") || strings.Contains(warnings, "could not find the requested resource") {
		f.Errorf("the Application has missed a CRD: %s", warnings)
	}
	f.expectAnswerSoon(fleet.Hub, name, greeting)
	f.expectAnswerSoon(annex, name, greeting)
	f.expectAsPreviewed(file)
}

// expectAsPreviewed applies each object of the offline preview as a dry run, which must change nothing.
func (f fixture) expectAsPreviewed(file string) {
	inventory := filepath.Join(f.TempDir(), "fleet.yaml")
	f.Must(os.WriteFile(inventory, []byte(f.Do("flotilla", "inventory")), 0o600))
	var preview struct {
		Clusters []struct {
			Name    string                       `json:"name"`
			Objects []*unstructured.Unstructured `json:"objects"`
		} `json:"clusters"`
	}
	f.Must(json.Unmarshal([]byte(f.Do("env", "KUBECONFIG=/nonexistent", "flotilla", "render", "-f", file, "--inventory", inventory, "-o", "json")), &preview))

	var services []string
	for _, cluster := range preview.Clusters {
		for _, object := range cluster.Objects {
			services = append(services, cluster.Name+" "+object.GetAPIVersion())
			live := object.DeepCopy()
			f.Must(f.Cluster(cluster.Name).Get(f.Context(), client.ObjectKeyFromObject(live), live))
			f.Must(f.Cluster(cluster.Name).Patch(f.Context(), object, client.Merge, client.DryRunAll))
			if diff := cmp.Diff([]any{live.GetLabels(), live.Object["spec"]}, []any{object.GetLabels(), object.Object["spec"]}); diff != "" {
				f.Errorf("%s on %s (-deployed +previewed):\n%s", object.GetName(), cluster.Name, diff)
			}
		}
	}
	if want := []string{"annex serving.knative.dev/v1", "local serving.knative.dev/v1"}; !slices.Equal(services, want) {
		f.Errorf("the preview has %q, want %q", services, want)
	}
}

func deleteWhileUsed(f fixture) {
	f.refused("in use by Application default/till", "kubectl", "delete", "application", "kiosk")
	f.expectAnswerSoon(annex, "till", "next please")

	f.Do("vela", "delete", "till", "--yes")
	f.Do("kubectl", "delete", "application", "kiosk", "--timeout="+f.Limit.String())
	f.expectGone(annex)
}
