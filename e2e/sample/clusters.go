package sample

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Clusters in which something has happened.
const (
	DriftedCluster     = "prod-ap-2"
	UnreachableCluster = "edge-4"
	// ExpiringCluster has credentials that expire in 12 days.
	ExpiringCluster = "prod-us-07"
)

const memberName = "member1"

// A set's clusters are named after it and numbered, and are spread over its regions.
type set struct {
	name    string
	size    int
	regions []string
}

func (s set) cluster(i int) string {
	return fmt.Sprintf("%s-%0*d", s.name, len(fmt.Sprint(s.size)), i+1)
}
func (s set) region(i int) string { return s.regions[i%len(s.regions)] }

var sets = []set{
	{"dev", 2, []string{"eu-west"}},
	{"staging", 4, []string{"eu-west", "us-east"}},
	{"prod-eu", 16, []string{"eu-west", "eu-central", "eu-north"}},
	{"prod-us", 16, []string{"us-east", "us-west"}},
	{"prod-ap", 6, []string{"ap-south", "ap-northeast"}},
	{"edge", 6, []string{"eu-west", "us-east", "ap-south"}},
}

var knativeAddOn = v1alpha1.ReadinessCheck{Name: "knative-serving", Namespace: "knative-serving", Serving: v1alpha1.Serving{
	Conditions: []v1alpha1.ConditionCheck{{APIVersion: "serving.knative.dev/v1", Resource: "services"}},
}}

// joinClusters replaces the lab's member with the sample's clusters.
func (s *sample) joinClusters(ctx context.Context, member client.Client) error {
	var secret corev1.Secret
	if err := s.Hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: memberName}, &secret); err != nil {
		return err
	}
	server, err := url.Parse(string(secret.Data["endpoint"]))
	if err != nil {
		return err
	}
	if err := s.Hub.Delete(ctx, &secret); err != nil {
		return err
	}
	for _, set := range sets {
		for i := range set.size {
			name := set.cluster(i)
			if s.proxies[name], err = proxyfleet.OpenProxy(ctx, server.Host); err != nil {
				return err
			}
			if err := errors.Join(createNamespace(ctx, member, name), s.register(ctx, name, set.name, set.region(i))); err != nil {
				return fmt.Errorf("cannot register %s: %w", name, err)
			}
		}
	}
	return user.Await(ctx, limit, func() error {
		var registrations v1alpha1.ClusterRegistrationList
		err := s.Hub.List(ctx, &registrations)
		for _, r := range registrations.Items {
			if at := r.Status.AtProvider; at.Failed {
				return user.PermanentError{Cause: fmt.Errorf("%s cannot join: %s", r.Name, at.Message)}
			} else if len(at.PassedChecks) == 0 {
				return fmt.Errorf("%s is at the stage %q: %s", r.Name, at.Stage, at.Message)
			}
		}
		return err
	})
}

func (s *sample) register(ctx context.Context, name, set, region string) error {
	config, err := s.Kubeconfig(memberName)
	if err != nil {
		return err
	}
	authority, err := pki.LoadAuthority(s.Path("pki", "ca.crt"), s.Path("pki", "ca.key"))
	if err != nil {
		return err
	}
	days := 300
	if name == ExpiringCluster {
		days = 12
	}
	pair, err := authority.IssueUntil(time.Now().AddDate(0, 0, days), "hub", nil, nil)
	if err != nil {
		return err
	}
	config.Clusters[memberName].Server = s.proxies[name].URL()
	config.AuthInfos[config.Contexts[memberName].AuthInfo] = &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
	if err := s.StoreKubeconfig(ctx, name, config); err != nil {
		return err
	}
	r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: name}}
	r.Spec.ForProvider = v1alpha1.ClusterRegistrationParameters{
		KubeconfigSecretRef: v1alpha1.KubeconfigSecretRef{Namespace: user.Namespace, Name: name},
		ClusterSet:          set, Labels: map[string]string{"region": region}, Checks: []v1alpha1.ReadinessCheck{knativeAddOn},
	}
	return s.Hub.Create(ctx, r)
}

// createNamespace also creates the service account, without which pods are refused until its controller has caught up.
func createNamespace(ctx context.Context, c client.Client, name string) error {
	return errors.Join(
		client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})),
		client.IgnoreAlreadyExists(c.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})),
	)
}
