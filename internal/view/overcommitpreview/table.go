package overcommitpreview

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/view"
)

var (
	headings = []string{"NAMESPACE", "WORKLOAD", "PODS", "CONTAINER", "CPU REQUEST", "CPU LIMIT", "MEMORY REQUEST", "MEMORY LIMIT"}
	amounts  = []func(overcommit.Resources) overcommit.Quantity{
		func(r overcommit.Resources) overcommit.Quantity { return r.Requests[corev1.ResourceCPU] },
		func(r overcommit.Resources) overcommit.Quantity { return r.Limits[corev1.ResourceCPU] },
		func(r overcommit.Resources) overcommit.Quantity { return r.Requests[corev1.ResourceMemory] },
		func(r overcommit.Resources) overcommit.Quantity { return r.Limits[corev1.ResourceMemory] },
	}
)

// Table has a row for each container, and totals as the scheduler counts them.
func Table(workloads []Workload) []view.Line {
	var rows []view.Row
	var pods int64
	for _, w := range workloads {
		pods += w.Pods
		after := w.After.All()
		for i, c := range w.Before.All() {
			name := c.Name
			if i < len(w.Before.Spec.InitContainers) {
				name += " (init)"
			}
			row := view.Row{Cells: []string{w.Namespace, w.Kind + "/" + w.Name, fmt.Sprint(w.Pods), name}}
			for _, of := range amounts {
				row.Cells = append(row.Cells, change(of(c.Resources), of(after[i].Resources)))
			}
			if w.Exempt && i == len(after)-1 {
				row.Remark = "The namespace " + w.Namespace + " is always exempt."
			}
			rows = append(rows, row)
		}
	}
	total := view.Row{Tone: view.Heading, Cells: []string{"Total", "", fmt.Sprint(pods), ""}}
	for _, of := range amounts {
		var before, after overcommit.Quantity
		for _, w := range workloads {
			before, after = before.Plus(counted(w.Before, of).Times(w.Pods)), after.Plus(counted(w.After, of).Times(w.Pods))
		}
		total.Cells = append(total.Cells, change(before, after))
	}
	return view.Table(headings, slices.Concat(rows, []view.Row{total}))
}

// counted prefers the pod's own amount to those of its containers, as the scheduler does.
func counted(pod overcommit.Pod, of func(overcommit.Resources) overcommit.Quantity) overcommit.Quantity {
	if own := of(pod.Spec.Resources); own.Sign() > 0 {
		return own
	}
	return pod.Peak(of)
}

func change(before, after overcommit.Quantity) string {
	show := func(q overcommit.Quantity) string {
		if q.IsZero() {
			return "none"
		}
		// Kubernetes writes 1.1Gi in thousandths of a byte.
		if len(q.String()) > 9 && q.CmpInt64(1<<20) > 0 {
			return fmt.Sprintf("%.1fMi", q.AsApproximateFloat64()/(1<<20))
		}
		return q.String()
	}
	if before.Equal(after.Quantity) {
		return show(before)
	}
	return show(before) + " -> " + show(after)
}
