package user

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// coldStart allows for a Service that has scaled to zero.
const coldStart = 2 * time.Minute

// A KnativeService has the fields of a Knative Service that tests read.
type KnativeService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template struct {
			Spec struct {
				ContainerConcurrency int64 `json:"containerConcurrency"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		URL                     string `json:"url"`
		LatestReadyRevisionName string `json:"latestReadyRevisionName"`
	} `json:"status"`
}

// KnativeService reads a Service from inside a cluster.
func (u *User) KnativeService(ctx context.Context, cluster, name string) (KnativeService, error) {
	var service KnativeService
	err := u.readKnative(ctx, cluster, "Service", name, &service)
	return service, err
}

// RevisionImage returns what Knative resolved the image of a Revision's container to.
func (u *User) RevisionImage(ctx context.Context, cluster, name string) (string, error) {
	var revision struct {
		Status struct {
			Containers []struct {
				ImageDigest string `json:"imageDigest"`
			} `json:"containerStatuses"`
		} `json:"status"`
	}
	if err := u.readKnative(ctx, cluster, "Revision", name, &revision); err != nil {
		return "", err
	}
	if len(revision.Status.Containers) == 0 {
		return "", fmt.Errorf("revision %s on %s has resolved no image", name, cluster)
	}
	return revision.Status.Containers[0].ImageDigest, nil
}

func (u *User) readKnative(ctx context.Context, cluster, kind, name string, into any) error {
	inside, err := u.Cluster(cluster)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("serving.knative.dev/v1")
	object.SetKind(kind)
	if err := inside.Get(ctx, types.NamespacedName{Namespace: Namespace, Name: name}, object); err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}

// Route returns the address of a cluster's ingress, and the host to ask it for a Service by.
func (u *User) Route(ctx context.Context, cluster, name string) (address, host string, err error) {
	service, err := u.KnativeService(ctx, cluster, name)
	if err != nil {
		return "", "", err
	}
	public, err := url.Parse(service.Status.URL)
	if err != nil {
		return "", "", err
	}
	inside, err := u.Cluster(cluster)
	if err != nil {
		return "", "", err
	}
	// A vCluster's Service has the address of its copy on the hub.
	var ingress corev1.Service
	err = inside.Get(ctx, types.NamespacedName{Namespace: "traefik", Name: "traefik"}, &ingress)
	return "http://" + ingress.Spec.ClusterIP, public.Host, err
}

// Call calls a Knative Service through its cluster's ingress, and returns the answer.
// It calls from the node, so the cluster may be isolated and need not be published.
func (u *User) Call(ctx context.Context, cluster, name string) (string, error) {
	return u.Fetch(ctx, cluster, name, "", "/")
}

// Fetch is Call for a path, and for a traffic tag unless that is empty.
func (u *User) Fetch(ctx context.Context, cluster, name, tag, path string) (string, error) {
	address, host, err := u.Route(ctx, cluster, name)
	if err != nil {
		return "", err
	}
	if tag != "" {
		host = tag + "-" + host
	}
	ctx, cancel := context.WithTimeout(ctx, coldStart)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+path, nil)
	if err != nil {
		return "", err
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s on %s answers %s: %s", host, cluster, response.Status, body)
	}
	return strings.TrimSpace(string(body)), err
}
