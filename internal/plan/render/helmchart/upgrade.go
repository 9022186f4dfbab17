package helmchart

import (
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A chart is always rendered as an install, but it may have hooks that it renders only for an upgrade. So a template
// that may have such a hook is also rendered as an upgrade, under its name with this suffix.
const upgradeSuffix = "@upgrade"

var (
	readsOperation = regexp.MustCompile(`\.Is(Install|Upgrade)\b`)
	mentionsHook   = regexp.MustCompile(`(?i)hook`)
)

// withUpgradeTemplates adds the upgrade copies of templates. Their lines keep their numbers.
func withUpgradeTemplates(templates []*chart.File) []*chart.File {
	const (
		begin = `{{ $_ := set $.Release "IsInstall" false }}{{ $_ := set $.Release "IsUpgrade" true }}`
		end   = `{{ $_ := set $.Release "IsInstall" true }}{{ $_ := set $.Release "IsUpgrade" false }}`
	)
	for _, file := range templates {
		if name := path.Base(file.Name); name != "NOTES.txt" && !strings.HasPrefix(name, "_") && readsOperation.Match(file.Data) && mentionsHook.Match(file.Data) {
			templates = append(templates, &chart.File{Name: file.Name + upgradeSuffix, Data: []byte(begin + string(file.Data) + end)})
		}
	}
	return templates
}

// objectsWithUpgradeHooks is like objectsOf, for files that may include upgrade copies. Where a template was rendered
// twice, the original supplies the install hooks, and the copy supplies the upgrade hooks.
func objectsWithUpgradeHooks(files map[string]string, skipHooks bool) ([]map[string]any, error) {
	asInstall, asUpgrade := map[string]string{}, map[string]string{}
	for name, text := range files {
		if first, isSecond := strings.CutSuffix(name, upgradeSuffix); isSecond && text != files[first] {
			asInstall[first], asUpgrade[first] = files[first], text
		}
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, upgradeSuffix) })
	objects, err := objectsOf(files, skipHooks)
	if err != nil || len(asUpgrade) == 0 {
		return objects, err
	}
	twice, _ := objectsOf(asInstall, skipHooks) // These files have just been read without an error.
	upgrades, err := objectsOf(asUpgrade, skipHooks)
	for _, object := range objects {
		if isHook(object) && slices.ContainsFunc(twice, func(other map[string]any) bool { return referenceTo(other) == referenceTo(object) }) {
			setEvents(object, eventsOf(object, "install"))
		}
	}
	for _, hook := range upgrades {
		if events := eventsOf(hook, "upgrade"); len(events) > 0 {
			objects = withUpgradeHook(objects, hook, events)
		}
	}
	return slices.DeleteFunc(objects, func(object map[string]any) bool {
		events, has := annotationsOf(object)[release.HookAnnotation]
		return has && events == ""
	}), err
}

func withUpgradeHook(objects []map[string]any, hook map[string]any, events []string) []map[string]any {
	i := slices.IndexFunc(objects, func(other map[string]any) bool { return referenceTo(other) == referenceTo(hook) })
	if i < 0 {
		setEvents(hook, events)
		return append(objects, hook)
	}
	installEvents := eventsOf(objects[i], "install")
	switch _, wasHook := annotationsOf(objects[i])[release.HookAnnotation]; {
	case !wasHook:
		return objects
	case len(installEvents) == 0:
		objects[i] = hook
	case (hook["kind"] == "Job" || hook["kind"] == "Pod") && !reflect.DeepEqual(hook["spec"], objects[i]["spec"]):
		// The two hooks differ, so they need different names.
		named := unstructured.Unstructured{Object: hook}
		named.SetName(named.GetName() + "-upgrade")
		return withUpgradeHook(objects, hook, events)
	}
	setEvents(objects[i], append(installEvents, events...))
	return objects
}

// eventsOf returns the events of a hook that belong to one operation: install or upgrade.
func eventsOf(object map[string]any, operation string) []string {
	return slices.DeleteFunc([]string{"pre-" + operation, "post-" + operation}, func(event string) bool {
		return !strings.Contains(strings.ToLower(annotationsOf(object)[release.HookAnnotation]), event)
	})
}

func setEvents(object map[string]any, events []string) {
	_ = unstructured.SetNestedField(object, strings.Join(events, ","), "metadata", "annotations", release.HookAnnotation) // A hook has annotations.
}

func annotationsOf(object map[string]any) map[string]string {
	return (&unstructured.Unstructured{Object: object}).GetAnnotations()
}
