// Package node tests Flotilla on a real node, with Crossplane, vCluster and Knative.
package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/environment"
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

func (f fixture) shop() string {
	f.Helper()
	text, err := os.ReadFile(filepath.Join(f.User.Root, demo.File))
	f.Must(err)
	return string(text)
}

// gone returns an error while anything is left of a vCluster, other than its volume.
func (f fixture) gone(cluster string) error {
	hub := f.User.Hub
	errs := []error{
		f.Absent(hub, "", cluster, &environment.Environment{}),
		f.Absent(hub, "", cluster, &v1alpha1.ClusterRegistration{}),
		f.Absent(hub, clusterset.SecretNamespace, cluster, &corev1.Secret{}),
		f.Absent(hub, "", "vcluster-"+cluster, &corev1.Namespace{}),
	}
	if helm := f.Do("kubectl", "get", "releases.helm.crossplane.io,providerconfigs.helm.crossplane.io", "--output=name"); strings.Contains(helm, cluster) {
		errs = append(errs, fmt.Errorf("provider-helm still has:\n%s", helm))
	}
	return errors.Join(errs...)
}

// volumes returns an error unless there are so many, in the API and on disk.
func (f fixture) volumes(want int) error {
	var volumes corev1.PersistentVolumeList
	folders, _ := os.ReadDir(f.User.Path("volumes"))
	if err := f.User.Hub.List(f.Context(), &volumes); err != nil || len(volumes.Items) != want || len(folders) != want {
		return errors.Join(err, fmt.Errorf("%d volumes and %d folders, want %d", len(volumes.Items), len(folders), want))
	}
	return nil
}
