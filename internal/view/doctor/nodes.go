package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	mebibyte = 1 << 20
	// controlPlaneMemory is what vCluster's chart requests. vclusterMemory is about what a vCluster uses with Knative.
	controlPlaneMemory = 256 * mebibyte
	vclusterMemory     = 1536 * mebibyte
)

type nodeFacts struct {
	nodes fact[[]corev1.Node]
	// pods are by node name. They are read only for eligible nodes, and only until one of those has enough
	// free memory.
	pods fact[map[string][]corev1.Pod]
}

func (h hub) readNodes(ctx context.Context, p parameters) nodeFacts {
	f := nodeFacts{nodes: list[corev1.Node](ctx, h, ref{"v1", "Node", "", ""}, "")}
	f.pods.value = map[string][]corev1.Pod{}
	for _, node := range f.nodes.value {
		if whyIneligible(node, p) != "" {
			continue
		}
		pods := listWhere[corev1.Pod](ctx, h, ref{"v1", "Pod", "", ""}, "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName="+node.Name)
		if f.pods.value[node.Name], f.pods.err = pods.value, pods.err; pods.err != nil || freeMemory(node, pods.value) >= vclusterMemory {
			break
		}
	}
	return f
}

// whyIneligible returns why the scheduler would not put a new vCluster's pods on a node, regardless of its
// free resources. It returns "" for an eligible node.
func whyIneligible(node corev1.Node, p parameters) string {
	system := node.Labels[corev1.LabelOSStable]
	switch {
	case !labels.SelectorFromSet(p.NodeSelector).Matches(labels.Set(node.Labels)):
		return "outside vclusterNodeSelector " + labels.Set(p.NodeSelector).String()
	case system != "" && system != "linux":
		return "not Linux"
	case !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}):
		return "not ready"
	case node.Spec.Unschedulable:
		return "cordoned"
	}
	for _, taint := range node.Spec.Taints {
		tolerated := slices.ContainsFunc(p.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(&taint) })
		if !tolerated && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			return "tainted " + taint.ToString()
		}
	}
	return ""
}

// freeMemory returns the bytes of a node that its pods have not requested.
func freeMemory(node corev1.Node, pods []corev1.Pod) int64 {
	free := node.Status.Allocatable.Memory().Value()
	for _, pod := range pods {
		var running, starting int64
		for _, c := range pod.Spec.InitContainers {
			request := c.Resources.Requests.Memory().Value()
			starting = max(starting, running+request)
			if c.RestartPolicy != nil { // A sidecar keeps running.
				running += request
			}
		}
		for _, c := range pod.Spec.Containers {
			running += c.Resources.Requests.Memory().Value()
		}
		free -= max(running, starting) + pod.Spec.Overhead.Memory().Value()
	}
	return max(free, 0)
}

func (f nodeFacts) check(p fact[parameters]) Finding {
	switch {
	case f.nodes.err != nil:
		return readFailure(f.nodes.err, "list Nodes")
	case p.err != nil:
		return configMapFailure(p)
	case f.pods.err != nil:
		return readFailure(f.pods.err, "list Pods in all namespaces, to see how much memory the nodes have free")
	}
	var (
		excluded    = map[string][]string{}
		eligible    int
		most, total int64
	)
	for _, node := range f.nodes.value {
		if why := whyIneligible(node, p.value); why != "" {
			excluded[why] = append(excluded[why], node.Name)
			continue
		}
		eligible++
		if pods, read := f.pods.value[node.Name]; read {
			free := freeMemory(node, pods)
			most, total = max(most, free), total+free
		}
	}
	const fixRoom = "add a node, unless an autoscaler will"
	switch {
	case eligible == 0:
		reasons := []string{"no node can take a vCluster's pods"}
		for _, why := range slices.Sorted(maps.Keys(excluded)) {
			reasons = append(reasons, fmt.Sprintf("%s: %s", why, input.AbbreviateList(excluded[why])))
		}
		return newFinding(Fault, "%s", strings.Join(reasons, "; ")).withFix("fix or add a node, or set the addon's parameters vclusterNodeSelector and vclusterTolerations")
	case most < controlPlaneMemory:
		return newFinding(Warning, "no node has the %d MiB that a new vCluster's control plane requests; the most is %d MiB", controlPlaneMemory/mebibyte, most/mebibyte).withFix(fixRoom)
	case total < vclusterMemory:
		return newFinding(Warning, "the nodes have %d MiB of memory that is not requested, and a new vCluster uses about %d", total/mebibyte, vclusterMemory/mebibyte).withFix(fixRoom)
	}
	return newFinding(OK, "%d of %d can take a vCluster's pods, and there is memory for one more", eligible, len(f.nodes.value))
}
