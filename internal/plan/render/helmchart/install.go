package helmchart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

const (
	// maxLookupRounds bounds a chain of lookups in which each depends on the answer to the last.
	maxLookupRounds = 10
	// thisComponent is no other component's name.
	thisComponent = "."
)

// An install is the rendering of a release for one cluster.
type install struct {
	*Release
	target Target
	job    Job
	// found has the answer to each lookup so far.
	found map[Reference]Found
	// known has the cluster's generated values, and remembered those that the Memory had.
	known, remembered Generated
	// generating names the objects that have a generated value, or would on a first install.
	generating []string
}

// render runs the chart as if for a first install, in which lookup finds none of the
// chart's own objects. If it looks for any, it runs it again as for an upgrade, so that what it
// keeps of them is kept. On a first install that second run finds the Secrets and ConfigMaps
// of the first, and so gives what every later revision will: a checksum stays as it is.
func (in *install) render(ctx context.Context) (*Rendering, error) {
	in.found = map[Reference]Found{}
	rendering, err := in.renderSeeing(ctx, func(found Found) bool { return !in.owns(found) })
	if err != nil {
		return nil, err
	}
	if exists, isNew := in.ownObjects(rendering.Objects); exists || isNew {
		first := rendering
		if rendering, err = in.renderSeeing(ctx, func(Found) bool { return true }); err != nil {
			return nil, err
		}
		if rendering.Err == nil {
			rendering.Objects = in.withOmitted(rendering.Objects, first.Objects, !exists)
		} else if !exists {
			rendering = first // It cannot use what it has just made, such as a stand-in for a certificate.
		}
	}
	if rendering.Err == nil && in.Memory != nil && !reflect.DeepEqual(in.known, in.remembered) {
		if err := in.Memory.Remember(ctx, in.target.Name, in.known); err != nil {
			return nil, err
		}
	}
	rendering.Generating = slices.Compact(slices.Sorted(slices.Values(in.generating)))
	return rendering, nil
}

// ownObjects reports whether the chart looked for objects of its own that exist, and for any that
// it is about to create. It has lookup find those from now on.
func (in *install) ownObjects(rendered []Object) (exists, isNew bool) {
	for ref, found := range in.found {
		if found.Object != nil {
			exists = exists || in.owns(found)
		} else if i := indexOf(rendered, ref); i >= 0 && IsAllInManifest(rendered[i].Fields) {
			in.found[ref], isNew = Found{AsServed(rendered[i].Fields), thisComponent}, true
		}
	}
	return exists, isNew
}

// withOmitted puts back the objects that the chart leaves out only because it has found them, which
// would otherwise be deleted. On a first install it puts back all that the second run left out.
func (in *install) withOmitted(objects, first []Object, all bool) []Object {
	next := 0
	for _, o := range first {
		ref := referenceTo(o.Fields)
		if i := indexOf(objects, ref); i >= 0 {
			next = i + 1
			continue
		}
		existing := in.existing(ref)
		if existing == nil && !all {
			continue
		}
		if data, has := existing["data"]; has && ref.HoldsData() {
			o.Fields = maps.Clone(AsServed(o.Fields))
			o.Fields["data"] = data
		}
		objects, next = slices.Insert(objects, next, o), next+1
	}
	return objects
}

// existing returns the object that a manifest is for, if a lookup has found that. Either may give
// another version of its API, or a namespace though its kind has none.
func (in *install) existing(manifest Reference) map[string]any {
	for _, found := range in.found {
		ref := referenceTo(found.Object)
		if ref.groupKind() == manifest.groupKind() && ref.Name == manifest.Name && (ref.Namespace == "" || ref.Namespace == manifest.Namespace) {
			return found.Object
		}
	}
	return nil
}

