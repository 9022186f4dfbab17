package overcommitpreview

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

// podPaths are the fields in which a kind has its pod template and its number of pods.
type podPaths struct{ pod, count input.FieldPath }

var (
	replicated    = podPaths{input.FieldPath{"spec", "template"}, input.FieldPath{"spec", "replicas"}}
	workloadKinds = map[schema.GroupKind]podPaths{
		{Kind: "Pod"}:                                          {},
		{Kind: "ReplicationController"}:                        replicated,
		{Group: "apps", Kind: "Deployment"}:                    replicated,
		{Group: "apps", Kind: "ReplicaSet"}:                    replicated,
		{Group: "apps", Kind: "StatefulSet"}:                   replicated,
		{Group: "apps.openshift.io", Kind: "DeploymentConfig"}: replicated,
		{Group: "apps", Kind: "DaemonSet"}:                     {pod: replicated.pod},
		servingv1.Kind("Service"):                              {pod: replicated.pod},
		{Group: "batch", Kind: "Job"}:                          {replicated.pod, input.FieldPath{"spec", "parallelism"}},
		{Group: "batch", Kind: "CronJob"}:                      {input.FieldPath{"spec", "jobTemplate", "spec", "template"}, input.FieldPath{"spec", "jobTemplate", "spec", "parallelism"}},
	}
)

// workloadFields are typical of workloads and LimitRanges. An object of another kind that has one probably has a
// misspelled kind.
var workloadFields = []input.FieldPath{{"spec", "containers"}, {"spec", "template", "spec", "containers"}, {"spec", "jobTemplate"}, {"spec", "limits"}}

// A File has the workloads, LimitRanges and namespace labels that were found in a user's file.
type File struct {
	workloads []Workload
	// limits and labels are keyed by namespace.
	limits map[string][]overcommit.LimitRangeItem
	labels map[string]map[string]string
	// Warnings are about unknown kinds and fields. They may be typos, or newer than our libraries.
	Warnings input.FileProblems

	problems input.FileProblems
}

// A Workload is a pod, or an object that creates pods.
type Workload struct {
	Kind, Namespace, Name string
	Pods                  int64
	// Before is the pod as the API server would admit it without the webhook, and After with it.
	Before, After overcommit.Pod
	// Exempt is true if the webhook always skips the namespace, even if it has opted in.
	Exempt bool

	owners         []owner
	metadata, spec map[string]any
}

type owner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type objectMeta struct {
	Name         string            `json:"name"`
	GenerateName string            `json:"generateName"`
	Namespace    string            `json:"namespace"`
	Labels       map[string]string `json:"labels"`
	Owners       []owner           `json:"ownerReferences"`
}

// Read reads the workloads, LimitRanges and Namespaces in the documents, and skips other kinds. Objects without a
// namespace get the given one.
func Read(documents []input.Document, namespace string) (*File, error) {
	documents, err := input.FlattenLists(documents)
	if err != nil {
		return nil, err
	}
	f := &File{limits: map[string][]overcommit.LimitRangeItem{}, labels: map[string]map[string]string{}}
	for _, doc := range documents {
		o := object{File: f, Document: doc}
		if err := kjson.Unmarshal(doc.JSON, &o.fields); err != nil {
			return nil, err
		}
		o.read(namespace)
	}
	f.workloads = withoutOwned(f.workloads)
	return f, f.problems.OrNil()
}

// withoutOwned removes workloads whose owner is also listed, as in the output of kubectl get all. Their pods would
// be counted twice.
func withoutOwned(workloads []Workload) []Workload {
	type identity struct{ namespace, kind, name string }
	listed := map[identity]bool{}
	for _, w := range workloads {
		listed[identity{w.Namespace, w.Kind, w.Name}] = true
	}
	return slices.DeleteFunc(workloads, func(w Workload) bool {
		return slices.ContainsFunc(w.owners, func(o owner) bool { return listed[identity{w.Namespace, o.Kind, o.Name}] })
	})
}

// An object is one document, with the File that it is being read into.
type object struct {
	*File
	input.Document
	fields map[string]any
}

func (o object) has(field input.FieldPath) bool {
	_, found := field.In(o.fields)
	return found
}

