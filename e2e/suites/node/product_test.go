package node

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	productFolder               = "e2e/suites/node/testdata/product/"
	productStaging, productProd = "product-staging", "product-prod"
)

var productClusters = []string{productStaging, productProd}

// A productState is the state of the product's deployment so far.
type productState struct {
	// manifest is that of the last revision that was meant to work.
	manifest   string
	migrations *migrationRuns
	// tokens are the values that the chart has generated, by cluster.
	tokens map[string]string
}

func TestAProductShips(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	whole := newFixture(t)
	s := &productState{manifest: whole.read(productFolder + "product.yaml"), migrations: watchMigrations(whole)}
	step(t, "the product and its chart reach staging and prod", s.ship)
	if !t.Run("while clients call the Service", func(t *testing.T) {
		f := newFixture(t)
		var callers []*suite.Caller
		for _, cluster := range productClusters {
			address, host, err := f.User.Route(t.Context(), cluster, "front")
			f.Must(err)
			callers = append(callers, f.KeepCalling(address, host, "open"))
		}
		step(t, "changed settings restart what reads them", s.changeSettings)
		step(t, "a restart replaces the pods of a Knative Service", s.restartFront)
		step(t, "a changed migration runs", s.changeMigration)
		step(t, "a migration that fails is rolled back", s.failMigration)
		step(t, "a worker that crashes is rolled back", s.crashWorker)
		step(t, "a hot fix stays until the cluster is resumed", s.hotFix)
		step(t, "a rollback goes back two revisions", s.goBack)
		for _, caller := range callers {
			caller.AwaitCalls(50)
		}
	}) {
		t.FailNow()
	}
	step(t, "each migration has run once on each cluster that it reached", s.countMigrations)
	step(t, "vela delete leaves nothing", func(f fixture) {
		f.Do("vela", "delete", "product", "--yes")
		f.Do("vela", "delete", "product-clusters", "--yes")
		f.expectGone(productClusters...)
	})
}

func (s *productState) ship(f fixture) {
	folder := f.TempDir()
	f.Do("helm", "package", productFolder+"catalog", "--destination", folder)
	f.Do("helm", "push", filepath.Join(folder, "catalog-1.0.0.tgz"), "oci://"+lab.RegistryHost+"/team/charts")
	ca, err := os.ReadFile(f.User.Path("pki", "ca.crt"))
	f.Must(err)
	f.Must(f.User.Hub.Create(f.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: "product-charts"},
		StringData: map[string]string{"username": lab.RegistryUser, "password": lab.RegistryPassword, "caFile": string(ca)},
	}))
	f.Up(f.read(productFolder + "platform.yaml"))
	f.Running("product-clusters")

	f.Up(s.manifest)
	f.Running("product")
	s.tokens = f.tokens()
	if s.tokens[productStaging] == s.tokens[productProd] {
		f.Error("staging and prod have the same token")
	}
	for cluster, want := range map[string]string{productStaging: "1 catalog", productProd: "2 the whole catalog"} {
		catalog := f.deployment(cluster, "catalog")
		if got := fmt.Sprint(catalog.Status.AvailableReplicas, " ", greetingOf(catalog)); got != want {
			f.Errorf("the catalog of %s has the pods and the greeting %q, want %q", cluster, got, want)
		}
	}
	if onHub := f.Do("kubectl", "get", "deployments,secrets", "--output=name"); strings.Contains(onHub, "catalog") {
		f.Errorf("the chart is on the hub:\n%s", onHub)
	}
}

func (s *productState) changeSettings(f fixture) {
	before := f.deployments()
	s.manifest = f.Edit(f.Edit(s.manifest, "first-password", "second-password"), "LOG_LEVEL: debug", "LOG_LEVEL: warn")
	f.Up(s.manifest)
	f.Running("product")
	f.awaitSettings("second-password", "warn")
	if diff := cmp.Diff(before, f.deployments()); diff != "" {
		f.Errorf("Deployments that read no setting have changed (-before +now):\n%s", diff)
	}
}

func (s *productState) restartFront(f fixture) {
	revisions := func() map[string]string {
		ready := map[string]string{}
		for _, cluster := range productClusters {
			front, err := f.User.KnativeService(f.Context(), cluster, "front")
			f.Must(err)
			ready[cluster] = front.Status.LatestReadyRevisionName
		}
		return ready
	}
	before, deployments := revisions(), f.deployments()
	f.Do("flotilla", "restart", "product", "--component", "front", "--wait")
	for cluster, revision := range revisions() {
		if revision == before[cluster] {
			f.Errorf("%s still serves %s", cluster, revision)
		}
	}
	if diff := cmp.Diff(deployments, f.deployments()); diff != "" {
		f.Errorf("other components have changed (-before +now):\n%s", diff)
	}
}

func (s *productState) changeMigration(f fixture) {
	s.manifest = f.Edit(s.manifest, "creating the tables", "adding a column")
	f.Up(s.manifest)
	f.Running("product")
}

func (s *productState) failMigration(f fixture) {
	f.Up(f.Edit(f.Edit(s.manifest, "adding a column; sleep 3", "dropping a table; exit 1"), "GREETING: open", "GREETING: closed"))
	f.ClusterStatus("product-staging", productStaging, v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack, "Job default/migrate: it failed", "dropping a table")
	f.RolloutStatus("product-staging", v1alpha1.ReasonRolledBack, "rolled back to product-v3")
}

