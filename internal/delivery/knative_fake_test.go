package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// A fakeKnative is an API server for one namespace, with Kubernetes' own field management and Knative's own
// defaulting and validation. Its method reconcile stands in for Knative's controllers.
type fakeKnative struct {
	t  *testing.T
	mu sync.Mutex
	// objects is by resource and name, such as "services/web".
	objects map[string]*unstructured.Unstructured
	version int
	// requests has each request but those for discovery, such as "PATCH services/web flotilla".
	requests []string
	// writesLeft is how many writes may change something before all fail. It is negative for no limit.
	writesLeft int
	// forbidden refuses every write.
	forbidden bool
	// templates and generations are those of each Service's Configuration.
	templates   map[string]servingv1.RevisionTemplateSpec
	generations map[string]int
}

var fakeKinds = map[string]schema.GroupVersionKind{
	"configmaps": {Version: "v1", Kind: "ConfigMap"},
	"secrets":    {Version: "v1", Kind: "Secret"},
	"services":   servingv1.SchemeGroupVersion.WithKind("Service"),
	"revisions":  servingv1.SchemeGroupVersion.WithKind("Revision"),
}

func convert[T any](t *testing.T, from any) *T {
	t.Helper()
	var to T
	data, err := json.Marshal(from)
	if err = errors.Join(err, json.Unmarshal(data, &to)); err != nil {
		t.Error(err)
	}
	return &to
}

func (f *fakeKnative) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	answer, err := f.answer(r)
	if err != nil {
		failure := apierrors.NewBadRequest(err.Error())
		_ = errors.As(err, &failure)
		failure.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.WriteHeader(int(failure.ErrStatus.Code))
		answer = failure.ErrStatus
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *fakeKnative) answer(r *http.Request) (any, error) {
	_, key, namespaced := strings.Cut(r.URL.Path, "/namespaces/shop/")
	if !namespaced {
		var served metav1.APIResourceList
		for resource, kind := range fakeKinds {
			if strings.HasPrefix(r.URL.Path, "/apis/") == (kind.Group != "") {
				served.APIResources = append(served.APIResources, metav1.APIResource{Name: resource, Kind: kind.Kind, Namespaced: true})
			}
		}
		return served, nil
	}
	manager, dryRun := r.URL.Query().Get("fieldManager"), r.URL.Query().Has("dryRun")
	f.requests = append(f.requests, strings.TrimSpace(r.Method+" "+key+" "+manager))
	resource, name, _ := strings.Cut(key, "/")
	if r.Method != http.MethodGet && !dryRun {
		if f.forbidden {
			return nil, apierrors.NewForbidden(schema.GroupResource{Resource: resource}, name, errors.New("no rule allows it"))
		}
		if f.writesLeft == 0 {
			return nil, apierrors.NewServiceUnavailable("interrupted")
		}
		defer func(version int) { f.writesLeft -= f.version - version }(f.version)
	}
	body, _ := io.ReadAll(r.Body)
	switch contentType := types.PatchType(r.Header.Get("Content-Type")); {
	case r.Method == http.MethodGet && name == "":
		label, value, _ := strings.Cut(r.URL.Query().Get("labelSelector"), "=")
		items := slices.DeleteFunc(f.list(resource), func(o *unstructured.Unstructured) bool { return o.GetLabels()[label] != value })
		return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, nil
	case r.Method == http.MethodPost:
		key += "/" + convert[unstructured.Unstructured](f.t, json.RawMessage(body)).GetName()
		if f.objects[key] != nil {
			return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: resource}, key)
		}
		return f.write(key, manager, "", body, dryRun)
	case f.objects[key] == nil && contentType != types.ApplyPatchType:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name)
	case r.Method == http.MethodGet:
		return f.objects[key], nil
	case r.Method == http.MethodDelete:
		f.version++
		defer delete(f.objects, key)
		return f.objects[key], nil
	default:
		return f.write(key, manager, contentType, body, dryRun)
	}
}

func (f *fakeKnative) list(resource string) (found []*unstructured.Unstructured) {
	for _, key := range slices.Sorted(maps.Keys(f.objects)) {
		if strings.HasPrefix(key, resource+"/") {
			found = append(found, f.objects[key])
		}
	}
	return found
}

func (f *fakeKnative) write(key, manager string, how types.PatchType, body []byte, dryRun bool) (*unstructured.Unstructured, error) {
	resource, name, _ := strings.Cut(key, "/")
	old, live := f.objects[key], &unstructured.Unstructured{}
	if live.SetGroupVersionKind(fakeKinds[resource]); old != nil {
		live = old.DeepCopy()
	}
	stored, err := json.Marshal(live)
	switch how {
	case types.MergePatchType:
		body, err = jsonpatch.MergePatch(stored, body)
	case types.JSONPatchType:
		patch, _ := jsonpatch.DecodePatch(body)
		body, err = patch.Apply(stored)
	}
	if err != nil {
		return nil, err
	}
	sent := convert[unstructured.Unstructured](f.t, json.RawMessage(body))
	if version := sent.GetResourceVersion(); old != nil && version != "" && version != old.GetResourceVersion() {
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: resource}, name, errors.New("it has changed"))
	}
	if status, has := live.Object["status"]; has && how != types.ApplyPatchType {
		sent.Object["status"] = status
	}
	fields := managedfieldstest.NewFakeFieldManager(managedfields.NewDeducedTypeConverter(), fakeKinds[resource])
	var merged runtime.Object
	if how == types.ApplyPatchType {
		merged, err = fields.Apply(live, sent, manager, true)
	} else {
		merged, err = fields.Update(live, sent, manager)
	}
	if err != nil {
		return nil, err
	}
	next := convert[unstructured.Unstructured](f.t, merged)
	if next.SetNamespace("shop"); resource == "services" {
		if next, err = f.admit(old, next); err != nil {
			return nil, err
		}
	}
	next.SetUID(types.UID("uid-" + name))
	if next.SetGeneration(live.GetGeneration()); !reflect.DeepEqual(live.Object["spec"], next.Object["spec"]) {
		next.SetGeneration(live.GetGeneration() + 1)
	}
	if !dryRun {
		f.store(key, next)
	}
	return next, nil
}

