package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

const (
	// maxRequest leaves room for the 3 MiB that an API server accepts.
	maxRequest = 4 << 20
	// Requests over largeRequest are handled one at a time, to limit the memory that they need.
	largeRequest = 256 << 10
)

// A reviewer answers AdmissionReviews.
type reviewer struct {
	settings func() settings
	limits   func(namespace string) []overcommit.LimitRangeItem
	// largeSlot is a semaphore for large requests. Its capacity must be one.
	largeSlot chan struct{}
}

func (rv reviewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength < 0 || r.ContentLength > largeRequest {
		select {
		case rv.largeSlot <- struct{}{}:
			defer func() { <-rv.largeSlot }()
		case <-r.Context().Done():
			return
		}
	}
	review, rejected := readReview(w, r)
	if rejected.status != 0 {
		http.Error(w, rejected.reason, rejected.status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	// This fails only if the caller has gone.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: rv.respond(review.Request)})
}

func readReview(w http.ResponseWriter, r *http.Request) (review admissionv1.AdmissionReview, _ rejection) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err == nil {
		err = kjson.Unmarshal(body, &review)
	}
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return review, rejection{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d MiB", maxRequest>>20)}
	case err != nil:
		return review, rejection{http.StatusBadRequest, fmt.Sprintf("the request is not an AdmissionReview in JSON: %.200v", err)}
	case review.GroupVersionKind() != admissionv1.SchemeGroupVersion.WithKind("AdmissionReview") || review.Request == nil:
		return review, rejection{http.StatusBadRequest, "send an AdmissionReview of admission.k8s.io/v1, with its request"}
	}
	return review, rejection{}
}

func (rv reviewer) respond(req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{UID: req.UID, Allowed: true}
	var patch []overcommit.Operation
	var err error
	switch s := rv.settings(); {
	// A dry run on a ConfigMap is a server's own probe.
	case req.Resource.Resource == "configmaps" && req.DryRun != nil && *req.DryRun:
		patch = probePatch
	case req.Resource.Resource != "pods" || req.SubResource != "" || req.Operation != admissionv1.Create:
	default:
		var pod overcommit.Pod
		if err = kjson.Unmarshal(req.Object.Raw, &pod); err == nil {
			patch, err = overcommit.Patch(pod, s.ratios.Apply(pod, rv.limits(req.Namespace)))
		}
		if s.configProblem != "" {
			response.Warnings = []string{"resource-overcommit is " + s.configProblem}
		}
	}
	if len(patch) > 0 && err == nil {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch, err = json.Marshal(patch)
	}
	if err != nil {
		return &admissionv1.AdmissionResponse{UID: req.UID, Result: &metav1.Status{Code: http.StatusBadRequest, Message: fmt.Sprintf("cannot read the pod's resources: %.200v", err)}}
	}
	return response
}
