// Package dryrun compares Flotilla's offline checks with a real API server, over random patches of valid objects.
package dryrun

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate"
)

const requestsAtOnce = 4

// A Trial is one patched object, with the results of the offline checks and of the API server.
type Trial struct {
	Object *unstructured.Unstructured
	// Patch says what was done to the valid object.
	Patch []string
	// Problems are what the offline checks found. Refusal is the API server's error, or nil.
	Problems []input.FieldError
	Refusal  error
}

func (t Trial) String() string {
	return fmt.Sprintf("%s with %s\n\toffline: %v\n\tserver: %v", t.Object.GetKind(), strings.Join(t.Patch, ", "), t.Problems, t.Refusal)
}

// Run tries every sample unchanged, and then the given number of patched ones, each as delivery would apply it. The
// namespace must exist, and have the service account default.
func Run(ctx context.Context, config *rest.Config, namespace string, seed uint64, count int) ([]Trial, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	server, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	samples, err := readSamples()
	if err != nil {
		return nil, err
	}
	trials, p := make([]Trial, len(samples)+count), newPatcher(rand.New(rand.NewPCG(seed, 0)), samples) //nolint:gosec // The same seed must give the same patches.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i := range trials {
		t := &trials[i]
		if t.Object = samples[i%len(samples)].DeepCopy(); i >= len(samples) {
			t.Patch = p.patch(t.Object.Object)
		}
		t.Object.SetNamespace(namespace)
		t.Problems = validate.Check(t.Object, validate.Options{})
		group.Go(func() error {
			resource, _ := meta.UnsafeGuessKindToResource(t.Object.GroupVersionKind())
			_, t.Refusal = server.Resource(resource).Namespace(namespace).Apply(ctx, t.Object.GetName(), t.Object,
				metav1.ApplyOptions{FieldManager: "dryrun", DryRun: []string{metav1.DryRunAll}})
			if t.Refusal != nil && (t.Patch == nil || !isVerdict(t.Refusal)) {
				return fmt.Errorf("the API server did not validate the object, or refused an unpatched sample: %s", t)
			}
			return nil
		})
	}
	return trials, group.Wait()
}

// isVerdict reports whether an error is about the object. One that does not fit its schema gets an internal error.
func isVerdict(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || strings.Contains(err.Error(), "failed to create typed patch object") ||
		strings.Contains(err.Error(), "failed to convert new object")
}
