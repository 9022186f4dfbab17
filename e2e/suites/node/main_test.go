// Package node tests Flotilla on a real node, with Crossplane, vCluster and Knative.
package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{WithoutAddon: true}, m.Run))
}

type fixture struct{ suite.Test }

func newFixture(t *testing.T) fixture {
	f := fixture{suite.New(t, demo.Limit)}
	t.Cleanup(func() {
		if t.Failed() {
			ctx := context.WithoutCancel(t.Context())
			t.Log(f.User.Run(ctx, "kubectl", "get", "pods,applications,flotilla,releases", "--all-namespaces", "--output=wide"))
			t.Log(f.User.Run(ctx, "kubectl", "get", "clustersetrollouts", "--output=yaml"))
		}
	})
	return f
}

// step runs a subtest that the ones after it depend on.
func step(t *testing.T, name string, test func(fixture)) {
	t.Helper()
	if !t.Run(name, func(t *testing.T) { test(newFixture(t)) }) {
		t.FailNow()
	}
}

func (f fixture) expectAnswer(cluster, want string) {
	f.Helper()
	got, err := f.User.Call(f.Context(), cluster, demo.Service)
	f.Must(err)
	if got != want {
		f.Errorf("%s answers %q, want %q", cluster, got, want)
	}
}

// expectAnswerSoon allows for Traefik, which reports a route ready a moment before it uses it.
func (f fixture) expectAnswerSoon(cluster, service, want string) {
	f.Helper()
	f.Eventually(func() error {
		answer, err := f.User.Call(f.Context(), cluster, service)
		if err == nil && answer != want {
			return fmt.Errorf("%s on %s answers %q, want %q", service, cluster, answer, want)
		}
		return err
	})
}

func (f fixture) shop() string { return f.read(demo.File) }

// read returns a file of the repository.
func (f fixture) read(file string) string {
	f.Helper()
	text, err := os.ReadFile(filepath.Join(f.User.Root, file))
	f.Must(err)
	return string(text)
}

// gone returns an error while anything is left of a vCluster, other than its volume.
func (f fixture) gone(cluster string) error {
	hub := f.User.Hub
	errs := []error{
		f.Absent(hub, "", cluster, &v1alpha1.VClusterEnvironment{}),
		f.Absent(hub, "", cluster, &v1alpha1.ClusterRegistration{}),
		f.Absent(hub, fleet.SecretNamespace, cluster, &corev1.Secret{}),
		f.Absent(hub, "", "vcluster-"+cluster, &corev1.Namespace{}),
	}
	if helm := f.Do("kubectl", "get", "releases.helm.crossplane.io,providerconfigs.helm.crossplane.io", "--output=name"); strings.Contains(helm, cluster) {
		errs = append(errs, fmt.Errorf("provider-helm still has:\n%s", helm))
	}
	return errors.Join(errs...)
}

// volumes returns an error unless a vCluster has the given number of volumes, and every folder on disk belongs to a
// volume.
func (f fixture) volumes(cluster string, want int) error {
	folders, _ := os.ReadDir(f.User.Path("volumes"))
	var volumes corev1.PersistentVolumeList
	if err := f.User.Hub.List(f.Context(), &volumes); err != nil || len(folders) != len(volumes.Items) {
		return errors.Join(err, fmt.Errorf("%d volumes have %d folders", len(volumes.Items), len(folders)))
	}
	own := slices.DeleteFunc(volumes.Items, func(v corev1.PersistentVolume) bool { return v.Spec.ClaimRef.Namespace != "vcluster-"+cluster })
	if len(own) != want {
		return fmt.Errorf("%s has %d volumes, want %d", cluster, len(own), want)
	}
	return nil
}

// expectGone expects nothing to be left of vClusters whose deletion has ended.
func (f fixture) expectGone(clusters ...string) {
	f.Helper()
	for _, cluster := range clusters {
		f.Must(f.gone(cluster))
		f.Eventually(func() error { return f.volumes(cluster, 0) })
	}
}
