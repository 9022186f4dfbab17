package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A knativeRevision is the revision of a Knative Service that checks judge.
type knativeRevision struct {
	name string
	// url reaches it from inside the cluster, whatever its share of the traffic and its number of pods.
	url string
}

// newRevision returns the revision that has a Knative Service's current template, once it is ready.
func (c *Cluster) newRevision(ctx context.Context, target rollout.CheckTarget) (knativeRevision, error) {
	services, _, _, err := c.Locate(ctx, v1alpha1.ObjectReference{
		APIVersion: servingv1.SchemeGroupVersion.String(), Kind: "Service", Namespace: target.Namespace, Name: target.Name,
	})
	if err != nil {
		return knativeRevision{}, c.explain(err)
	}
	live, err := services.Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return knativeRevision{}, c.explain(err)
	}
	var service servingv1.Service
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &service); err != nil {
		return knativeRevision{}, fmt.Errorf("cannot read Knative Service %s/%s: %w", target.Namespace, target.Name, err)
	}
	name := traffic.Candidate(&service)
	if name == "" {
		return knativeRevision{}, fmt.Errorf("the new revision of Knative Service %s/%s is not ready", target.Namespace, target.Name)
	}
	return knativeRevision{name: name, url: revisionURL(&service, name)}, nil
}

// revisionURL returns the URL of a revision's public Service. The activator finds
// the revision by the host name, which must therefore have the cluster's domain.
func revisionURL(service *servingv1.Service, revision string) string {
	domain := "cluster.local"
	if address := service.Status.Address; address != nil && address.URL != nil {
		if own, found := strings.CutPrefix(address.URL.Host, service.Name+"."+service.Namespace+".svc."); found {
			domain = own
		}
	}
	url := "http://" + revision + "." + service.Namespace + ".svc." + domain
	if slices.ContainsFunc(service.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return len(c.Ports) > 0 && c.Ports[0].Name == "h2c" }) {
		url += ":81"
	}
	return url
}
