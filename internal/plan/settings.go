package plan

import (
	"cmp"
	"encoding/base64"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// In this package, a "setting" is a ConfigMap or a Secret.
const (
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"
)

// IsSetting reports whether an object is a ConfigMap or a Secret.
func IsSetting(object map[string]any) bool {
	return object["apiVersion"] == "v1" && (object["kind"] == kindConfigMap || object["kind"] == kindSecret)
}

// RestartsOnChange reports whether an object is a workload that restarts when
// its settings change, or a setting whose change restarts those that read it.
func RestartsOnChange(object map[string]any) bool {
	return TracksSettings(object) && RevisionName(object) == ""
}

// TracksSettings is like RestartsOnChange, but is also true for a workload that
// cannot restart because it has a RevisionName.
func TracksSettings(object map[string]any) bool {
	optsOut := func(object map[string]any) bool {
		return mapAt(object, "metadata", "annotations")[v1alpha1.AnnotationRestartOnChange] == "false"
	}
	template := PodTemplate(object)
	return (template != nil || IsSetting(object)) && !optsOut(object) && !optsOut(template)
}

// RevisionName returns the name that a Knative Service sets for its revision, or "". Knative refuses any change to
// the pod template while that name stays the same, so such a Service cannot be restarted.
func RevisionName(object map[string]any) string {
	name, _ := mapAt(PodTemplate(object), "metadata")["name"].(string)
	if object["kind"] != "Service" {
		return ""
	}
	return name
}

// A SettingUse describes what a workload's pods read from one ConfigMap or Secret in their namespace.
type SettingUse struct {
	Kind, Name string
	// Keys is nil if the pods read every key.
	Keys []string
}

// String returns the setting's kind and name, such as "Secret/database".
func (u SettingUse) String() string { return u.Kind + "/" + u.Name }

// Values returns the decoded values that the pods read from the setting. Pass nil if the setting does not exist.
func (u SettingUse) Values(setting map[string]any) map[string][]byte {
	values := map[string][]byte{}
	for _, field := range []string{"data", "binaryData", "stringData"} {
		for key, value := range mapAt(setting, field) {
			text, _ := value.(string)
			if u.Keys != nil && !slices.Contains(u.Keys, key) {
				continue
			}
			values[key] = []byte(text)
			if field == "binaryData" || field == "data" && u.Kind == kindSecret {
				if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
					values[key] = decoded
				}
			}
		}
	}
	return values
}

// Differs reports whether the pods would read different values from two versions of the setting.
func (u SettingUse) Differs(a, b map[string]any) bool {
	return !maps.EqualFunc(u.Values(a), u.Values(b), slices.Equal)
}

// SettingsUsed returns the settings that a Pod, or the pods of a workload or a Job,
// read. They are sorted by kind and name.
func SettingsUsed(object map[string]any) []SettingUse {
	fields := mapAt(PodTemplate(object), "spec")
	switch (&unstructured.Unstructured{Object: object}).GroupVersionKind().GroupKind().String() {
	case "Job.batch":
		fields = mapAt(object, "spec", "template", "spec")
	case "Pod":
		fields = mapAt(object, "spec")
	}
	if fields == nil {
		return nil
	}
	var pod corev1.PodSpec
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod) // The plan or an API server has validated the object.
	uses, containers := settingUses{}, slices.Concat(pod.InitContainers, pod.Containers)
	for _, container := range containers {
		uses.addVariables(container)
	}
	for _, volume := range pod.Volumes {
		uses.addVolume(volume.VolumeSource, mountedFiles(volume.Name, containers))
	}
	return slices.SortedFunc(maps.Values(uses), func(a, b SettingUse) int { return cmp.Compare(a.String(), b.String()) })
}

// settingUses is keyed by SettingUse.String.
type settingUses map[string]SettingUse

func (uses settingUses) add(kind, name string, keys []string) {
	use := SettingUse{kind, name, keys}
	if earlier, has := uses[use.String()]; has && earlier.Keys == nil {
		return
	} else if keys != nil {
		use.Keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Keys, keys))))
	}
	uses[use.String()] = use
}

func (uses settingUses) addVariables(container corev1.Container) {
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			uses.add(kindConfigMap, from.ConfigMapKeyRef.Name, []string{from.ConfigMapKeyRef.Key})
		case from.SecretKeyRef != nil:
			uses.add(kindSecret, from.SecretKeyRef.Name, []string{from.SecretKeyRef.Key})
		}
	}
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			uses.add(kindConfigMap, from.ConfigMapRef.Name, nil)
		}
		if from.SecretRef != nil {
			uses.add(kindSecret, from.SecretRef.Name, nil)
		}
	}
}

// addVolume adds the settings that a volume reads. files lists the volume's files
// that are mounted, and is nil if all are.
func (uses settingUses) addVolume(volume corev1.VolumeSource, files []string) {
	keys := func(items []corev1.KeyToPath) (keys []string) {
		if len(items) == 0 {
			return files // Each file is named after its key.
		}
		for _, item := range items {
			keys = append(keys, item.Key)
		}
		return keys
	}
	switch {
	case volume.ConfigMap != nil:
		uses.add(kindConfigMap, volume.ConfigMap.Name, keys(volume.ConfigMap.Items))
	case volume.Secret != nil:
		uses.add(kindSecret, volume.Secret.SecretName, keys(volume.Secret.Items))
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				uses.add(kindConfigMap, source.ConfigMap.Name, keys(source.ConfigMap.Items))
			}
			if source.Secret != nil {
				uses.add(kindSecret, source.Secret.Name, keys(source.Secret.Items))
			}
		}
	}
}

// mountedFiles returns the subPaths of a volume's mounts. It returns nil if any mount
// has no subPath, and so mounts every file.
func mountedFiles(volume string, containers []corev1.Container) (files []string) {
	for _, container := range containers {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				files = append(files, path.Clean(mount.SubPath))
			}
		}
	}
	if slices.Contains(files, ".") {
		return nil
	}
	return files
}
