package delivery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A setting is one of the Application's ConfigMaps or Secrets. A workload's pod template has a digest of the values
// that it reads from each setting, so its pods restart when they change. The digests come from the inventory, so they
// describe what the cluster really has, whichever step or revision applied it. They change only during a turn.

// notYetApplied is the digest that a new workload gets for a setting that is applied after it.
const notYetApplied = "none"

// A settingRef is a reference from a workload or a Job to one of the inventory's settings.
type settingRef struct {
	plan.SettingUse
	setting *object
	// digest is empty if a change to the setting restarts nothing.
	digest string
	// awaited is true if the setting can be applied before the workload, so that the workload waits for it.
	awaited bool
}

// findSettingRefs records which settings each object reads, and in which component's turn it restarts for them.
func (p *syncPass) findSettingRefs() {
	settings := map[v1alpha1.ObjectReference]*object{}
	for o := range p.plannedObjects {
		if o.isSetting() {
			settings[o.entry.ObjectReference] = o
		}
	}
	if p.settings = settings; len(settings) == 0 {
		return
	}
	for o := range p.plannedObjects {
		for _, use := range plan.SettingsUsed(o.planned.Manifest) {
			ref := v1alpha1.ObjectReference{APIVersion: "v1", Kind: use.Kind, Namespace: o.entry.Namespace, Name: use.Name, OnHub: o.entry.OnHub}
			setting := settings[ref]
			if setting == nil {
				continue
			}
			r := settingRef{SettingUse: use, setting: setting, awaited: p.canPrecede(setting, o)}
			if o.restartsOnChange() && setting.restartsOnChange() && setting.planned.Sealed == nil {
				r.digest = use.Digest(setting.planned.Manifest, p.key)
			}
			if o.settingRefs = append(o.settingRefs, r); r.digest != "" && p.restartsInTurnOf(setting.component, o.component) {
				o.turnOf = setting.component
			}
		}
	}
}

func (p *syncPass) plannedObjects(yield func(*object) bool) {
	for _, c := range p.components {
		for _, o := range c.objects {
			if o.planned != nil && !yield(o) {
				return
			}
		}
	}
}

// restartsOnChange reports whether changes to this setting, or for this workload, cause
// restarts. It is false for an object that a revision cannot change.
func (o *object) restartsOnChange() bool {
	rules, hooks := o.planned.Rules, o.entry.Hooks
	upgraded := len(hooks) == 0 || slices.Contains(hooks, v1alpha1.HookPreUpgrade) || slices.Contains(hooks, v1alpha1.HookPostUpgrade)
	return upgraded && !rules.ReadOnly && !slices.Contains(rules.appliedOnce(false), wholeObject) && plan.RestartsOnChange(o.planned.Manifest)
}

// restartsInTurnOf reports whether the workloads of readers, a component of another step,
// restart in the turn of the component that has their settings. They do not if a later
// step is about to change them, so that they restart only once.
func (p *syncPass) restartsInTurnOf(settings, readers *component) bool {
	return settings.hasTurn && !readers.hasTurn && !slices.Contains(p.order.ChangedLater, readers.ID()) &&
		rollout.ChangedAt(settings.InventoryComponent).After(rollout.ChangedAt(readers.InventoryComponent))
}

// canPrecede reports whether a setting can be applied before its reader. It cannot if
// it waits for that reader to be healthy.
func (p *syncPass) canPrecede(setting, reader *object) bool {
	if setting.component == reader.component {
		// Hooks have an order of their own.
		return len(setting.entry.Hooks)+len(reader.entry.Hooks) == 0 && setting.stage() <= reader.stage()
	}
	needed := []*component{setting.component}
	for i := 0; i < len(needed); i++ {
		for _, other := range p.components {
			if needed[i].dependsOn(other) && !slices.Contains(needed, other) {
				needed = append(needed, other)
			}
		}
	}
	return !slices.Contains(needed, reader.component)
}

// awaitedSetting returns a setting that must be applied before the object's pods start, or an empty string.
func (o *object) awaitedSetting() string {
	for _, r := range o.settingRefs {
		if r.awaited && r.setting.component.hasTurn && !r.setting.applied.Load() {
			return r.Kind + " " + o.entry.Namespace + "/" + r.Name
		}
	}
	return ""
}