func (o object) read(namespace string) {
	kind := o.GroupVersionKind().GroupKind()
	at, hasPods := workloadKinds[kind]
	if !hasPods && (kind.Group != "" || kind.Kind != "LimitRange" && kind.Kind != "Namespace") {
		if o.Kind == "" || slices.ContainsFunc(workloadFields, o.has) {
			o.Warnings = append(o.Warnings, o.problemAt(input.FieldPath{"kind"}, "skipped, because apiVersion %q and kind %q are not those of a known workload or a LimitRange", o.APIVersion, o.Kind)...)
		}
		return
	}
	var meta objectMeta
	o.decode(input.FieldPath{"metadata"}, &meta)
	namespace = cmp.Or(meta.Namespace, namespace)
	switch kind.Kind {
	case "Namespace":
		o.labels[meta.Name] = meta.Labels
	case "LimitRange":
		var limits []overcommit.LimitRangeItem
		o.decode(input.FieldPath{"spec", "limits"}, &limits)
		for i, l := range limits {
			if known := []string{"Container", "Pod", "PersistentVolumeClaim"}; !slices.Contains(known, string(l.Type)) && !strings.Contains(string(l.Type), "/") {
				o.problems = append(o.problems, o.problemAt(input.FieldPath{"spec", "limits", i, "type"}, "%q is not a type of limit%s", l.Type, input.Suggest(string(l.Type), known))...)
			}
		}
		o.limits[namespace] = append(o.limits[namespace], limits...)
	default:
		o.readWorkload(at, meta, namespace)
	}
}

func (o object) readWorkload(at podPaths, meta objectMeta, namespace string) {
	w := Workload{Kind: o.Kind, Namespace: namespace, Name: cmp.Or(meta.Name, meta.GenerateName), Pods: 1, owners: meta.Owners}
	if at.count != nil {
		count := uint32(1)
		o.decode(at.count, &count)
		w.Pods = int64(count)
	}
	if !o.decode(at.pod, &w.Before) {
		return
	}
	if len(w.Before.Spec.Containers) == 0 {
		o.problems = append(o.problems, o.problemAt(append(slices.Clone(at.pod), "spec", "containers"), "the pod has no containers; list them here")...)
		return
	}
	o.checkResourceNames(at.pod, w.Before)
	pod, _ := at.pod.In(o.fields)
	w.metadata, _ = pod.(map[string]any)["metadata"].(map[string]any)
	w.spec, _ = pod.(map[string]any)["spec"].(map[string]any)
	if w.metadata == nil {
		w.metadata = map[string]any{}
	}
	if at.pod != nil {
		w.metadata["name"] = w.Name
		if meta.Namespace != "" {
			w.metadata["namespace"] = meta.Namespace
		}
	}
	o.workloads = append(o.workloads, w)
}

// checkResourceNames reports resource names that an API server would refuse. Otherwise the rules would treat a
// misspelled limit as missing.
func (o object) checkResourceNames(at input.FieldPath, pod overcommit.Pod) {
	known := []string{"cpu", "memory", "ephemeral-storage"}
	check := func(field string, containers []overcommit.Container) {
		for i, c := range containers {
			for j, amounts := range []overcommit.Amounts{c.Resources.Requests, c.Resources.Limits} {
				for _, key := range slices.Sorted(maps.Keys(amounts)) {
					if name := string(key); !slices.Contains(known, name) && !strings.HasPrefix(name, "hugepages-") && !strings.Contains(name, "/") {
						steps := slices.Concat(at, input.FieldPath{"spec", field, i, "resources", []string{"requests", "limits"}[j], name})
						o.problems = append(o.problems, o.problemAt(steps, "%q is not a resource%s", name, input.Suggest(name, known))...)
					}
				}
			}
		}
	}
	check("initContainers", pod.Spec.InitContainers)
	check("containers", pod.Spec.Containers)
}

// decode decodes a field of the object, and reports whether that succeeded. It allows fields that the type does
// not have, but warns about those in resources and LimitRanges.
func (o object) decode(at input.FieldPath, into any) bool {
	value, _ := at.In(o.fields)
	fits := true
	for _, problem := range (input.Validator{}).Check(value, reflect.TypeOf(into)) {
		steps, keys := slices.Concat(at, problem.Path), problem.Path.Keys()
		switch last := keys[max(0, len(keys)-2):]; {
		case !problem.Unknown:
			fits, o.problems = false, append(o.problems, o.problemAt(steps, "%s", problem.Message)...)
		case o.Kind == "LimitRange" && at[0] == "spec", len(last) == 2 && last[0] == "resources" && last[1] != "claims":
			o.Warnings = append(o.Warnings, o.problemAt(steps, "%s", problem.Message)...)
		}
	}
	text, err := json.Marshal(value)
	if err == nil && fits {
		err = kjson.Unmarshal(text, into)
	}
	if err != nil {
		o.problems = append(o.problems, o.problemAt(at, "%v", err)...)
	}
	return fits && err == nil
}

func (o object) problemAt(steps input.FieldPath, format string, args ...any) input.FileProblems {
	return o.Locate(input.Problems{input.ProblemAt(steps.From(nil), format, args...)})
}
