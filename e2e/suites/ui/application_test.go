package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const manifest = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s, namespace: default}
spec:
  components:
    - name: login
      type: k8s-objects
      properties: {objects: [{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {password: %[2]q}}]}
    - name: %[1]s
      type: webservice
      properties:
        image: %[3]q
        readinessProbe: {tcpSocket: {port: 8080}}
        env:
          - {name: DATABASE_HOST, value: %[4]q}
          - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: %[1]s, key: password}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [%[5]s]}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, own-namespace], rolloutStrategy: {%[6]s}}}
`

// A release says how a revision differs from one that completes at once on the set dev.
type release struct{ sets, strategy, databaseHost string }

var (
	awaitsApproval = release{sets: "dev, staging", strategy: "approveBefore: [staging]"}
	soaks          = release{strategy: "minSuccessTime: 1h"}
)

// An application belongs to one test. Tests change no Application of the sample, so a lab can be used again.
type application struct {
	suite.Test
	key      client.ObjectKey
	revision int
}

// newApplication makes the test parallel, and returns an Application that has no revision yet.
func newApplication(t *testing.T, prefix string) *application {
	t.Parallel()
	a := &application{Test: suite.New(t, limit), key: client.ObjectKey{Namespace: user.Namespace, Name: prefix + "-" + rand.String(5)}}
	t.Cleanup(func() {
		app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: a.key.Namespace, Name: a.key.Name}}
		if err := a.User.Hub.Delete(context.WithoutCancel(t.Context()), app); client.IgnoreNotFound(err) != nil {
			t.Error(err)
		}
	})
	return a
}

func (a *application) path() string         { return rolloutPath(a.key) }
func (a *application) rolloutName() string  { return a.key.Name + "-ship" }
func (a *application) revisionName() string { return fmt.Sprintf("%s-v%d", a.key.Name, a.revision) }

func imageOf(revision int) string    { return fmt.Sprint("registry.example.com/web:1.", revision) }
func passwordOf(revision int) string { return fmt.Sprintf("secret-number-%d-of-the-test", revision) }

// edit writes the next revision, and waits until its rollout has a reason.
func (a *application) edit(r release, reason string) {
	a.Helper()
	a.revision++
	_, err := sample.Apply(a.Context(), a.User, fmt.Sprintf(manifest,
		a.key.Name, passwordOf(a.revision), imageOf(a.revision), cmp.Or(r.databaseHost, "postgres"), cmp.Or(r.sets, "dev"), r.strategy))
	a.Must(err)
	a.Rollout(a.rolloutName(), func(r *v1alpha1.ClusterSetRollout) error { return suite.Contains(r.Spec.Revision, a.revisionName()) })
	a.RolloutStatus(a.rolloutName(), reason)
}

// deploy writes the next revision, and waits until it has completed.
func (a *application) deploy() {
	a.Helper()
	a.edit(release{}, v1alpha1.ReasonHealthy)
	a.Running(a.key.Name)
}

// templateOn returns the pod template that a cluster really has.
func (a *application) templateOn(cluster string) corev1.PodTemplateSpec {
	a.Helper()
	var deployment appsv1.Deployment
	a.Must(a.Cluster(cluster).Get(a.Context(), client.ObjectKey{Namespace: cluster, Name: a.key.Name}, &deployment))
	return deployment.Spec.Template
}

// requests returns what has been asked for an Application, without dry runs.
func requests(t suite.Test, app client.ObjectKey) []v1alpha1.RolloutRequest {
	t.Helper()
	var list v1alpha1.RolloutRequestList
	t.Must(t.User.Hub.List(t.Context(), &list, client.InNamespace(app.Namespace)))
	return slices.DeleteFunc(list.Items, func(r v1alpha1.RolloutRequest) bool { return r.Spec.Application != app.Name || r.Spec.DryRun })
}

func expectNothingAccepted(t suite.Test, app client.ObjectKey) {
	t.Helper()
	for _, r := range requests(t, app) {
		if r.Status.Answer != v1alpha1.AnswerRefused {
			t.Errorf("the hub has not refused the request %+v", r.Spec)
		}
	}
}
