package overcommit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Pod has only the fields that the rules read. Changes are returned as a patch, so all other fields stay as they
// are, including those that are newer than our Kubernetes libraries.
type Pod struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		InitContainers []Container `json:"initContainers"`
		Containers     []Container `json:"containers"`
		// Resources are those of the pod as a whole, which its containers must fit into.
		Resources Resources `json:"resources"`
	} `json:"spec"`
}

// A Container is a regular container, an init container or a sidecar.
type Container struct {
	Name          string                        `json:"name"`
	RestartPolicy corev1.ContainerRestartPolicy `json:"restartPolicy"`
	Resources     Resources                     `json:"resources"`
}

// Resources are requests and limits.
type Resources struct {
	Requests Amounts `json:"requests,omitempty"`
	Limits   Amounts `json:"limits,omitempty"`
}

// Amounts are quantities by resource.
type Amounts map[corev1.ResourceName]Quantity

// withDefaults returns a copy of the amounts, in which missing ones are taken from the defaults.
func (a Amounts) withDefaults(defaults Amounts) Amounts {
	merged := Amounts{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, a)
	return merged
}

// nonZero returns an amount, and whether it is set and not zero. The kubelet treats a limit of zero as no limit.
func (a Amounts) nonZero(name corev1.ResourceName) (Quantity, bool) {
	amount := a[name]
	return amount, amount.Sign() > 0
}

func (a Amounts) equal(other Amounts) bool {
	return maps.EqualFunc(a, other, func(x, y Quantity) bool { return x.Equal(y.Quantity) })
}

// AllContainers returns the init containers, and then the others.
func (p Pod) AllContainers() []Container {
	return slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
}

// withResources returns a copy of the pod in which change has replaced the resources of each container.
func (p Pod) withResources(change func(index int, current Resources) Resources) Pod {
	all := p.AllContainers()
	for i := range all {
		all[i].Resources = change(i, all[i].Resources)
	}
	n := len(p.Spec.InitContainers)
	p.Spec.InitContainers, p.Spec.Containers = all[:n], all[n:]
	return p
}

// phases returns the groups of containers that run at the same time, as indexes into All. Each init container runs
// together with the sidecars before it. The last phase has all the sidecars and regular containers.
func (p Pod) phases() [][]int {
	var phases [][]int
	var running []int
	for i, c := range p.AllContainers() {
		if i < len(p.Spec.InitContainers) && c.RestartPolicy != corev1.ContainerRestartPolicyAlways {
			phases = append(phases, append(slices.Clone(running), i))
		} else {
			running = append(running, i)
		}
	}
	return append(phases, running)
}

// Peak returns the highest total of an amount over the containers that run at the same time.
func (p Pod) Peak(amount func(Resources) Quantity) Quantity {
	all := p.AllContainers()
	var peak Quantity
	for _, phase := range p.phases() {
		peak = peak.atLeast(sum(phase, func(i int) Quantity { return amount(all[i].Resources) }))
	}
	return peak
}

func sum(indexes []int, amount func(int) Quantity) (total Quantity) {
	for _, i := range indexes {
		total = total.Plus(amount(i))
	}
	return total
}
