package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/child"
	"github.com/flotilla-oam/flotilla/internal/gateway"
)

// markDropped has KubeVela remove keys from ConfigMaps and Secrets when it next
// applies them. It takes kubectl's annotation for its own missing record, and
// removes what is in that record and not in the new object. So the keys go with
// the rest of the change, and keys that others have added stay.
func markDropped(ctx context.Context, hub *rest.Config, cluster string, dropped map[child.Store]child.Keys) error {
	member, err := metadata.NewForConfig(gateway.Config(hub, cluster))
	if err != nil {
		return err
	}
	for store, keys := range dropped {
		objects := member.Resource(corev1.SchemeGroupVersion.WithResource(strings.ToLower(store.Kind) + "s")).Namespace(store.Namespace)
		if err := markOne(ctx, objects, store.Name, keys); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot mark the keys that %s %s/%s loses: %w", store.Kind, store.Namespace, store.Name, err)
		}
	}
	return nil
}

func markOne(ctx context.Context, objects metadata.ResourceInterface, name string, keys child.Keys) error {
	live, err := objects.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// The revision that marked these may never have been applied.
	var earlier child.Keys
	if json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &earlier) == nil {
		keys.Add(earlier)
	}
	record, err := json.Marshal(keys)
	if err != nil {
		return err
	}
	marked := live.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, corev1.LastAppliedConfigAnnotation, string(record))
	patch, err := client.MergeFrom(live).Data(marked)
	if err == nil {
		_, err = objects.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}
