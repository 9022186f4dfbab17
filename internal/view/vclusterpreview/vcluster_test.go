package vclusterpreview

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	must(t, yaml.Unmarshal([]byte(text), &value))
	return &value
}

// platform returns an Application that has one vCluster with the given properties.
func platform(t *testing.T, properties string) *v1beta1.Application {
	return parse[v1beta1.Application](t, `{metadata: {name: platform, namespace: team},
  spec: {components: [{name: prod, type: vcluster, properties: {`+properties+`}}]}}`)
}

func rendered(t *testing.T, app *v1beta1.Application) []VCluster {
	t.Helper()
	definitions := source.NewDefinitions()
	must(t, definitions.AddBuiltIn())
	return Render(t.Context(), definitions.Revision(app))
}

func TestDefaultAllowedValuesMatchTheAddon(t *testing.T) {
	parameters, err := os.ReadFile("../../../addon/parameter.cue")
	must(t, err)
	var want []string
	must(t, cuecontext.New().CompileBytes(parameters).LookupPath(cue.ParsePath("parameter.allowedValues")).Decode(&want))
	if diff := cmp.Diff(want, DefaultAllowedValues); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestValuesThatWereAdmittedPassUntilTheyChange(t *testing.T) {
	existing := rendered(t, platform(t, "values: {plugins: {a: {}}}"))
	if problems := Check(existing, existing, &fleet.VClusterRules{}); len(problems) > 0 {
		t.Errorf("unchanged values are refused: %v", problems)
	}
	if problems := Check(rendered(t, platform(t, "values: {plugins: {b: {}}}")), existing, &fleet.VClusterRules{}); len(problems) != 1 {
		t.Errorf("want one problem with changed values, got %v", problems)
	}
}

func TestALiveEnvironmentIsComparedOnlyByItsUsersFields(t *testing.T) {
	live := parse[unstructured.Unstructured](t, `{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterEnvironment, metadata: {name: prod, generation: 4},
  spec: {clusterSet: prod, join: {dnsTimeout: 5m, attempts: 3}, crossplane: {compositionUpdatePolicy: Manual}}, status: {version: 0.36.1}}`)
	compare := func(properties string) []Change {
		app := platform(t, properties)
		return Compare(Side{Application: app, Environments: []*unstructured.Unstructured{live}}, SideOf(app, rendered(t, app)))
	}
	if changes := compare("clusterSet: prod"); len(changes) > 0 {
		t.Errorf("want no change, got %+v", changes)
	}
	for version, want := range map[string][]string{
		"0.36.1": nil,
		"0.36.0": {"it restarts, with version 0.36.0 in place of the one that it has"},
		"0.35.2": {"it stays as it is, and its step fails: vCluster cannot take its data back from 0.36.1 to 0.35.2"},
	} {
		if diff := cmp.Diff(want, compare("clusterSet: prod, version: " + version)[0].Effects); diff != "" {
			t.Errorf("version %s: -want +got:\n%s", version, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "vclusterenvironments"}, "", errors.New("no"))
	denied := apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the webhook says no"))
	cases := map[string]struct {
		reason           string
		policy           string
		mayList, mayEdit bool
		dryRun           error
		want             string
		wantErr          bool
	}{
		"Administrator":   {reason: "The guard's own check finds the Applications that use the vCluster.", policy: "Delete", mayList: true, want: "in use by Application team/shop"},
		"Deployer":        {reason: "The hub's webhook reads what a deployer may not.", policy: "Delete", mayEdit: true, dryRun: denied, want: "the webhook says no"},
		"DeployerAllowed": {reason: "A dry run that passes is enough.", policy: "Delete", mayEdit: true},
		"Viewer":          {reason: "A missing deletionPolicy can be seen from the specs alone.", want: "this update would delete the vCluster", wantErr: true},
		"ViewerUnsure":    {reason: "An edit that could not be checked is not reported as accepted.", policy: "Delete", wantErr: true},
		"HubDown":         {reason: "A dry run that fails with a server error is neither a refusal nor a pass.", policy: "Delete", mayEdit: true, dryRun: apierrors.NewInternalError(forbidden), wantErr: true},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(
				parse[v1alpha1.VClusterEnvironment](t, `{metadata: {name: prod, labels: {app.oam.dev/name: platform, app.oam.dev/namespace: team}}, spec: {deletionPolicy: Delete}}`),
				parse[v1beta1.Application](t, `{metadata: {name: shop, namespace: team}}`),
				parse[v1alpha1.ClusterInventory](t, `{metadata: {name: shop-prod, namespace: team}, spec: {application: shop, cluster: prod}}`),
			).WithInterceptorFuncs(interceptor.Funcs{
				List: func(ctx context.Context, hub client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
					if !c.mayList {
						return forbidden
					}
					return hub.List(ctx, list, options...)
				},
				Create: func(_ context.Context, _ client.WithWatch, review client.Object, _ ...client.CreateOption) error {
					review.(*authorizationv1.SelfSubjectAccessReview).Status.Allowed = c.mayEdit
					return nil
				},
				Patch: func(_ context.Context, _ client.WithWatch, _ client.Object, _ client.Patch, options ...client.PatchOption) error {
					if len(new(client.PatchOptions).ApplyOptions(options).DryRun) == 0 {
						t.Error("the edit was made")
					}
					return c.dryRun
				},
			}).Build()
			old := platform(t, `deletionPolicy: "`+c.policy+`"`)
			refusals, err := Refusals(t.Context(), hub, old, &v1beta1.Application{ObjectMeta: old.ObjectMeta})
			if got := strings.Join(refusals, "\n"); (got == "") != (c.want == "") || !strings.Contains(got, c.want) || (err != nil) != c.wantErr {
				t.Errorf("%s\ngot %q and the error %v, want %q", c.reason, got, err, c.want)
			}
		})
	}
}
