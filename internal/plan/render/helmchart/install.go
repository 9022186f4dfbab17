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
	// maxLookupRounds limits a chain of lookups in which each depends on the result of the one before.
	maxLookupRounds = 10
	// thisComponent marks the release's own objects. It cannot be the name of another component.
	thisComponent = "."
)

// An install is the rendering of a release for one cluster.
type install struct {
	*Release
	target Target
	job    Job
	// found has the result of each lookup so far.
	found map[Reference]Found
	// known has the cluster's generated values. remembered has those that were already in the Memory.
	known, remembered Generated
	// generating lists the objects that have a generated value, or would have one after a first install.
	generating []string
}

// render first runs the chart as for a first install, where lookup finds none of the chart's own objects. If the chart
// looks for any of them, render runs it again as for an upgrade, so that the chart can keep values from them. On a
// first install, the second run finds the Secrets and ConfigMaps of the first run. So it gives the same result as every
// later revision, and a checksum does not change.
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
			rendering = first // The chart cannot use what it has just made, such as a placeholder for a certificate.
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

// ownObjects reports whether the chart looked up objects of its own that exist, and whether it looked up any that it is
// about to create. Later lookups find those new objects.
func (in *install) ownObjects(rendered []Object) (exists, isNew bool) {
	for ref, found := range in.found {
		if found.Object != nil {
			exists = exists || in.owns(found)
		} else if i := indexOf(rendered, ref); i >= 0 && IsFullyKnownFromManifest(rendered[i].Fields) {
			in.found[ref], isNew = Found{AsServed(rendered[i].Fields), thisComponent}, true
		}
	}
	return exists, isNew
}

// withOmitted puts back the objects that the chart omits only because it found them, which would otherwise be pruned.
// On a first install, it puts back every object that the second run omitted.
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

// existing returns the live object of a manifest, if a lookup found it. The two may have different API versions, and
// either may have a namespace although the kind is cluster-scoped.
func (in *install) existing(manifest Reference) map[string]any {
	for _, found := range in.found {
		ref := referenceTo(found.Object)
		if ref.groupKind() == manifest.groupKind() && ref.Name == manifest.Name && (ref.Namespace == "" || ref.Namespace == manifest.Namespace) {
			return found.Object
		}
	}
	return nil
}

// renderSeeing renders the chart with lookups that find only the objects for which sees is true.
func (in *install) renderSeeing(ctx context.Context, sees func(Found) bool) (*Rendering, error) {
	job := in.job
	out, err := in.runWithLookups(ctx, &job, sees)
	if err == nil && out.Error == "" && len(out.Calls) > 0 {
		out, err = in.generate(ctx, &job, out, sees)
	}
	if err != nil {
		return nil, err
	}
	if out.Error != "" {
		return &Rendering{Err: errors.New(in.secrets(out, func(Found) bool { return true }).Mask(out.Error))}, nil
	}
	// Do not mask the chart's own Secrets. Their secret values came from elsewhere, and the rest, such as a user name,
	// is not secret.
	rendering := &Rendering{Objects: make([]Object, len(out.Objects)), Secrets: in.secrets(out, func(found Found) bool { return !in.owns(found) })}
	for i, fields := range in.withKeptTexts(out.Objects) {
		rendering.Objects[i].Fields = fields
	}
	return rendering, in.markPlaceholders(job, out, rendering.Objects)
}

// runWithLookups runs a job repeatedly, until all of its lookups have results. It leaves those results in the job.
func (in *install) runWithLookups(ctx context.Context, job *Job, sees func(Found) bool) (*Output, error) {
	for range maxLookupRounds {
		job.LookupResults = nil
		for ref, found := range in.found {
			if found.Object != nil && sees(found) {
				object, _ := json.Marshal(in.withHelmAnnotations(found)) // It was decoded from JSON.
				job.LookupResults = append(job.LookupResults, LookupResult{ref, object})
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
				found, err := in.lookup(ctx, ref) // Continue after a Pending error, so that all pending lookups start.
				in.found[ref], errs, again = found, append(errs, err), again || found.Object != nil && sees(found)
			}
		}
		if err := firstOf(errs); err != nil || !again {
			return out, err
		}
	}
	return &Output{Error: fmt.Sprintf("the chart has a chain of lookups that does not end after %d rounds; make fewer lookups depend on each other", maxLookupRounds)}, nil
}

// withHelmAnnotations adds, to the release's own objects, the annotations by which a chart recognizes them as its own.
func (in *install) withHelmAnnotations(found Found) map[string]any {
	if !in.owns(found) {
		return found.Object
	}
	object := runtime.DeepCopyJSON(found.Object)
	for key, value := range map[string]string{"meta.helm.sh/release-name": in.Name, "meta.helm.sh/release-namespace": in.Namespace} {
		_ = unstructured.SetNestedField(object, value, "metadata", "annotations", key) // Its annotations have been checked.
	}
	return object
}

// lookup returns an object from the cluster. For a Secret or ConfigMap of an earlier component, it returns the planned
// one.
func (in *install) lookup(ctx context.Context, ref Reference) (Found, error) {
	if ref.HoldsData() {
		for _, object := range in.target.Earlier() {
			if referenceTo(object) == ref && IsFullyKnownFromManifest(object) {
				return Found{Object: AsServed(object)}, nil
			}
		}
	}
	return in.Clusters.Lookup(ctx, in.target.Name, ref)
}

// secrets returns a masker for the generated values, and for the values of the looked-up Secrets for which counts is
// true.
func (in *install) secrets(out *Output, counts func(Found) bool) masking.Masker {
	var generated []any
	for _, value := range slices.Concat(slices.Collect(maps.Values(in.known)), slices.Collect(maps.Values(out.Generated))) {
		var decoded any
		_ = json.Unmarshal(value, &decoded) // A damaged value was not used.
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

// firstOf returns the first error that is not Pending, or else the first error.
func firstOf(errs []error) (first error) {
	for _, err := range errs {
		if err != nil && (first == nil || IsPending(first) && !IsPending(err)) {
			first = err
		}
	}
	return first
}
