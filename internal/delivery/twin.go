package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/health"
	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// A Knative revision reads its settings by name, so a changed ConfigMap would reach the stable revision too. Before
// such a change, the stable revision is replaced by a twin that reads immutable copies.

// twinManager is the field manager of a twin's template, until FieldManager takes its fields over.
const twinManager = "flotilla-twin"

// A settingCopy is a copy with the object to create for it.
type settingCopy struct {
	traffic.Copy
	object *unstructured.Unstructured
}

// isPendingSetting reports whether a turn with traffic steps is about to apply a ConfigMap or Secret.
func (p *syncPass) isPendingSetting(o *object) bool {
	return o.isSetting() && !o.applied.Load() && p.pins(o.component)
}

// copiesFor returns a copy of each setting that a Service's stable revision reads, and that is about to change.
func (p *syncPass) copiesFor(ctx context.Context, service *object, live, stable *unstructured.Unstructured) (copies []settingCopy, err error) {
	for _, use := range traffic.SettingsUsed(stable) {
		ref := v1alpha1.ObjectReference{APIVersion: "v1", Kind: use.Kind, Namespace: service.entry.Namespace, Name: use.Name, OnHub: service.entry.OnHub}
		setting := p.settings[ref]
		if setting == nil || !p.isPendingSetting(setting) || !setting.restartsOnChange() || setting.planned.Sealed != nil {
			continue
		}
		target, err := p.clientFor(ctx, setting.component.InventoryComponent, v1alpha1.InventoryObject{ObjectReference: ref}, setting.planned)
		if err != nil {
			return nil, err
		}
		// A twin has no name, so this check would find nothing afterwards.
		if err := p.checkNamedRevisions(ctx, setting, target); err != nil {
			return nil, fmt.Errorf("%s: %w", ref, err)
		}
		old, err := target.get(ctx)
		if err != nil {
			return nil, err
		}
		// A setting that does not exist yet gets an empty copy, which is the same to an optional reference.
		if old = cmp.Or(old, &unstructured.Unstructured{}); use.Differs(old.Object, setting.planned.Manifest) {
			copies = append(copies, copySetting(live, use, old, p.key))
		}
	}
	return copies, nil
}

// copySetting returns the copy of a setting for a Service. Its name depends on the values, so that an interrupted
// sync finds it again. The Service owns it, so that it is deleted with the Service.
func copySetting(service *unstructured.Unstructured, use plan.SettingUse, setting *unstructured.Unstructured, key []byte) settingCopy {
	use.Keys = nil
	sum := sha256.Sum256([]byte(string(service.GetUID()) + use.Digest(setting.Object, key)))
	name := fmt.Sprintf("%s-kept-%x", service.GetName(), sum[:5])
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": use.Kind, "immutable": true}}
	for _, field := range []string{"data", "binaryData"} {
		if values, has := setting.Object[field]; has {
			object.Object[field] = values
		}
	}
	object.SetName(name)
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: service.GetAPIVersion(), Kind: service.GetKind(), Name: service.GetName(), UID: service.GetUID()}})
	return settingCopy{traffic.Copy{Kind: use.Kind, Name: name, Of: use.Name}, object}
}

func (o objectClient) clientForCopy(ctx context.Context, c traffic.Copy) (objectClient, error) {
	ref := v1alpha1.ObjectReference{APIVersion: "v1", Kind: c.Kind, Namespace: o.entry.Namespace, Name: c.Name, OnHub: o.entry.OnHub}
	return o.clientFor(ctx, o.component, v1alpha1.InventoryObject{ObjectReference: ref}, nil)
}

// startTwin creates the copies, and gives the Service the template of the stable revision's twin.
func (o objectClient) startTwin(ctx context.Context, live, stable *unstructured.Unstructured, copies []settingCopy) (*unstructured.Unstructured, error) {
	var names []traffic.Copy
	for _, c := range copies {
		names = append(names, c.Copy)
		target, err := o.clientForCopy(ctx, c.Copy)
		if err == nil {
			_, err = target.api.Create(ctx, c.object, metav1.CreateOptions{FieldManager: trafficManager})
		}
		if err == nil || apierrors.IsAlreadyExists(err) {
			continue
		}
		// The old values are in no inventory, so nothing else would mask them.
		masked := errors.New(masking.MaskerOf(c.object.Object).Mask(fmt.Sprintf("cannot copy %s %s for its stable revision: %v", c.Kind, c.Of, err)))
		if isRefusal(err) {
			return nil, refusalError{masked}
		}
		return nil, masked
	}
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": live.GetUID()},
		{"op": "replace", "path": "/spec/template", "value": traffic.Twin(stable, names)},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot encode a patch: %w", err)
	}
	return o.api.Patch(ctx, o.entry.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: twinManager})
}

// awaitTwin returns why a Service's turn cannot go on yet.
func (o objectClient) awaitTwin(ctx context.Context, live *unstructured.Unstructured) error {
	if result := health.Check(ctx, o.client.Typed, live); result.State == health.Failed {
		return refuse("the revision that would keep its old settings during the traffic steps cannot start: %s", result.Message)
	}
	return waitFor("starting a revision that keeps its old settings during the traffic steps")
}

// leaveTwin gives a Service its own template again, if the turn did not: it may have ended before it changed anything.
func (p *syncPass) leaveTwin(ctx context.Context, o *object, target objectClient) (live *unstructured.Unstructured, err error) {
	if !traffic.HasTwinTemplate(o.live) || p.readsPendingSetting(o) || p.order.ReadOnly || !p.mayRoute(o, o.live) {
		return o.live, nil
	}
	pin, pinned := traffic.PinOf(o.live)
	if pinned && !o.component.hasTurn && o.turnOf == nil && !p.order.Traffic[p.leaderOf(o, pin, false).ID()].Release {
		return o.live, nil
	}
	target.settings = o.settingsDigests()
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		live, err = target.apply(ctx, false)
		return err
	})
	return live, err
}

// takeTwinOver makes Flotilla the manager of a twin's template, so that the next apply leaves nothing of it.
func (o objectClient) takeTwinOver(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if !traffic.HasTwinTemplate(live) || o.replaces() || o.dryRun != nil {
		return live, nil
	}
	return o.takeFieldsFrom(ctx, live, sets.New(twinManager))
}

// deleteCopies deletes those of the copies that the Service owns. Anyone who may edit the Service can change the list.
func (o objectClient) deleteCopies(ctx context.Context, service *unstructured.Unstructured, copies []traffic.Copy) error {
	for _, c := range copies {
		if !plan.IsSetting(map[string]any{"apiVersion": "v1", "kind": c.Kind}) {
			continue
		}
		target, err := o.clientForCopy(ctx, c)
		if err != nil {
			return err
		}
		live, err := target.get(ctx)
		if live != nil && len(live.GetOwnerReferences()) == 1 && live.GetOwnerReferences()[0].UID == service.GetUID() {
			err = target.delete(ctx, live, metav1.DeletePropagationBackground)
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot delete %s %s, the copy of %s: %w", c.Kind, c.Name, c.Of, err)
		}
	}
	return nil
}
