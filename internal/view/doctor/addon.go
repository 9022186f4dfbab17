package doctor

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/definitions"
	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	upgradeCommand = "vela addon upgrade ADDON"
	fixReinstall   = "run " + upgradeCommand + ", with the name or folder that you enabled; it keeps the parameters and puts back what is missing"
)

var addonRef = ref{velaAPI, v1beta1.ApplicationKind, velaNamespace, "addon-flotilla"}

// An addon is KubeVela's record of the installation. It lists the objects of the installed version and
// parameters, which the CLI cannot know by itself.
type addon struct {
	version string
	phase   common.ApplicationPhase
	objects []ref
}

func (a addon) hasVClusters() bool { return slices.Contains(a.objects, xrdRef) }

func (h hub) readAddon(ctx context.Context) fact[addon] {
	app := get[v1beta1.Application](ctx, h, addonRef)
	a := addon{version: app.value.Labels[oam.LabelAddonVersion], phase: app.value.Status.Phase}
	var err error
	if a.objects, err = objectsOf(app.value.Spec); err != nil {
		return fact[addon]{err: err}
	}
	return fact[addon]{a, app.err}
}

// objectsOf returns the objects that the addon's Application lists. They are in its
// override policies, or in its components if the installed version is 0.3.0.
func objectsOf(spec v1beta1.ApplicationSpec) ([]ref, error) {
	type component struct {
		Properties struct {
			Objects []metav1.PartialObjectMetadata
		}
	}
	var listed struct {
		Components []component
		Policies   []struct {
			Properties struct{ Components []component }
		}
	}
	text, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &listed); err != nil {
		return nil, err
	}
	components := listed.Components
	for _, policy := range listed.Policies {
		components = append(components, policy.Properties.Components...)
	}
	var objects []ref
	for _, c := range components {
		for _, o := range c.Properties.Objects {
			objects = append(objects, ref{o.APIVersion, o.Kind, o.Namespace, o.Name})
		}
	}
	return objects, nil
}

func checkAddon(f fact[addon], release string) []Finding {
	switch {
	case f.notFound():
		return []Finding{newFinding(Fault, "Flotilla is not enabled on this hub").withFix("run vela addon enable, as docs/how-to/install.md shows")}
	case f.err != nil:
		return []Finding{readFailure(f.err, "get the "+addonRef.String())}
	}
	findings := []Finding{checkRelease(f.value.version, release)}
	if f.value.phase != common.ApplicationRunning {
		findings = append(findings, newFinding(Warning, "its Application is %s, not running", f.value.phase).
			withFix("see what it waits for: vela status %s -n %s", addonRef.name, addonRef.namespace))
	}
	return findings
}

// An installedObject is an object that the addon has installed.
type installedObject struct {
	ref
	fact[object]
}

// installedGroups are the API groups whose objects are only checked for existence. Other objects have
// their own checks.
var installedGroups = []string{"apiextensions.k8s.io", "admissionregistration.k8s.io", "rbac.authorization.k8s.io"}

func (h hub) readInstalled(ctx context.Context, a addon) []installedObject {
	refs := slices.DeleteFunc(slices.Clone(a.objects), func(r ref) bool { return !slices.Contains(installedGroups, r.gvk().Group) })
	installed := make([]installedObject, len(refs))
	var all sync.WaitGroup
	for i, r := range refs {
		all.Go(func() { installed[i] = installedObject{r, get[object](ctx, h, r)} })
	}
	all.Wait()
	return installed
}

func (f Facts) checkInstalled(what, group string) Finding {
	if f.addon.err != nil {
		return readFailure(f.addon.err, "get the "+addonRef.String()+", which lists them")
	}
	var (
		count   int
		missing []string
		other   *Finding
	)
	for _, p := range f.installed {
		if p.gvk().Group != group {
			continue
		}
		count++
		switch {
		case p.notFound():
			missing = append(missing, p.String())
		case p.err != nil:
			other = new(readFailure(p.err, "get the "+p.String()))
		case p.value.DeletionTimestamp != nil:
			return newFinding(Fault, "the %s is being deleted", p).withFix("once it has gone, %s", fixReinstall)
		case p.kind == "CustomResourceDefinition" && firstUnmet(p.value.Status.Conditions, "NamesAccepted", "Established") != "":
			return newFinding(Fault, "the %s is %s", p, firstUnmet(p.value.Status.Conditions, "NamesAccepted", "Established")).
				withFix("remove the CRD that has taken its names; see kubectl describe crd %s", p.name)
		}
	}
	switch {
	case len(missing) > 0:
		return newFinding(Fault, "missing: %s", input.AbbreviateList(missing)).withFix(fixReinstall)
	case other != nil:
		return *other
	case count == 0:
		return newFinding(Fault, "the addon's Application lists no %s", what).withFix(fixReinstall)
	}
	return newFinding(OK, "%d %s", count, what)
}

// readDefinitions returns the names of the definitions in KubeVela's namespace, which every namespace can use.
func (h hub) readDefinitions(ctx context.Context) (names fact[[]string]) {
	for _, kind := range []string{v1beta1.ComponentDefinitionKind, v1beta1.TraitDefinitionKind, v1beta1.PolicyDefinitionKind, v1beta1.WorkflowStepDefinitionKind} {
		all := list[metav1.PartialObjectMetadata](ctx, h, ref{velaAPI, kind, velaNamespace, ""}, "")
		if all.err != nil {
			return fact[[]string]{err: all.err}
		}
		for _, definition := range all.value {
			names.value = append(names.value, definition.Name)
		}
	}
	return names
}

func checkDefinitions(installed fact[[]string]) Finding {
	if installed.err != nil {
		return readFailure(installed.err, "list the definitions in "+velaNamespace)
	}
	files, _ := fs.Glob(definitions.Files, "*.cue") // The pattern is well formed.
	var missing []string
	for _, file := range files {
		if name := strings.TrimSuffix(file, ".cue"); !slices.Contains(installed.value, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return newFinding(Fault, "missing from %s: %s", velaNamespace, input.AbbreviateList(missing)).withFix(fixReinstall)
	}
	return newFinding(OK, "%d definitions", len(files))
}
