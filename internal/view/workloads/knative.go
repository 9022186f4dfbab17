package workloads

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	labelKnativeService  = "serving.knative.dev/service"
	labelKnativeRevision = "serving.knative.dev/revision"
	knativeSidecar       = "queue-proxy"
)

// A knativeService is the part of one that tells of its URLs and pods.
type knativeService struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		URL        string             `json:"url"`
		Conditions []metav1.Condition `json:"conditions"`
		Traffic    []knativeTarget    `json:"traffic"`
	} `json:"status"`
}

type knativeTarget struct {
	Revision string `json:"revisionName"`
	Percent  int64  `json:"percent"`
	Tag      string `json:"tag"`
	URL      string `json:"url"`
}

func (s *knativeService) selector() labels.Selector {
	return labels.SelectorFromSet(labels.Set{labelKnativeService: s.Name})
}

// trouble is empty for a Service that is ready.
func (s *knativeService) trouble() string {
	switch ready := meta.FindStatusCondition(s.Status.Conditions, "Ready"); {
	case ready == nil:
		return "not ready: Knative has yet to see it"
	case ready.Status == metav1.ConditionTrue:
		return ""
	default:
		// The revision's own condition has what its container last printed.
		if revision := meta.FindStatusCondition(s.Status.Conditions, "ConfigurationsReady"); revision != nil && revision.Status == metav1.ConditionFalse {
			ready = revision
		}
		return joined(": ", "not ready", ready.Reason, strings.Join(strings.Fields(ready.Message), " "))
	}
}

// urls takes a function that tells whether a revision has a pod.
func (s *knativeService) urls(runs func(revision string) bool) []URL {
	describe := func(address, tag string, idle bool) URL {
		u := URL{URL: address, Tag: tag, Note: s.trouble(), Internal: strings.Contains(address, "."+s.Namespace+".svc")}
		u.Published = address != "" && !u.Internal
		u.ScaledToZero = idle && u.Note == ""
		return u
	}
	serving := slices.ContainsFunc(s.Status.Traffic, func(t knativeTarget) bool { return t.Percent > 0 && runs(t.Revision) })
	urls := []URL{describe(s.Status.URL, "", !serving)}
	for _, target := range s.Status.Traffic {
		if target.URL != "" {
			urls = append(urls, describe(target.URL, target.Tag, !runs(target.Revision)))
		}
	}
	return urls
}

func readKnativeURLs(ctx context.Context, c Cluster, s *knativeService) ([]URL, error) {
	pods, err := c.pods(ctx, s.Namespace, s.selector())
	if apierrors.IsForbidden(err) {
		// The URLs are worth having without the remark.
		return s.urls(func(string) bool { return true }), nil
	}
	return s.urls(func(revision string) bool {
		return slices.ContainsFunc(pods, func(p corev1.Pod) bool {
			return p.Labels[labelKnativeRevision] == revision && p.DeletionTimestamp == nil
		})
	}), err
}

func readKnativePods(ctx context.Context, c Cluster, s *knativeService) (Workload, error) {
	pods, err := c.pods(ctx, s.Namespace, s.selector())
	w := Workload{Pods: pods, Sidecar: knativeSidecar, Idle: "has no pod, and is " + s.trouble()}
	if s.trouble() == "" {
		w.Idle = "is scaled to zero, and its logs went with its pods; a request to " + s.Status.URL + " starts one"
	}
	return w, err
}
