package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/client-go/rest"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A shop is an Application on a fakeKnative. Its component "app" has the Service "web" unless a test says otherwise.
type shop struct {
	*fakeKnative
	hub       Hub
	key       []byte
	syncer    *Syncer
	inventory v1alpha1.ClusterInventorySpec
	rules     Rules
	// interrupted gives each sync a new Syncer, and lets it make only one write.
	interrupted bool
	// served has every release that has had requests, and drift every drift that was reported.
	served []string
	drift  []Drift
}

func newShop(t *testing.T) *shop {
	s := &shop{key: NewKey(), fakeKnative: &fakeKnative{
		t: t, objects: map[string]*unstructured.Unstructured{}, writesLeft: -1,
		templates: map[string]servingv1.RevisionTemplateSpec{}, generations: map[string]int{},
	}}
	server := httptest.NewServer(s.fakeKnative)
	t.Cleanup(server.Close)
	s.hub = Hub{Config: &rest.Config{Host: server.URL}, Mapper: meta.NewDefaultRESTMapper(nil)}
	s.restartController()
	return s
}

func (s *shop) restartController() {
	var err error
	if s.syncer, err = NewSyncer(s.hub, Target{Application: types.NamespacedName{Namespace: "shop", Name: "shop"}, Cluster: fleet.Hub}, s.key); err != nil {
		s.t.Fatal(err)
	}
}

// webService has a quantity that the server normalizes, which makes drift repair ask for one dry run.
func webService(name, image string) string {
	return fmt.Sprintf(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: %s}, spec: {template: {spec: {containers: [{
  image: %s, resources: {limits: {cpu: "0.5"}}, envFrom: [{configMapRef: {name: texts}}, {secretRef: {name: login}}]}]}}}}`, name, image)
}

func texts(greeting string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: texts}, data: {greeting: %s}}`, greeting)
}