// renderSeeing renders the chart with lookups that find only some objects.
func (in *install) renderSeeing(ctx context.Context, sees func(Found) bool) (*Rendering, error) {
	job := in.job
	out, err := in.runAnswering(ctx, &job, sees)
	if err == nil && out.Error == "" && len(out.Calls) > 0 {
		out, err = in.draw(ctx, &job, out, sees)
	}
	if err != nil {
		return nil, err
	}
	if out.Error != "" {
		return &Rendering{Err: errors.New(in.secrets(out, func(Found) bool { return true }).Mask(out.Error))}, nil
	}
	// What is secret in the chart's own Secrets has come from elsewhere. The rest, such as a user's name, is not.
	rendering := &Rendering{Objects: make([]Object, len(out.Objects)), Secrets: in.secrets(out, func(found Found) bool { return !in.owns(found) })}
	for i, fields := range in.withKeptTexts(out.Objects) {
		rendering.Objects[i].Fields = fields
	}
	return rendering, in.markStandIns(job, out, rendering.Objects)
}

// runAnswering runs a job until it has the answers to all of its lookups, and leaves those in it.
func (in *install) runAnswering(ctx context.Context, job *Job, sees func(Found) bool) (*Output, error) {
	for range maxLookupRounds {
		job.Answers = nil
		for ref, found := range in.found {
			if found.Object != nil && sees(found) {
				object, _ := json.Marshal(in.asHelmHas(found)) // It was decoded from JSON.
				job.Answers = append(job.Answers, Answer{ref, object})
			}
		}
		out, err := in.run(*job)
		if err != nil || in.Clusters == nil {
			return out, err
		}
		again := false
		var errs []error
		for _, ref := range out.Lookups {
			if _, asked := in.found[ref]; !asked {
				found, err := in.lookup(ctx, ref) // Those that are pending are all set going.
				in.found[ref], errs, again = found, append(errs, err), again || found.Object != nil && sees(found)
			}
		}
		if err := firstOf(errs); err != nil || !again {
			return out, err
		}
	}
	return &Output{Error: fmt.Sprintf("its lookups still ask for more after %d rounds of answers; correct the chart", maxLookupRounds)}, nil
}

// asHelmHas gives the release's own objects the annotations by which a chart tells them from those of others.
func (in *install) asHelmHas(found Found) map[string]any {
	if !in.owns(found) {
		return found.Object
	}
	object := runtime.DeepCopyJSON(found.Object)
	for key, value := range map[string]string{"meta.helm.sh/release-name": in.Name, "meta.helm.sh/release-namespace": in.Namespace} {
		_ = unstructured.SetNestedField(object, value, "metadata", "annotations", key) // Its annotations have been checked.
	}
	return object
}

// lookup finds the data of an earlier component as it is about to be.
func (in *install) lookup(ctx context.Context, ref Reference) (Found, error) {
	if ref.HoldsData() {
		for _, object := range in.target.Earlier() {
			if referenceTo(object) == ref && IsAllInManifest(object) {
				return Found{Object: AsServed(object)}, nil
			}
		}
	}
	return in.Clusters.Lookup(ctx, in.target.Name, ref)
}

// secrets has the values that were generated, and those in some of the Secrets that were looked up.
func (in *install) secrets(out *Output, counts func(Found) bool) masking.Masker {
	var generated []any
	for _, value := range slices.Concat(slices.Collect(maps.Values(in.known)), slices.Collect(maps.Values(out.Generated))) {
		var decoded any
		_ = json.Unmarshal(value, &decoded) // What is damaged was not used.
		generated = append(generated, decoded)
	}
	secrets := []map[string]any{{"kind": "Secret", "data": generated}}
	for ref, found := range in.found {
		if !counts(found) {
			continue
		}
		secrets = append(secrets, found.Object)
		items, _ := found.Object["items"].([]any)
		for _, item := range items {
			fields, _ := item.(map[string]any)
			secrets = append(secrets, map[string]any{"kind": ref.Kind, "data": fields["data"]})
		}
	}
	return masking.MaskerOf(secrets...)
}

// firstOf prefers an error that will not pass by itself.
func firstOf(errs []error) (first error) {
	for _, err := range errs {
		if err != nil && (first == nil || IsPending(first) && !IsPending(err)) {
			first = err
		}
	}
	return first
}
