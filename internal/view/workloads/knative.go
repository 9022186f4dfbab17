package workloads

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// knativeSidecar is the container that Knative adds to every pod.
const knativeSidecar = "queue-proxy"

func knativeSelector(s *servingv1.Service) labels.Selector {
	return labels.SelectorFromSet(labels.Set{serving.ServiceLabelKey: s.Name})
}

// whyNotReady returns an empty string for a Service that is ready.
func whyNotReady(s *servingv1.Service) string {
	ready := s.Status.GetCondition(servingv1.ServiceConditionReady)
	switch {
	case ready == nil:
		return "not ready: Knative has not reported on it yet"
	case ready.IsTrue():
		return ""
	}
	// This condition's message includes the last output of a container that failed.
	if configuration := s.Status.GetCondition(servingv1.ServiceConditionConfigurationsReady); configuration.IsFalse() {
		ready = configuration
	}
	return joined(": ", "not ready", ready.Reason, strings.Join(strings.Fields(ready.Message), " "))
}

// knativeURLs returns the URL of a Service and those of its tags. hasPod reports whether a revision has a pod.
func knativeURLs(s *servingv1.Service, hasPod func(revision string) bool) []URL {
	describe := func(address, tag string, idle bool) URL {
		u := URL{URL: address, Tag: tag, Note: whyNotReady(s), Internal: strings.Contains(address, "."+s.Namespace+".svc")}
		u.Published = address != "" && !u.Internal
		u.ScaledToZero = idle && u.Note == ""
		return u
	}
	running := slices.ContainsFunc(s.Status.Traffic, func(t servingv1.TrafficTarget) bool {
		return ptr.Deref(t.Percent, 0) > 0 && hasPod(t.RevisionName)
	})
	urls := []URL{describe(s.Status.URL.String(), "", !running)}
	for _, target := range s.Status.Traffic {
		if address := target.URL.String(); address != "" {
			urls = append(urls, describe(address, target.Tag, !hasPod(target.RevisionName)))
		}
	}
	return urls
}

func readKnativeURLs(ctx context.Context, c Cluster, s *servingv1.Service) ([]URL, error) {
	pods, err := c.pods(ctx, s.Namespace, knativeSelector(s))
	if apierrors.IsForbidden(err) {
		// The URLs are useful even if we cannot say which are scaled to zero.
		return knativeURLs(s, func(string) bool { return true }), nil
	}
	return knativeURLs(s, func(revision string) bool {
		return slices.ContainsFunc(pods, func(p corev1.Pod) bool {
			return p.Labels[serving.RevisionLabelKey] == revision && p.DeletionTimestamp == nil
		})
	}), err
}

func readKnativePods(ctx context.Context, c Cluster, s *servingv1.Service) (Workload, error) {
	pods, err := c.pods(ctx, s.Namespace, knativeSelector(s))
	// The note has no URL, because only the hub knows whether the one in the Service's status is published.
	w := Workload{Pods: pods, Sidecar: knativeSidecar, Idle: "is scaled to zero, and its logs went with its pods; a request starts one, and flotilla urls shows how to reach it"}
	if why := whyNotReady(s); why != "" {
		w.Idle = "has no pod, and is " + why
	}
	return w, err
}
