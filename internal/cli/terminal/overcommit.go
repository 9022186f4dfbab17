package terminal

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
	"github.com/flotilla-oam/flotilla/internal/view/overcommitpreview"
)

var (
	overcommitHeadings = []string{"NAMESPACE", "WORKLOAD", "PODS", "CONTAINER", "CPU REQUEST", "CPU LIMIT", "MEMORY REQUEST", "MEMORY LIMIT"}
	overcommitAmounts  = []func(overcommit.Resources) overcommit.Quantity{
		func(r overcommit.Resources) overcommit.Quantity { return r.Requests[corev1.ResourceCPU] },
		func(r overcommit.Resources) overcommit.Quantity { return r.Limits[corev1.ResourceCPU] },
		func(r overcommit.Resources) overcommit.Quantity { return r.Requests[corev1.ResourceMemory] },
		func(r overcommit.Resources) overcommit.Quantity { return r.Limits[corev1.ResourceMemory] },
	}
)

// Overcommit returns a table with each container's requests and limits before and after the rules, and the totals.
func Overcommit(workloads []overcommitpreview.Workload) []Line {
	var rows []Row
	var pods int64
	for _, w := range workloads {
		pods += w.Pods
		after := w.After.AllContainers()
		for i, c := range w.Before.AllContainers() {
			name := c.Name
			if i < len(w.Before.Spec.InitContainers) {
				name += " (init)"
			}
			row := Row{Cells: []string{w.Namespace, w.Kind + "/" + w.Name, fmt.Sprint(w.Pods), name}}
			for _, of := range overcommitAmounts {
				row.Cells = append(row.Cells, amountChange(of(c.Resources), of(after[i].Resources)))
			}
			if w.Exempt && i == len(after)-1 {
				row.Remark = "The namespace " + w.Namespace + " is always exempt."
			}
			rows = append(rows, row)
		}
	}
	total := Row{Tone: Heading, Cells: []string{"Total", "", fmt.Sprint(pods), ""}}
	for _, of := range overcommitAmounts {
		total.Cells = append(total.Cells, amountChange(overcommitpreview.Total(workloads, of)))
	}
	return Table(overcommitHeadings, slices.Concat(rows, []Row{total}))
}

func amountChange(before, after overcommit.Quantity) string {
	show := func(q overcommit.Quantity) string {
		if q.IsZero() {
			return "none"
		}
		// Kubernetes prints 1.1Gi in thousandths of a byte, which is hard to read.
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