// settingsDigests returns the digests of the settings that the object's pods would start
// with now. A digest is empty if its setting has not been applied yet.
func (o *object) settingsDigests() plan.SettingsDigests {
	digests := plan.SettingsDigests{}
	for _, r := range o.settingRefs {
		if r.digest != "" && r.setting.applied.Load() {
			digests[r.String()] = r.digest
		} else if r.digest != "" {
			digests[r.String()] = ""
		}
	}
	return digests
}

// isOutdated reports whether running pods have different values of a setting from those with the given digest. Pods
// have no digest just after Flotilla takes them over. They count as up to date until Flotilla changes the setting.
func isOutdated(entry v1alpha1.InventoryObject, running plan.SettingsDigests, setting, digest string) bool {
	return digest != "" && running[setting] != digest && (running[setting] != "" || slices.Contains(entry.ChangedSettings, setting))
}

// outdatedSettings returns the settings for which an applied workload must restart in the current turn.
func (o *object) outdatedSettings() []settingRef {
	if o.live == nil || len(o.settingRefs) == 0 || !o.component.hasTurn && o.turnOf == nil {
		return nil
	}
	running := plan.SettingsDigestsOf(o.live.Object)
	return slices.DeleteFunc(slices.Clone(o.settingRefs), func(r settingRef) bool {
		return !isOutdated(o.entry, running, r.String(), r.digest) || !r.setting.component.hasTurn && !r.setting.applied.Load()
	})
}

// restartIfOutdated restarts an applied workload whose settings have changed, or
// returns what the restart must wait for.
func (p *syncPass) restartIfOutdated(ctx context.Context, o *object, target objectClient, waitingFor string) (waitsFor string, err error) {
	if o.outdated = o.outdatedSettings(); len(o.outdated) == 0 {
		return "", nil
	}
	if waitsFor = cmp.Or(waitingFor, o.awaitedSetting()); waitsFor != "" {
		return waitsFor, nil
	}
	target.settings = o.settingsDigests() // Another component may have applied a setting since the workload was read.
	left := slices.DeleteFunc(slices.Clone(o.outdated), func(r settingRef) bool { return target.settings[r.String()] != "" })
	if len(left) < len(o.outdated) {
		o.live, err = target.apply(ctx, false)
		o.outdated = left
	}
	return "", err
}

// annotateNew adds the digests of its settings to a workload that is being created.
func (o objectClient) annotateNew(manifest *unstructured.Unstructured) {
	digests := plan.SettingsDigests{}
	for setting, digest := range o.settings {
		digests[setting] = cmp.Or(digest, notYetApplied)
	}
	digests.Annotate(manifest.Object)
}

// annotateExisting updates the settings digests in a manifest, which starts with those of the live
// workload. If no setting has changed, it updates them only when the pods restart anyway.
func (o objectClient) annotateExisting(ctx context.Context, manifest, live *unstructured.Unstructured) error {
	running, wanted, restarts := plan.SettingsDigestsOf(live.Object), plan.SettingsDigests{}, false
	for setting, digest := range o.settings {
		if restarts = restarts || isOutdated(o.entry, running, setting, digest); digest+running[setting] != "" {
			wanted[setting] = cmp.Or(digest, running[setting])
		}
	}
	if maps.Equal(wanted, running) || o.dryRun != nil {
		return nil
	}
	if !restarts {
		o.dryRun = []string{metav1.DryRunAll}
		after, err := o.write(ctx, manifest, live)
		if err != nil || reflect.DeepEqual(plan.PodTemplate(after.Object), plan.PodTemplate(live.Object)) {
			return err
		}
	}
	wanted.Annotate(manifest.Object)
	return nil
}

