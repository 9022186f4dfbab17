package apiserver

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func volumeRules() map[reflect.Type]Rule {
	mode := between(0, 0o777)
	filePath := All(localPath, textThat(func(s string) bool { return !strings.HasPrefix(s, "..") }, "must not begin with '..'; use another name"))
	return map[reflect.Type]Rule{
		// A volume with no source is an emptyDir.
		reflect.TypeFor[corev1.Volume]():      All(At("name", label), atMostOne(alternativesIn[corev1.VolumeSource]()...)),
		reflect.TypeFor[corev1.VolumeMount](): All(atMostOne("subPath", "subPathExpr"), At("subPath", localPath), At("subPathExpr", localPath)),

		reflect.TypeFor[corev1.ConfigMapVolumeSource]():   All(Required("name"), At("defaultMode", mode)),
		reflect.TypeFor[corev1.SecretVolumeSource]():      All(Required("secretName"), At("defaultMode", mode)),
		reflect.TypeFor[corev1.KeyToPath]():               All(At("path", filePath), At("mode", mode)),
		reflect.TypeFor[corev1.EmptyDirVolumeSource]():    At("sizeLimit", amount),
		reflect.TypeFor[corev1.HostPathVolumeSource]():    At("path", noParent),
		reflect.TypeFor[corev1.EphemeralVolumeSource]():   Required("volumeClaimTemplate"),
		reflect.TypeFor[corev1.DownwardAPIVolumeSource](): At("defaultMode", mode),
		reflect.TypeFor[corev1.NFSVolumeSource](): At("path",
			textThat(func(s string) bool { return strings.HasPrefix(s, "/") }, "must be an absolute path; begin it with '/'")),
		reflect.TypeFor[corev1.DownwardAPIVolumeFile](): All(
			At("path", filePath), At("mode", mode), exactlyOne("fieldRef", "resourceFieldRef"),
			At("fieldRef.fieldPath", fieldOfFile), At("resourceFieldRef", Required("containerName"))),

		reflect.TypeFor[corev1.ProjectedVolumeSource]():         All(At("defaultMode", mode), projectsEachPathOnce),
		reflect.TypeFor[corev1.VolumeProjection]():              atMostOne(alternativesIn[corev1.VolumeProjection]("podCertificate")...),
		reflect.TypeFor[corev1.ConfigMapProjection]():           Required("name"),
		reflect.TypeFor[corev1.SecretProjection]():              Required("name"),
		reflect.TypeFor[corev1.ServiceAccountTokenProjection](): All(At("path", filePath), At("expirationSeconds", between(600, 1<<32))),

		reflect.TypeFor[corev1.PersistentVolumeClaimSpec](): All(
			Required("accessModes"), Required("resources.requests.storage"), At("storageClassName", subdomain),
			At("resources.requests", when(func(requests any) bool {
				size := quantityOf(get(requests, "storage"))
				return has("storage")(requests) && size.Sign() <= 0
			}, refuse("storage", "must be more than 0"))),
			when(func(spec any) bool {
				modes := list(spec, "accessModes")
				return slices.Contains(modes, "ReadWriteOncePod") && slices.ContainsFunc(modes, func(mode any) bool { return mode != "ReadWriteOncePod" })
			}, refuse("accessModes", "ReadWriteOncePod cannot be combined with another mode; keep it or the others")),
		),
		reflect.TypeFor[corev1.PersistentVolumeSpec](): exactlyOne(alternativesIn[corev1.PersistentVolumeSource]()...),
	}
}

func projectsEachPathOnce(projected any) (problems []input.FieldError) {
	seen := map[string]bool{}
	for i, source := range list(projected, "sources") {
		for _, kind := range []string{"secret", "configMap", "downwardAPI"} {
			for j, item := range list(source, kind+".items") {
				if path := text(item, "path"); seen[path] {
					problems = append(problems, input.NewFieldError(input.FieldPath{"sources", i, kind, "items", j, "path"}, "an earlier item has the path %q too; give each its own", path)...)
				} else {
					seen[path] = true
				}
			}
		}
	}
	return problems
}

// mountsFindVolumes checks that every mount refers to a volume of the pod spec at a path. A StatefulSet's claim
// templates count as volumes.
func mountsFindVolumes(podSpec string) Rule {
	return func(owner any) []input.FieldError {
		var volumes []string
		for _, volume := range list(get(owner, podSpec), "volumes") {
			volumes = append(volumes, text(volume, "name"))
		}
		for _, claim := range list(owner, "volumeClaimTemplates") {
			volumes = append(volumes, text(claim, "metadata.name"))
		}
		var problems []input.FieldError
		for _, containers := range []string{"initContainers", "containers"} {
			for i, container := range list(get(owner, podSpec), containers) {
				for _, uses := range []string{"volumeMounts", "volumeDevices"} {
					for j, use := range list(container, uses) {
						if name := text(use, "name"); !slices.Contains(volumes, name) {
							problems = append(problems, input.NewFieldError(append(stepsOf(podSpec), containers, i, uses, j, "name"), "the pod has no volume %q%s", name, orAddOne(name, volumes))...)
						}
					}
				}
			}
		}
		return problems
	}
}

func orAddOne(name string, volumes []string) string {
	if len(volumes) == 0 {
		return "; add it to volumes"
	}
	return input.Suggest(name, volumes)
}
