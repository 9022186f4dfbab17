package definitions_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

// admitProgram is the path of a program that runs Knative's own defaulting and validation.
var admitProgram string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "admit")
	if err == nil {
		admitProgram = filepath.Join(folder, "admit")
		// These are the lab's flags, so that both share one compilation of Knative.
		build := exec.Command("go", "build", "-C", "../e2e/upstream/knative", "-gcflags=all=-l -dwarf=false", "-ldflags=-s -w", "-o", admitProgram, "./admit")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	status := 1
	if err == nil {
		status = m.Run()
	}
	if err = errors.Join(err, os.RemoveAll(folder)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// preview returns the first object that the hub would get from an Application's spec.
func preview(t *testing.T, spec string) (*unstructured.Unstructured, error) {
	t.Helper()
	outcomes, problems := plan.Preview(t.Context(), sourcetest.Revision(t, spec), sourcetest.Fleet(t, "clusters: []"))
	if len(problems) > 0 {
		return nil, problems
	}
	return outcomes[0].Parts[0].Objects[0].Final, nil
}

func web(properties string, traits ...string) string {
	return fmt.Sprintf("components: [{name: web, type: knative-service, properties: {image: 'web:1', %s}, traits: [%s]}]", properties, strings.Join(traits, ", "))
}

func service(t *testing.T, spec string) *unstructured.Unstructured {
	t.Helper()
	object, err := preview(t, spec)
	must(t, err)
	return object
}

// Short names for the places in a Service.
var places = strings.NewReplacer("container", "spec template spec containers 0", "pod", "spec template spec", "revision", "spec template metadata")

// expect compares the values at some paths with YAML. A path's steps are separated by spaces.
func expect(t *testing.T, object *unstructured.Unstructured, want map[string]string) {
	t.Helper()
	for path, text := range want {
		var got, wanted any
		must(t, json.Unmarshal(marshal(t, object), &got))
		must(t, yaml.Unmarshal([]byte(text), &wanted))
		first, rest, _ := strings.Cut(path, " ")
		for step := range strings.FieldsSeq(places.Replace(first) + " " + rest) {
			switch parent := got.(type) {
			case map[string]any:
				got = parent[step]
			case []any:
				got = parent[step[0]-'0']
			}
		}
		if diff := cmp.Diff(wanted, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", path, diff)
		}
	}
}

func marshal(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return data
}

// A knative is one Service in a cluster whose Knative has some features enabled.
type knative struct {
	*testing.T
	features    map[string]string
	lastApplied []byte
	stored      *unstructured.Unstructured
}

// chartFeatures are those of the Knative that Flotilla installs.
func chartFeatures(t *testing.T) map[string]string {
	var values struct {
		Config struct{ Features map[string]string }
	}
	text, err := os.ReadFile("../compositions/charts/knative-serving/values.yaml")
	must(t, errors.Join(err, yaml.Unmarshal(text, &values)))
	return values.Config.Features
}

// apply does what KubeVela does: it creates the Service, or sends a three-way merge patch.
func (k *knative) apply(user string, desired *unstructured.Unstructured) error {
	k.Helper()
	desired = desired.DeepCopy()
	// KubeVela's annotation stops a patch from removing the whole map, which has Knative's own keys too.
	must(k.T, unstructured.SetNestedField(desired.Object, "{}", "metadata", "annotations", oam.AnnotationLastAppliedConfig))
	// The trait storage always writes this, and the API server drops it before Knative looks.
	applied := bytes.ReplaceAll(marshal(k.T, desired), []byte(`"volumeDevices":[],`), nil)
	sent := applied
	if k.stored != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(k.lastApplied, applied, marshal(k.T, k.stored))
		must(k.T, err)
		sent, err = jsonpatch.MergePatch(marshal(k.T, k.stored), patch)
		must(k.T, err)
	}
	admit := exec.CommandContext(k.Context(), admitProgram)
	admit.Stderr = os.Stderr
	admit.Stdin = bytes.NewReader(marshal(k.T, map[string]any{"old": k.stored, "new": json.RawMessage(sent), "user": user, "features": k.features}))
	out, err := admit.Output()
	must(k.T, err)
	var answer struct {
		Stored  *unstructured.Unstructured
		Refusal string
	}
	must(k.T, json.Unmarshal(out, &answer))
	if answer.Refusal != "" {
		return errors.New(answer.Refusal)
	}
	k.lastApplied, k.stored = applied, answer.Stored
	return nil
}

// settle applies a Service, and checks that nothing changes when another user applies it again.
func (k *knative) settle(desired *unstructured.Unstructured) {
	k.Helper()
	must(k.T, k.apply("first", desired))
	before := k.stored
	must(k.T, k.apply("second", desired))
	if diff := cmp.Diff(before, k.stored); diff != "" {
		k.Errorf("applying it again changed it:\n%s", diff)
	}
}