// recordReaders delays a change to a setting until the inventory records it for every workload that reads the setting
// and has no digest of it. After the change, nothing else would show that those workloads must restart.
func (p *syncPass) recordReaders(ctx context.Context, setting *object, target objectClient) error {
	var changes []rollout.SettingChange
	before := sync.OnceValues(func() (*unstructured.Unstructured, error) { return target.get(ctx) })
	ref := setting.entry.ObjectReference
	name := plan.SettingUse{Kind: ref.Kind, Name: ref.Name}.String()
	for _, c := range p.components {
		for i, entry := range c.Objects {
			if entry.Namespace != ref.Namespace || entry.OnHub != ref.OnHub || slices.Contains(entry.ChangedSettings, name) || !c.mayHaveReader(i, setting) {
				continue
			}
			old, err := before()
			if err != nil {
				return err
			}
			changed, err := p.readsChange(ctx, c, entry, name, old, setting.planned.Manifest)
			if err != nil {
				return err
			} else if changed {
				changes = append(changes, rollout.SettingChange{Workload: entry.ObjectReference, Setting: name})
			}
		}
	}
	if len(changes) == 0 {
		return nil
	}
	p.updateReport(func(r *Report) {
		r.Receipts.SettingChanges, r.Unfinished = append(r.Receipts.SettingChanges, changes...), true
	})
	return waitFor("recording which workloads must restart")
}

// mayHaveReader reports whether the component's object at index i may be a running workload that reads a setting.
func (c *component) mayHaveReader(i int, setting *object) bool {
	entry := c.Objects[i]
	if c.decodeErr != nil || !rollout.IsRestartable(entry.ObjectReference) {
		return false
	}
	o := c.objects[i]
	return o.planned == nil || (entry.Applied || entry.WasApplied || c.PreviousRevision != "" || o.planned.Rules.TakeOver) &&
		slices.ContainsFunc(o.settingRefs, func(r settingRef) bool { return r.setting == setting && r.digest != "" })
}

// readsChange reports whether a live workload has no digest of a setting, and reads
// values of it that are about to change. The old setting may be nil.
func (p *syncPass) readsChange(ctx context.Context, c *component, entry v1alpha1.InventoryObject, name string, old *unstructured.Unstructured, next map[string]any) (bool, error) {
	workload, err := p.clientFor(ctx, c.InventoryComponent, entry, nil)
	if errors.Is(err, ErrNoSuchKind) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	live, err := workload.get(ctx)
	if live == nil || err != nil || plan.SettingsDigestsOf(live.Object)[name] != "" {
		return false, err
	}
	old = cmp.Or(old, &unstructured.Unstructured{})
	return slices.ContainsFunc(plan.SettingsUsed(live.Object), func(use plan.SettingUse) bool { return use.String() == name && use.Differs(old.Object, next) }), nil
}

// awaitRestarts keeps the turn that changes a setting open until the workloads that read it have restarted and
// are healthy. It also marks the components whose workloads still need a turn to restart.
func (p *syncPass) awaitRestarts() {
	for o := range p.plannedObjects {
		if p.awaitsTurnToRestart(o) {
			o.component.health.AwaitsRestart = true
		}
		for _, r := range o.outdated {
			if c := r.setting.component; c.hasTurn && c.health.State == rollout.Healthy {
				c.health.State, c.health.Message = rollout.Progressing, o.entry.String()+": it has not restarted yet"
			}
		}
		if o.turnOf == nil || !o.entry.Applied || o.state == rollout.Healthy {
			continue
		}
		o.turnOf.includeHealth(o)
		// The workload's own step has no turn now, and would mistake the restart for a failure.
		if c := o.component; p.order.InFlight && c.health.State < rollout.Broken && !slices.ContainsFunc(c.objects, (*object).isUnhealthyWithoutRestart) {
			c.health.State, c.health.Message = rollout.Healthy, ""
		}
	}
}

func (p *syncPass) awaitsTurnToRestart(o *object) bool {
	if o.live == nil || o.component.hasTurn || o.turnOf != nil || ownerOf(o.live) != p.Application || slices.Contains(p.order.LeaveAlone, o.entry.ObjectReference) {
		return false
	}
	return slices.ContainsFunc(o.settingRefs, func(r settingRef) bool {
		return r.setting.applied.Load() && isOutdated(o.entry, plan.SettingsDigestsOf(o.live.Object), r.String(), r.digest)
	})
}

func (o *object) isUnhealthyWithoutRestart() bool {
	return o.state != rollout.Healthy && o.turnOf == nil
}