func (s *productState) crashWorker(f fixture) {
	prod := f.deployment(productProd, "worker")
	f.Up(f.Edit(s.manifest, "storefront:1.0 # The worker's", "storefront:crashes"))
	f.ClusterStatus("product-staging", productStaging, v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack, "Deployment default/worker: ", "the shelves have collapsed")
	f.RolloutStatus("product-staging", v1alpha1.ReasonRolledBack, "rolled back to product-v3")
	if now := f.deployment(productProd, "worker"); now.Generation != prod.Generation {
		f.Errorf("prod's worker has changed: %+v", now.Spec)
	}
}

func (s *productState) hotFix(f fixture) {
	setGreeting := func(cluster string) {
		const patch = `[{"op": "replace", "path": "/spec/template/spec/containers/0/env/1/value", "value": "mended"}]`
		f.Must(f.Cluster(cluster).Patch(f.Context(), f.deployment(cluster, "worker"), client.RawPatch(types.JSONPatchType, []byte(patch))))
	}
	awaitRepair := func(cluster string) {
		f.Eventually(func() error { return suite.Contains(greetingOf(f.deployment(cluster, "worker")), "worker") })
	}
	f.Do("flotilla", "pause", "product", "--cluster", productProd)
	f.Must(suite.Contains(f.Do("kubectl", "get", "clustersetrollout", "product-prod", "--output=yaml"), "pausedClusters"))
	setGreeting(productProd)
	// Two repairs of staging take at least as long as prod would wait for one.
	for range 2 {
		setGreeting(productStaging)
		awaitRepair(productStaging)
	}
	f.Must(suite.Contains(greetingOf(f.deployment(productProd, "worker")), "mended"))

	f.Must(suite.Contains(f.Do("flotilla", "resume", "product", "--cluster", productProd, "--yes"), "worker", "mended"))
	awaitRepair(productProd)
}

func (s *productState) goBack(f fixture) {
	shown := f.Do("flotilla", "rollback", "product", "--to", "product-v1", "--wait")
	f.Must(suite.Contains(shown, "LOG_LEVEL"))
	if strings.Contains(shown, "first-password") {
		f.Errorf("the difference shows the password:\n%s", shown)
	}
	f.RolloutStatus("product-prod", v1alpha1.ReasonRolledBack, "product-v1")
	f.awaitSettings("first-password", "debug")
	if diff := cmp.Diff(s.tokens, f.tokens()); diff != "" {
		f.Errorf("the chart's tokens have changed (-first +now):\n%s", diff)
	}
}

func (s *productState) countMigrations(f fixture) {
	want := []string{
		"product-prod: adding a column", "product-prod: creating the tables",
		"product-staging: adding a column", "product-staging: creating the tables", "product-staging: dropping a table",
	}
	if diff := cmp.Diff(want, s.migrations.all()); diff != "" {
		f.Errorf("the runs of migrations (-want +got):\n%s", diff)
	}
}

func (f fixture) deployment(cluster, name string) *appsv1.Deployment {
	f.Helper()
	d := &appsv1.Deployment{}
	f.Must(f.Cluster(cluster).Get(f.Context(), client.ObjectKey{Namespace: user.Namespace, Name: name}, d))
	return d
}

func greetingOf(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Env[1].Value }

// deployments returns the generations of the product's Deployments.
func (f fixture) deployments() map[string]int64 {
	generations := map[string]int64{}
	for _, cluster := range productClusters {
		for _, name := range []string{"worker", "catalog"} {
			generations[cluster+"/"+name] = f.deployment(cluster, name).Generation
		}
	}
	return generations
}

func (f fixture) tokens() map[string]string {
	tokens := map[string]string{}
	for _, cluster := range productClusters {
		var secret corev1.Secret
		f.Must(f.Cluster(cluster).Get(f.Context(), client.ObjectKey{Namespace: user.Namespace, Name: "catalog"}, &secret))
		tokens[cluster] = string(secret.Data["TOKEN"])
	}
	return tokens
}

// awaitSettings allows for Traefik, which reports a route ready a moment before it uses it.
func (f fixture) awaitSettings(password, logLevel string) {
	f.Helper()
	for _, cluster := range productClusters {
		for variable, want := range map[string]string{"DB_PASSWORD": password, "LOG_LEVEL": logLevel} {
			f.Must(user.Await(f.Context(), time.Minute, func() error {
				got, err := f.User.Fetch(f.Context(), cluster, "front", "", "/env/"+variable)
				if err == nil && got != want {
					return fmt.Errorf("the pods of %s have %s=%s, want %s", cluster, variable, got, want)
				}
				return err
			}))
		}
	}
}

// migrationRuns has every pod that a migration has had on the node, as "CLUSTER: WHAT IT SAYS".
type migrationRuns struct {
	mu   sync.Mutex
	pods map[types.UID]string
}

func watchMigrations(f fixture) *migrationRuns {
	f.Helper()
	runs := &migrationRuns{pods: map[types.UID]string{}}
	hub, err := kubernetes.NewForConfig(f.User.Config)
	f.Must(err)
	factory := informers.NewSharedInformerFactory(hub, 0)
	_, err = factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		if pod, is := object.(*corev1.Pod); is && pod.Spec.Containers[0].Name == "migrate" {
			says, _, _ := strings.Cut(strings.TrimPrefix(pod.Spec.Containers[0].Command[2], "echo "), ";")
			runs.mu.Lock()
			defer runs.mu.Unlock()
			runs.pods[pod.UID] = strings.TrimPrefix(pod.Namespace, "vcluster-") + ": " + says
		}
	}})
	f.Must(err)
	factory.Start(f.Context().Done())
	return runs
}

func (r *migrationRuns) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Values(r.pods))
}
