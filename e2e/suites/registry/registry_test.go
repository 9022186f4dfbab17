// Package registry runs the main job in a lab whose registry asks for a password.
package registry

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{PrivateRegistry: true, WithoutAddon: true}, m.Run))
}

const storefront = "/storefront:1.0"

func TestMainJobWithAPassword(t *testing.T) {
	f := suite.New(t, demo.Limit)
	t.Cleanup(func() {
		if t.Failed() {
			ctx := context.WithoutCancel(t.Context())
			t.Log(f.User.Run(ctx, "kubectl", "get", "pods,applications,flotilla,pkg,releases", "--all-namespaces", "--output=wide"))
			t.Log(f.User.Run(ctx, "kubectl", "get", "events", "--all-namespaces", "--field-selector=type=Warning"))
		}
	})
	var printed strings.Builder
	err := demo.Run(t.Context(), f.User, &printed)
	t.Log(printed.String())
	f.Must(err)
	f.Must(suite.Contains(printed.String(), "\nhello\n", "\nhello from shop-prod in us\n"))

	expectOnlyPrivateImages(f)
	digest := regexp.MustCompile(`^` + regexp.QuoteMeta(lab.PrivateRegistryHost) + `/storefront@sha256:[0-9a-f]{64}$`)
	for _, cluster := range []string{demo.Staging, demo.Prod} {
		if image := resolvedImage(f, cluster); !digest.MatchString(image) {
			t.Errorf("Knative on %s resolved the storefront's tag to %q, want a digest", cluster, image)
		}
	}

	// The node has cached the image by now, and that must not let the pod run.
	expectNoPull(f, "no-password", lab.PrivateRegistryHost+storefront, "401 Unauthorized")
	expectNoPull(f, "open-name", lab.RegistryHost+"/storefront:crashes", "403 Forbidden")
	f.Do("vela", "delete", demo.Application, "--yes")
}

func expectOnlyPrivateImages(f suite.Test) {
	var pods corev1.PodList
	f.Must(f.User.Hub.List(f.Context(), &pods))
	for _, pod := range pods.Items {
		for _, c := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
			if pod.Namespace != fleet.SecretNamespace && !strings.HasPrefix(c.Image, lab.PrivateRegistryHost+"/") {
				f.Errorf("pod %s/%s has the image %s", pod.Namespace, pod.Name, c.Image)
			}
		}
	}
}

func resolvedImage(f suite.Test, cluster string) string {
	service, err := f.User.KnativeService(f.Context(), cluster, demo.Service)
	f.Must(err)
	image, err := f.User.RevisionImage(f.Context(), cluster, service.Status.LatestReadyRevisionName)
	f.Must(err)
	return image
}

// expectNoPull runs a pod on the hub that has no pull Secret.
func expectNoPull(f suite.Test, pod, image, why string) {
	f.Do("kubectl", "run", pod, "--image="+image)
	f.Eventually(func() error {
		events := f.Do("kubectl", "events", "--for=pod/"+pod)
		if strings.Contains(events, "Pulled") {
			f.Fatalf("%s was pulled with no password:\n%s", image, events)
		}
		return suite.Contains(events, fmt.Sprintf("Failed to pull image %q", image), why)
	})
}
