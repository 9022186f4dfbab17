package plan

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// hiddenDigest replaces the digest of a Secret when the Application's key is not available, as in a preview.
const hiddenDigest = "hidden"

// Digest returns a hash of the values that the pods read from a setting. The digest of a Secret is keyed with the
// Application's key, so that nobody can use it to test a guess at the values.
func (u SettingUse) Digest(setting map[string]any, key []byte) string {
	sum := sha256.New()
	if u.Kind == kindSecret {
		if key == nil {
			return hiddenDigest
		}
		sum = hmac.New(sha256.New, key)
	}
	_ = json.NewEncoder(sum).Encode([]any{u.String(), u.Values(setting)}) // Neither the encoding nor the hash can fail.
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// SettingsDigests maps SettingUse.String to a digest. It is stored in the annotation v1alpha1.AnnotationSettings.
type SettingsDigests map[string]string

// SettingsDigestsOf reads the digests from a workload's pod template.
func SettingsDigestsOf(workload map[string]any) SettingsDigests {
	text, _ := mapAt(PodTemplate(workload), "metadata", "annotations")[v1alpha1.AnnotationSettings].(string)
	digests := SettingsDigests{}
	for entry := range strings.SplitSeq(text, ",") {
		if setting, digest, found := strings.Cut(entry, "="); found {
			digests[setting] = digest
		}
	}
	return digests
}

// Annotate writes the digests to a workload's pod template, replacing any that it has.
func (d SettingsDigests) Annotate(workload map[string]any) {
	if len(d) == 0 {
		delete(mapAt(PodTemplate(workload), "metadata", "annotations"), v1alpha1.AnnotationSettings)
		return
	}
	var entries []string
	for _, setting := range slices.Sorted(maps.Keys(d)) {
		entries = append(entries, setting+"="+d[setting])
	}
	AnnotatePodTemplate(workload, v1alpha1.AnnotationSettings, strings.Join(entries, ","))
}

// WithSettingsDigests returns a copy of the outcomes in which workloads have the digests that delivery would add. A
// plan has no digests, so that clusters with different settings can still share one workload object in memory.
func WithSettingsDigests(outcomes []Outcome) []Outcome {
	annotated, shared := make([]Outcome, len(outcomes)), map[annotatedWorkload]*unstructured.Unstructured{}
	for i, o := range outcomes {
		annotated[i] = o.withSettingsDigests(shared)
	}
	return annotated
}

// An annotatedWorkload is a cache key. Clusters with the same workload and the same digests share the annotated copy.
type annotatedWorkload struct {
	final   *unstructured.Unstructured
	digests string
}

func (o Outcome) withSettingsDigests(shared map[annotatedWorkload]*unstructured.Unstructured) Outcome {
	settings := map[Identity]map[string]any{}
	for _, object := range o.Objects() {
		if IsSetting(object.Final.Object) && RestartsOnChange(object.Final.Object) {
			settings[object.Identity()] = object.Final.Object
		}
	}
	o.Parts = slices.Clone(o.Parts)
	for i, part := range o.Parts {
		o.Parts[i].Objects = slices.Clone(part.Objects)
		for j, workload := range part.Objects {
			if !RestartsOnChange(workload.Final.Object) {
				continue
			}
			digests, id := SettingsDigests{}, workload.Identity()
			for _, use := range SettingsUsed(workload.Final.Object) {
				if id.Group, id.Kind, id.Name = "", use.Kind, use.Name; settings[id] != nil {
					digests[use.String()] = use.Digest(settings[id], nil)
				}
			}
			if len(digests) > 0 {
				annotated, key := *workload.Object, annotatedWorkload{workload.Final, fmt.Sprint(digests)}
				if shared[key] == nil {
					shared[key] = workload.Final.DeepCopy()
					digests.Annotate(shared[key].Object)
				}
				annotated.Final = shared[key]
				o.Parts[i].Objects[j].Object = &annotated
			}
		}
	}
	return o
}