func login(password string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: %s}}`, password)
}

// put records a revision of a component in the inventory.
func (s *shop) put(name, revision string, manifests ...string) {
	c := v1alpha1.InventoryComponent{Name: name, Namespace: "shop", Revision: revision, PreviousRevision: "earlier"}
	var content Content
	for _, text := range manifests {
		manifest := &unstructured.Unstructured{Object: parse(s.t, text)}
		manifest.SetNamespace("shop")
		o := Object{Digest: digest(manifest), Manifest: manifest.Object}
		if manifest.GetKind() == "Service" {
			o.Rules = s.rules
		}
		content.Objects = append(content.Objects, o)
		c.Objects = append(c.Objects, v1alpha1.InventoryObject{ObjectReference: referenceTo(manifest, false), Digest: o.Digest})
	}
	data, _ := json.Marshal(content)
	c.Digest, c.Content = digest(content), compressor.EncodeAll(data, nil)
	s.inventory = rollout.Put(s.inventory, []v1alpha1.InventoryComponent{c}, time.Now())
}

func (s *shop) release(revision, image, greeting string) {
	s.put("app", revision, webService("web", image), texts(greeting), login("password-"+greeting))
}

func (s *shop) install() {
	s.release("v1", "one", "hello")
	s.settle(turn("app", rollout.TrafficOrder{Pin: true, Percent: 10}))
	s.wantServing("web", "100% one hello")
	s.wantUnpinned("web")
}

func turn(component string, order rollout.TrafficOrder) rollout.Order {
	o := noTurn(component, order)
	o.Apply = []string{"shop/" + component}
	return o
}

func noTurn(component string, order rollout.TrafficOrder) rollout.Order {
	return rollout.Order{Traffic: map[string]rollout.TrafficOrder{"shop/" + component: order}}
}

func stepAt(percent int) rollout.Order {
	return turn("app", rollout.TrafficOrder{Pin: true, Percent: percent})
}

func rollBack(component string) rollout.Order {
	o := turn(component, rollout.TrafficOrder{Release: true})
	o.RollingBack = true
	return o
}

func (s *shop) sync(order rollout.Order) Report {
	if s.requests, s.writesLeft = nil, -1; s.interrupted {
		s.restartController()
		s.writesLeft = 1
	}
	report := s.syncer.Sync(s.t.Context(), s.inventory, order)
	s.inventory, s.drift = rollout.Acknowledge(s.inventory, report.Receipts), append(s.drift, report.Drift...)
	if text := fmt.Sprint(report, s.inventory.Dropped); strings.Contains(text, "password-") {
		s.t.Errorf("a Secret's value is in %s", text)
	}
	return report
}

// settle syncs and reconciles until nothing changes, and returns the health of each component by name.
func (s *shop) settle(order rollout.Order) map[string]rollout.ComponentHealth {
	s.t.Helper()
	for range 40 {
		version := s.version
		report := s.sync(order)
		s.noteServed()
		s.reconcile()
		s.noteServed()
		if s.version == version && report.Receipts.Empty() {
			health := map[string]rollout.ComponentHealth{}
			for id, h := range report.Observation.Components {
				health[strings.TrimPrefix(id, "shop/")] = h
			}
			return health
		}
	}
	s.t.Fatalf("it does not settle; the last requests were %q", s.requests)
	return nil
}

// serving describes each revision that has requests, with the settings that a new pod of it would get.
func (s *shop) serving(service string) (shares []string) {
	for _, target := range s.service(service).Status.Traffic {
		if *target.Percent == 0 || s.objects["revisions/"+target.RevisionName] == nil {
			continue
		}
		container := s.revision(target.RevisionName).Spec.Containers[0]
		config, secret := s.objects["configmaps/"+container.EnvFrom[0].ConfigMapRef.Name], s.objects["secrets/"+container.EnvFrom[1].SecretRef.Name]
		if config == nil || secret == nil {
			s.t.Fatalf("revision %s has requests, and its settings are gone", target.RevisionName)
		}
		greeting, _, _ := unstructured.NestedString(config.Object, "data", "greeting")
		if password := (*convert[map[string][]byte](s.t, secret.Object["data"]))["password"]; string(password) != "password-"+greeting {
			greeting += " with another password"
		}
		shares = append(shares, fmt.Sprintf("%d%% %s %s", *target.Percent, container.Image, greeting))
	}
	return shares
}

func (s *shop) noteServed() {
	for _, service := range s.list("services") {
		for _, share := range s.serving(service.GetName()) {
			if _, release, _ := strings.Cut(share, " "); !slices.Contains(s.served, release) {
				s.served = append(s.served, release)
			}
		}
	}
}

func (s *shop) want(what string, want, got any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("%s: -want, +got:\n%s", what, diff)
	}
}

func (s *shop) wantServing(service string, shares ...string) {
	s.t.Helper()
	s.want("the shares of "+service, shares, s.serving(service))
}

func (s *shop) wantHealthy(health rollout.ComponentHealth, observed rollout.ObservedTraffic) {
	s.t.Helper()
	s.want("health", rollout.ComponentHealth{ChangedAt: health.ChangedAt, Traffic: observed}, health)
}

func (s *shop) wantUnpinned(name string) {
	s.t.Helper()
	service := s.service(name)
	s.want("the pin", "", service.Annotations[traffic.AnnotationPin])
	s.want("the route", []servingv1.TrafficTarget{{Percent: new(int64(100)), LatestRevision: new(true)}}, service.Spec.Traffic)
	s.want("has a twin's template", false, traffic.HasTwinTemplate(s.objects["services/"+name]))
	s.want("ConfigMaps and Secrets", 2, len(s.list("configmaps"))+len(s.list("secrets")))
}

func (s *shop) edit(key, patch string) {
	s.t.Helper()
	if _, err := s.write(key, "kubectl-edit", types.MergePatchType, []byte(patch), false); err != nil {
		s.t.Fatal(err)
	}
}

// forEachChange runs a test for each kind of change, with and without interruptions.
func forEachChange(t *testing.T, test func(s *shop, image, greeting string)) {
	for name, change := range map[string][2]string{"Image": {"two", "hello"}, "Settings": {"one", "hi"}, "Both": {"two", "hi"}} {
		for _, interrupted := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/Interrupted=%t", name, interrupted), func(t *testing.T) {
				t.Parallel()
				s := newShop(t)
				s.install()
				s.interrupted = interrupted
				s.release("v2", change[0], change[1])
				test(s, change[0], change[1])
			})
		}
	}
}

func TestAGoodReleaseGoesThroughItsTrafficSteps(t *testing.T) {
	forEachChange(t, func(s *shop, image, greeting string) {
		next := image + " " + greeting
		s.wantHealthy(s.settle(stepAt(0))["app"], rollout.ObservedTraffic{Split: true})
		s.want("served", []string{"one hello"}, s.served)
		web := s.service("web")
		s.want("the tagged revision", []string{traffic.Tag, traffic.Candidate(web)}, []string{web.Status.Traffic[1].Tag, web.Status.Traffic[1].RevisionName})
		revisions := len(s.list("revisions"))
		s.want("revisions", map[string]int{"hello": 2, "hi": 3}[greeting], revisions)

		s.wantHealthy(s.settle(stepAt(10))["app"], rollout.ObservedTraffic{Split: true, Percent: 10})
		s.wantServing("web", "90% one hello", "10% "+next)
		s.settle(stepAt(100))
		s.wantHealthy(s.settle(noTurn("app", rollout.TrafficOrder{Percent: 100}))["app"], rollout.ObservedTraffic{Split: true, Percent: 100})
		s.wantHealthy(s.settle(noTurn("app", rollout.TrafficOrder{Release: true}))["app"], rollout.ObservedTraffic{})
		s.wantServing("web", "100% "+next)
		s.wantUnpinned("web")
		s.want("served", []string{"one hello", next}, s.served)
		s.want("revisions", revisions, len(s.list("revisions")))
		s.want("KubeVela's annotation", "", s.service("web").Annotations[oam.AnnotationLastAppliedConfig])
		s.want("drift", 0, len(s.drift))
	})
}

func TestARollbackMakesNoRevision(t *testing.T) {
	forEachChange(t, func(s *shop, image, greeting string) {
		s.settle(stepAt(10))
		revisions := len(s.list("revisions"))

		s.sync(noTurn("app", rollout.TrafficOrder{}))
		first := slices.IndexFunc(s.requests, func(r string) bool {
			return !strings.HasPrefix(r, "GET services") && !strings.HasPrefix(r, "GET revisions")
		})
		s.want("the first request after reading the Service", "PATCH services/web flotilla-traffic", s.requests[first])
		s.reconcile()
		s.wantServing("web", "100% one hello")

		s.release("v1", "one", "hello")
		s.served = nil
		s.wantHealthy(s.settle(rollBack("app"))["app"], rollout.ObservedTraffic{})
		s.wantUnpinned("web")
		s.want("served", []string{"one hello"}, s.served)
		s.want("the latest revision", "web-00001", traffic.Candidate(s.service("web")))

		s.edit("services/web", `{"metadata":{"labels":{"app.oam.dev/component":"other"}}}`)
		s.wantHealthy(s.settle(rollout.Order{})["app"], rollout.ObservedTraffic{})
		s.want("drift", 1, len(s.drift))
		s.want("revisions", revisions, len(s.list("revisions")))

		s.release("v3", image, greeting)
		refusals, err := s.syncer.Preflight(s.t.Context(), v1alpha1.ClusterInventorySpec{}, s.inventory.Components)
		s.want("the preflight", "[] <nil>", fmt.Sprint(refusals, err))
		s.settle(stepAt(50))
		s.wantServing("web", "50% one hello", "50% "+image+" "+greeting)
		s.want("the template's name", "", s.service("web").Spec.Template.Name)
	})
}

func TestRouteReturnsTheTrafficAndLeavesTheRollbackToSync(t *testing.T) {
	forEachChange(t, func(s *shop, _, _ string) {
		s.settle(stepAt(10))
		s.release("v1", "one", "hello")

		s.requests, s.writesLeft = nil, -1
		s.syncer.Route(s.t.Context(), s.inventory, rollBack("app"))
		writes := slices.DeleteFunc(s.requests, func(r string) bool { return strings.HasPrefix(r, "GET ") })
		s.want("the writes", []string{"PATCH services/web flotilla-traffic"}, writes)
		s.reconcile()
		s.wantServing("web", "100% one hello")

		s.wantHealthy(s.settle(rollBack("app"))["app"], rollout.ObservedTraffic{})
		s.wantUnpinned("web")
	})
}

func TestAServiceAtRestCostsOneRequestToCheckAndOneToReturn(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	s.sync(stepAt(10))
	s.want("the requests of a sync", []string{"GET configmaps/texts", "GET secrets/login", "GET services/web"}, slices.Sorted(slices.Values(s.requests)))

	s.requests = nil
	s.syncer.Route(t.Context(), s.inventory, noTurn("app", rollout.TrafficOrder{}))
	s.want("the requests of the return", []string{"PATCH services/web flotilla-traffic"}, s.requests)
	s.reconcile()
	s.wantServing("web", "100% one hello")
}

func TestTrafficReturnsByWhatAServiceHasNowAndNotByWhatWasRemembered(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	s.edit("services/web", `{"spec":{"traffic":[{"revisionName":"web-00002","tag":"candidate","percent":100}]}}`)
	order := noTurn("app", rollout.TrafficOrder{Return: true})
	order.PausedAt, order.ReadOnly = time.Now(), true
	s.syncer.Route(t.Context(), s.inventory, order)
	s.reconcile()
	s.wantServing("web", "100% two hello")

	s.settle(stepAt(10))
	s.edit("services/web", `{"metadata":{"labels":{"team":"shop"}}}`)
	s.syncer.Route(t.Context(), s.inventory, noTurn("app", rollout.TrafficOrder{}))
	s.reconcile()
	s.wantServing("web", "100% one hello")
}

func TestARollbackThatPinsGivesTheRestoredRevisionNoRequests(t *testing.T) {
	for name, c := range map[string]struct {
		before  rollout.Order
		serving string
	}{
		"InMidStep":       {stepAt(50), "one hello"},
		"AfterPassing":    {noTurn("app", rollout.TrafficOrder{Percent: 100}), "one hello"},
		"AfterCompleting": {noTurn("app", rollout.TrafficOrder{Release: true}), "three hey"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.install()
			s.release("v2", "two", "hi")
			s.settle(stepAt(0))
			s.release("v3", "three", "hey")
			s.settle(stepAt(50))
			s.settle(c.before)

			s.release("v2", "two", "hi")
			withheld := stepAt(0)
			withheld.RollingBack = true
			s.wantHealthy(s.settle(withheld)["app"], rollout.ObservedTraffic{Split: true})
			s.wantServing("web", "100% "+c.serving)
			s.want("the restored revision has served", false, slices.Contains(s.served, "two hi"))
		})
	}
}

func TestAServiceFollowsTheSettingsWhoseTrafficARollbackWithholds(t *testing.T) {
	s := newShop(t)
	s.put("settings", "v1", texts("hello"), login("password-hello"))
	s.put("app", "v1", webService("web", "one"))
	s.settle(rollout.Order{Apply: []string{"shop/settings", "shop/app"}})
	for _, greeting := range []string{"hi", "hey"} {
		s.put("settings", greeting, texts(greeting), login("password-"+greeting))
		s.settle(turn("settings", rollout.TrafficOrder{Pin: true}))
	}
	s.put("settings", "hi", texts("hi"), login("password-hi"))
	order := rollBack("app")
	order.Apply, order.Traffic["shop/settings"] = append(order.Apply, "shop/settings"), rollout.TrafficOrder{Pin: true}
	s.settle(order)
	s.want("served", []string{"one hello"}, s.served)
}

func rolledBackShop(t *testing.T) *shop {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	s.release("v1", "one", "hello")
	s.settle(rollBack("app"))
	s.want("the reused revision", "web-00001", traffic.Reused(s.objects["services/web"]))
	return s
}

func TestARolledBackServiceCanRestart(t *testing.T) {
	s := rolledBackShop(t)
	health := s.settle(rollout.Order{RollingBack: true, Restart: rollout.RestartOrder{Stamp: "now", Components: []string{"shop/app"}}})
	s.wantHealthy(health["app"], rollout.ObservedTraffic{})
	s.want("the stamp", "now", s.revision(s.service("web").Status.Traffic[0].RevisionName).Annotations[annotationRestartedAt])
}

func TestKubeVelaCanTakeOverAPinnedOrRolledBackService(t *testing.T) {
	pinned := newShop(t)
	pinned.install()
	pinned.release("v2", "two", "hello")
	pinned.settle(stepAt(10))
	for _, s := range []*shop{pinned, rolledBackShop(t)} {
		live := s.objects["services/web"]
		modified := &unstructured.Unstructured{Object: parse(t, webService("web", "three"))}
		annotate(modified, oam.AnnotationLastAppliedConfig, "{}")
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(live.GetAnnotations()[oam.AnnotationLastAppliedConfig]),
			*convert[json.RawMessage](t, modified), *convert[json.RawMessage](t, live))
		if err != nil {
			t.Fatal(err)
		}
		s.edit("services/web", string(patch))
		s.reconcile()
		s.reconcile()
		s.wantServing("web", "100% three hello")
		s.wantUnpinned("web")
	}
}

func TestARevisionThatCannotStartFailsItsTurnAndNotTheRollback(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "crashes", "hi")
	s.want("health", rollout.Broken, s.settle(stepAt(10))["app"].State)
	s.release("v1", "one", "hello")
	s.wantHealthy(s.settle(rollBack("app"))["app"], rollout.ObservedTraffic{})
	s.want("served", []string{"one hello"}, s.served)
	s.want("revisions", 3, len(s.list("revisions")))
}

func TestARollbackBeforeTheTwinIsReadyRestoresTheTemplate(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "one", "hi")
	s.sync(stepAt(10))
	s.reconcile()
	s.want("has a twin's template", true, traffic.HasTwinTemplate(s.objects["services/web"]))
	s.settle(noTurn("app", rollout.TrafficOrder{}))
	s.release("v1", "one", "hello")
	s.wantHealthy(s.settle(rollBack("app"))["app"], rollout.ObservedTraffic{})
	s.wantUnpinned("web")
	s.want("the latest revision", "web-00001", traffic.Candidate(s.service("web")))
}

func TestANewRevisionArrivesWhilePinned(t *testing.T) {
	for name, c := range map[string]struct {
		before rollout.Order
		stable string
	}{
		"InMidStep":    {stepAt(50), "one hello"},
		"DuringSoak":   {stepAt(100), "one hello"},
		"AfterPassing": {noTurn("app", rollout.TrafficOrder{Percent: 100}), "two hello"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.install()
			s.release("v2", "two", "hello")
			s.settle(stepAt(0))
			s.settle(c.before)
			s.release("v3", "three", "hi")
			s.settle(stepAt(10))
			s.wantServing("web", "90% "+c.stable, "10% three hi")
			s.want("served", []string{"one hello", "two hello", "three hi"}, s.served)
		})
	}
}

func TestAServiceThatIsDroppedInMidStepReturnsItsTraffic(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	s.put("app", "v3", texts("hello"), login("password-hello"))
	s.restartController()
	s.settle(stepAt(50))
	s.wantServing("web", "100% one hello")
}

func TestAReadOnlyOrderMovesNoTraffic(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	order := stepAt(50)
	order.ReadOnly = true
	s.want("the observed traffic", rollout.ObservedTraffic{Split: true, Percent: -1, Meanwhile: 10}, s.settle(order)["app"].Traffic)
	s.wantServing("web", "90% one hello", "10% two hello")
}

func TestAPausedClusterReportsTheShareThatItServes(t *testing.T) {
	for _, percent := range []int{0, 50, 100} {
		s := newShop(t)
		s.install()
		s.release("v2", "two", "hello")
		s.settle(stepAt(percent))
		paused := rollout.Order{PausedAt: time.Now(), ReadOnly: true}
		s.want("the observed traffic", rollout.ObservedTraffic{Split: true, Percent: percent}, s.settle(paused)["app"].Traffic)
	}
}

func TestAFailureReturnsAPausedClustersTrafficUnlessItWasRoutedByHand(t *testing.T) {
	for name, c := range map[string]struct {
		edit    string
		serving []string
		percent int
	}{
		"Untouched":    {`{}`, []string{"100% one hello"}, 0},
		"FixedByHand":  {`{"spec":{"template":{"spec":{"timeoutSeconds":7}}}}`, []string{"100% one hello"}, 0},
		"RoutedByHand": {`{"spec":{"traffic":[{"revisionName":"web-00002","tag":"candidate","percent":100}]}}`, []string{"100% two hello"}, 100},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.install()
			s.release("v2", "two", "hello")
			s.settle(stepAt(50))
			s.edit("services/web", c.edit)
			template := s.service("web").Spec.Template

			order := noTurn("app", rollout.TrafficOrder{Return: true})
			order.PausedAt, order.ReadOnly = time.Now(), true
			s.want("the observed traffic", rollout.ObservedTraffic{Split: true, Percent: c.percent}, s.settle(order)["app"].Traffic)
			s.wantServing("web", c.serving...)
			s.want("the template", template, s.service("web").Spec.Template)
		})
	}
}

func TestARouteThatCannotBeWrittenIsNotReportedAsChanging(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	s.writesLeft = 0
	report := s.syncer.Sync(t.Context(), s.inventory, noTurn("app", rollout.TrafficOrder{}))
	s.want("the observed traffic", rollout.ObservedTraffic{Split: true, Percent: 10}, report.Observation.Components["shop/app"].Traffic)
}

func TestAnEditedRouteIsPutBack(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	s.edit("services/web", `{"spec":{"traffic":[{"latestRevision":true,"percent":100}]}}`)
	s.settle(stepAt(10))
	s.wantServing("web", "90% one hello", "10% two hello")
	s.want("drift", "[Service shop/web: put back spec.traffic, changed by kubectl-edit]", fmt.Sprint(s.drift))
}

func TestDriftIsAnnouncedBeforeItIsRepaired(t *testing.T) {
	for want, spoil := range map[string]func(*shop){
		"ConfigMap shop/texts: put back data.greeting, changed by kubectl-edit": func(s *shop) {
			s.edit("configmaps/texts", `{"data":{"greeting":"spoilt"}}`)
		},
		"ConfigMap shop/texts had been deleted, and was created again": func(s *shop) { delete(s.objects, "configmaps/texts") },
		"Service shop/web: put back spec.traffic, changed by kubectl-edit": func(s *shop) {
			s.edit("services/web", `{"spec":{"traffic":[{"latestRevision":true,"percent":100}]}}`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newShop(t)
			s.install()
			s.release("v2", "two", "hello")
			s.settle(stepAt(10))
			spoil(s)
			var announced []string
			s.syncer.BeforeRepair = func(_ context.Context, d Drift) { announced = append(announced, d.String()) }
			s.writesLeft = 0 // The repair itself never arrives.
			s.syncer.Sync(t.Context(), s.inventory, stepAt(10))
			s.want("announced", []string{want}, slices.Compact(announced))

			announced = nil
			s.settle(stepAt(10))
			s.want("announced again", []string{want}, announced)
			s.want("repaired", "["+want+"]", fmt.Sprint(s.drift))
		})
	}
}

func TestAPinThatIsDeletedOrDamagedIsRecoveredFromTheRoute(t *testing.T) {
	for name, value := range map[string]string{"Deleted": "null", "Damaged": `"oops"`} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.install()
			s.release("v2", "two", "hello")
			s.settle(stepAt(80))
			losePin := fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, traffic.AnnotationPin, value)
			s.edit("services/web", losePin)
			s.wantHealthy(s.settle(stepAt(80))["app"], rollout.ObservedTraffic{Split: true, Percent: 80})
			s.settle(noTurn("app", rollout.TrafficOrder{}))
			s.wantServing("web", "100% one hello")

			s.edit("services/web", losePin)
			s.restartController()
			s.release("v3", "three", "hello")
			s.settle(turn("app", rollout.TrafficOrder{Release: true}))
			s.wantServing("web", "100% three hello")
			s.wantUnpinned("web")
		})
	}
}

func TestADeletedStableRevisionIsReportedAndRolledBack(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(10))
	delete(s.objects, "revisions/web-00001")
	if health := s.settle(stepAt(10))["app"]; health.State != rollout.Broken || !strings.Contains(health.Message, "web-00001 has been deleted") {
		t.Errorf("its health is %+v", health)
	}
	s.wantServing("web", "100% two hello")
	s.release("v1", "one", "hello")
	s.wantHealthy(s.settle(rollBack("app"))["app"], rollout.ObservedTraffic{})
	s.wantServing("web", "100% one hello")
	s.wantUnpinned("web")
}

func TestServicesFollowTheTurnOfAnotherStepThatChangesTheirSettings(t *testing.T) {
	s := newShop(t)
	s.put("settings", "v1", texts("hello"), login("password-hello"))
	s.put("app", "v1", webService("web", "one"), webService("api", "one"))
	s.settle(rollout.Order{Apply: []string{"shop/settings", "shop/app"}})

	s.put("settings", "v2", texts("hi"), login("password-hi"))
	health := s.settle(turn("settings", rollout.TrafficOrder{Pin: true, Percent: 10}))
	s.wantHealthy(health["settings"], rollout.ObservedTraffic{Split: true, Percent: 10})
	s.wantServing("web", "90% one hello", "10% one hi")
	s.wantServing("api", "90% one hello", "10% one hi")
	s.settle(noTurn("settings", rollout.TrafficOrder{Percent: 100}))
	s.wantServing("web", "100% one hi")

	s.put("settings", "v1", texts("hello"), login("password-hello"))
	s.wantHealthy(s.settle(rollBack("settings"))["settings"], rollout.ObservedTraffic{})
	s.wantServing("api", "100% one hello")
	s.wantUnpinned("web")
	s.want("revisions", 6, len(s.list("revisions")))
}

func TestTheReplaceStrategyKeepsThePinAndTheReusedRevision(t *testing.T) {
	s := newShop(t)
	s.rules.Update = &velav1alpha1.ResourceUpdateStrategy{Op: velav1alpha1.ResourceUpdateStrategyReplace}
	s.install()
	s.release("v2", "two", "hi")
	s.settle(stepAt(0))
	revisions := len(s.list("revisions"))
	s.release("v1", "one", "hello")
	s.wantHealthy(s.settle(rollBack("app"))["app"], rollout.ObservedTraffic{})
	s.wantUnpinned("web")
	s.restartController()
	s.wantHealthy(s.settle(rollout.Order{})["app"], rollout.ObservedTraffic{})
	s.want("served", []string{"one hello"}, s.served)
	s.want("revisions", revisions, len(s.list("revisions")))
}

func TestAServiceStaysHealthyWhileItIsReleased(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hi")
	s.settle(stepAt(100))
	for range 3 {
		report := s.sync(noTurn("app", rollout.TrafficOrder{Release: true}))
		s.want("health", rollout.Healthy, report.Observation.Components["shop/app"].State)
		s.reconcile()
	}
	s.wantUnpinned("web")
}

func TestAServiceStaysHealthyIfTheControllerRestartsWhileItIsReleased(t *testing.T) {
	s := newShop(t)
	s.install()
	s.release("v2", "two", "hello")
	s.settle(stepAt(100))
	release := noTurn("app", rollout.TrafficOrder{Release: true})
	s.sync(release)
	healthAfterRestart := func() rollout.HealthState {
		s.restartController()
		return s.sync(release).Observation.Components["shop/app"].State
	}
	s.want("health before Knative has seen the route", rollout.Healthy, healthAfterRestart())

	s.reconcile()
	web := s.service("web")
	web.Status.MarkRouteNotYetReady()
	s.store("services/web", convert[unstructured.Unstructured](t, web))
	s.want("health while the ingress changes", rollout.Healthy, healthAfterRestart())

	s.syncer.cache.createdAt = time.Now().Add(-rerouteTime)
	s.want("health if the route stays unready", rollout.Progressing, s.sync(release).Observation.Components["shop/app"].State)
}

func TestWithoutTrafficStepsNoRequestIsAdded(t *testing.T) {
	s := newShop(t)
	s.put("app", "v1", webService("web", "one"), texts("hello"), login("password-hello"))
	s.settle(turn("app", rollout.TrafficOrder{Release: true}))
	for _, c := range []struct {
		image string
		order rollout.Order
	}{{"two", turn("app", rollout.TrafficOrder{Release: true})}, {"one", rollBack("app")}} {
		s.release(c.image, c.image, "hello")
		s.sync(c.order)
		s.want("requests", []string{"GET configmaps/texts", "GET secrets/login", "GET services/web", "PATCH services/web flotilla"}, slices.Sorted(slices.Values(s.requests)))
		s.settle(c.order)
	}
	s.want("revisions", 3, len(s.list("revisions")))
}