func (f *fakeKnative) admit(old, next *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx, service := apis.WithinCreate(context.Background()), convert[servingv1.Service](f.t, next)
	if old != nil {
		ctx = apis.WithinUpdate(context.Background(), convert[servingv1.Service](f.t, old))
	}
	service.SetDefaults(ctx)
	if err := service.Validate(ctx).Filter(apis.ErrorLevel); err != nil {
		return nil, err
	}
	return convert[unstructured.Unstructured](f.t, service), nil
}

func (f *fakeKnative) store(key string, object *unstructured.Unstructured) {
	if old := f.objects[key]; old != nil {
		if object.SetResourceVersion(old.GetResourceVersion()); reflect.DeepEqual(old, object) {
			return
		}
	}
	f.version++
	object.SetResourceVersion(strconv.Itoa(f.version + 1))
	f.objects[key] = object
}

func (f *fakeKnative) service(name string) *servingv1.Service {
	return convert[servingv1.Service](f.t, f.objects["services/"+name])
}

func (f *fakeKnative) revision(name string) *servingv1.Revision {
	return convert[servingv1.Revision](f.t, f.objects["revisions/"+name])
}

// reconcile does what Knative's controllers do for each Service. A revision is ready one call after
// it was made, and fails instead if its image is "crashes".
func (f *fakeKnative) reconcile() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, stored := range f.list("revisions") {
		revision := f.revision(stored.GetName())
		ready := apis.Condition{Type: apis.ConditionReady, Status: "True"}
		if revision.Spec.Containers[0].Image == "crashes" {
			ready.Status, ready.Message = "False", "Initial scale was never achieved"
		}
		revision.Status.Conditions = []apis.Condition{ready}
		f.store("revisions/"+revision.Name, convert[unstructured.Unstructured](f.t, revision))
	}
	for _, stored := range f.list("services") {
		service := f.service(stored.GetName())
		service.Status.InitializeConditions()
		service.Status.ObservedGeneration = service.Generation
		f.reconcileConfiguration(service)
		f.reconcileRoute(service)
		f.store("services/"+service.Name, convert[unstructured.Unstructured](f.t, service))
	}
}

func (f *fakeKnative) reconcileConfiguration(service *servingv1.Service) {
	template := service.Spec.Template
	if !reflect.DeepEqual(f.templates[service.Name], template) {
		f.templates[service.Name] = *template.DeepCopy()
		f.generations[service.Name]++
	}
	name := template.Name
	if name == "" {
		name = fmt.Sprintf("%s-%05d", service.Name, f.generations[service.Name])
	}
	if f.objects["revisions/"+name] == nil {
		revision := &servingv1.Revision{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
		revision.SetGroupVersionKind(fakeKinds["revisions"])
		revision.Name = name
		revision.SetDefaults(apis.WithinCreate(context.Background()))
		metav1.SetMetaDataLabel(&revision.ObjectMeta, serving.ServiceUIDLabelKey, string(service.UID))
		metav1.SetMetaDataAnnotation(&revision.ObjectMeta, serving.RoutesAnnotationKey, service.Name)
		f.store("revisions/"+name, convert[unstructured.Unstructured](f.t, revision))
	} else if template.Name != "" && !reflect.DeepEqual(f.revision(name).Spec, template.Spec) {
		f.t.Errorf("the template names revision %s, which has another spec", name)
	}
	status := servingv1.ConfigurationStatus{ConfigurationStatusFields: service.Status.ConfigurationStatusFields}
	status.InitializeConditions()
	status.SetLatestCreatedRevisionName(name)
	if revision := f.revision(name); revision.IsReady() {
		status.SetLatestReadyRevisionName(name)
	} else if revision.IsFailed() {
		status.MarkLatestCreatedFailed(name, revision.Status.GetCondition(apis.ConditionReady).Message)
	}
	service.Status.PropagateConfigurationStatus(&status)
}

// reconcileRoute leaves the traffic as it is if any target is not ready.
func (f *fakeKnative) reconcileRoute(service *servingv1.Service) {
	targets := slices.Clone(service.Spec.Traffic)
	for i, target := range targets {
		if target.RevisionName == "" {
			targets[i].RevisionName = service.Status.LatestReadyRevisionName
		}
		if name := targets[i].RevisionName; f.objects["revisions/"+name] == nil || !f.revision(name).IsReady() {
			service.Status.MarkRouteNotYetReady()
			return
		}
	}
	service.Status.Traffic = targets
	service.GetConditionSet().Manage(&service.Status).MarkTrue(servingv1.ServiceConditionRoutesReady)
}
