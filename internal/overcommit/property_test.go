package overcommit

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"
)

func checkProperty(t *testing.T, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "7", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			must(t, f.Value.Set(value))
		}
	}
	rapid.Check(t, property)
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func drawQuantity(t *rapid.T, name corev1.ResourceName) Quantity {
	units := map[corev1.ResourceName][]string{cpu: {"m", ""}, memory: {"", "Ki", "M", "Mi", "G", "Gi"}}[name]
	return Quantity{resource.MustParse(fmt.Sprint(rapid.IntRange(1, 5000).Draw(t, "number"), rapid.SampledFrom(units).Draw(t, "unit")))}
}

func drawRatios(t *rapid.T) Ratios {
	return ratios(rapid.Int64Range(0, 10000).Draw(t, "CPU limit"), rapid.Int64Range(0, 100).Draw(t, "CPU request"), rapid.Int64Range(0, 100).Draw(t, "memory request"))
}

// drawPod returns a pod that the API server would accept. If complete is true, each container has both limits.
func drawPod(t *rapid.T, complete bool) Pod {
	container := rapid.Custom(func(t *rapid.T) Container {
		c := Container{Resources: Resources{Amounts{}, Amounts{}}, RestartPolicy: rapid.SampledFrom([]corev1.ContainerRestartPolicy{"", "Always"}).Draw(t, "restart")}
		for _, name := range []corev1.ResourceName{cpu, memory} {
			request := drawQuantity(t, name)
			if complete || rapid.Bool().Draw(t, "limited") {
				c.Resources.Limits[name] = drawQuantity(t, name)
				request = request.atMost(c.Resources.Limits[name])
			}
			if rapid.Bool().Draw(t, "requesting") {
				c.Resources.Requests[name] = request
			}
		}
		return c
	})
	var pod Pod
	pod.Spec.InitContainers, pod.Spec.Containers = rapid.SliceOfN(container, 0, 2).Draw(t, "init"), rapid.SliceOfN(container, 1, 3).Draw(t, "containers")
	return pod
}

func drawLimits(t *rapid.T) []LimitRangeItem {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) LimitRangeItem {
		l := LimitRangeItem{Type: rapid.SampledFrom([]corev1.LimitType{"Container", "Pod"}).Draw(t, "type"), Min: Amounts{}, Max: Amounts{}, MaxLimitRequestRatio: Amounts{}}
		name := rapid.SampledFrom([]corev1.ResourceName{cpu, memory}).Draw(t, "resource")
		switch rapid.IntRange(0, 2).Draw(t, "bound") {
		case 0:
			l.Min[name] = drawQuantity(t, name)
		case 1:
			l.Max[name] = drawQuantity(t, name)
		default:
			l.MaxLimitRequestRatio[name] = milli.Times(rapid.Int64Range(1000, 9000).Draw(t, "ratio"))
		}
		return l
	}), 0, 3).Draw(t, "limits")
}

func TestNoRequestIsLeftAboveItsLimit(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		after := drawRatios(t).Apply(drawPod(t, false), drawLimits(t))
		for _, c := range after.AllContainers() {
			for name, limit := range c.Resources.Limits {
				if limit.lessThan(c.Resources.Requests[name]) || limit.Sign() <= 0 {
					t.Fatal(describe(after))
				}
			}
		}
	})
}

// TestASecondCallChangesNothing goes through the patch and JSON, as the API server does.
func TestASecondCallChangesNothing(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		r, limits := drawRatios(t), drawLimits(t)
		document, err := json.Marshal(drawPod(t, false))
		must(t, err)
		var wanted string
		for call := range 2 {
			var pod Pod
			must(t, json.Unmarshal(document, &pod))
			before, after := describe(pod), r.Apply(pod, limits)
			operations, err := Patch(pod, after)
			must(t, err)
			if describe(pod) != before {
				t.Fatalf("Apply has changed its argument from %s to %s", before, describe(pod))
			} else if call == 1 && len(operations) > 0 {
				t.Fatalf("the first call gave %s, and the second %s", wanted, describe(after))
			}
			text, err := json.Marshal(operations)
			must(t, err)
			patch, err := jsonpatch.DecodePatch(text)
			must(t, err)
			document, err = patch.Apply(document)
			must(t, err)
			wanted = describe(after)
		}
	})
}

func TestAPodLevelRequestNeverReducesOneContainerToRaiseAnother(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		r, pod := drawRatios(t), WithDefaults(drawPod(t, false), nil)
		unconstrained := r.Apply(pod, nil).AllContainers()
		pod.Spec.Resources.Requests = Amounts{}
		for _, name := range []corev1.ResourceName{cpu, memory} {
			room := drawQuantity(t, name).Times(rapid.Int64Range(0, 1).Draw(t, "roomy"))
			pod.Spec.Resources.Requests[name] = pod.Peak(func(r Resources) Quantity { return r.Requests[name] }).Plus(room).atLeast(milli)
		}
		after := r.Apply(pod, nil)
		for name, own := range pod.Spec.Resources.Requests {
			if own.lessThan(after.Peak(func(r Resources) Quantity { return r.Requests[name] })) {
				t.Fatalf("%s requests more %s than the pod's %s", describe(after), name, &own)
			}
			for i, c := range after.AllContainers() {
				original, byRules, got := pod.AllContainers()[i].Resources.Requests[name], unconstrained[i].Resources.Requests[name], c.Resources.Requests[name]
				if got.lessThan(original.atMost(byRules)) || byRules.lessThan(got) {
					t.Fatalf("container %d asked for %s of %s, the rules give it %s, and it gets %s", i, &original, name, &byRules, &got)
				}
			}
		}
		if again := r.Apply(after, nil); !slices.EqualFunc(after.AllContainers(), again.AllContainers(), func(a, b Container) bool { return a.Resources.Requests.equal(b.Resources.Requests) }) {
			t.Fatalf("the first call gave %s, and the second %s", describe(after), describe(again))
		}
	})
}

// firstViolated returns the first limit that a pod violates, computed as the API server does.
func firstViolated(pod Pod, limits []LimitRangeItem) *LimitRangeItem {
	for _, l := range limits {
		for _, name := range []corev1.ResourceName{cpu, memory} {
			request, limit := func(r Resources) Quantity { return r.Requests[name] }, func(r Resources) Quantity { return r.Limits[name] }
			pairs := []interval{{pod.Peak(request), pod.Peak(limit)}}
			if l.Type == corev1.LimitTypeContainer {
				pairs = nil
				for _, c := range pod.AllContainers() {
					pairs = append(pairs, interval{request(c.Resources), limit(c.Resources)})
				}
			}
			for _, p := range pairs {
				upper, hasMax := l.Max[name]
				ratio, hasRatio := l.MaxLimitRequestRatio[name]
				if p.lower.lessThan(l.Min[name]) || hasMax && upper.lessThan(p.upper) ||
					hasRatio && float64(p.upper.MilliValue())/float64(p.lower.MilliValue())*1000 > float64(ratio.MilliValue()) {
					return &l
				}
			}
		}
	}
	return nil
}

func TestAPodThatFitsItsLimitRangesStillDoes(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		pod := WithDefaults(drawPod(t, true), nil)
		var limits []LimitRangeItem
		for _, l := range drawLimits(t) {
			if firstViolated(pod, []LimitRangeItem{l}) == nil {
				limits = append(limits, l)
			}
		}
		after := drawRatios(t).Apply(pod, limits)
		if l := firstViolated(after, limits); l != nil {
			text, _ := json.Marshal(l)
			t.Fatalf("%s becomes %s, which violates %s", describe(pod), describe(after), text)
		}
	})
}

func TestTheArithmeticIsExact(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		bytes := rapid.Int64Range(1<<20, 1<<62).Draw(t, "bytes")
		r := ratios(rapid.Int64Range(1, 10000).Draw(t, "CPU limit"), rapid.Int64Range(1, 100).Draw(t, "CPU request"), rapid.Int64Range(1, 100).Draw(t, "memory request"))
		var pod Pod
		pod.Spec.Containers = []Container{{Resources: Resources{Limits: Amounts{memory: fromInt(bytes)}}}}
		got := r.Apply(pod, nil).Spec.Containers[0].Resources

		part := func(n, numerator, denominator int64) int64 {
			product := new(big.Int).Mul(big.NewInt(n), big.NewInt(numerator))
			return product.Quo(product, big.NewInt(denominator)).Int64()
		}
		limit := max(1, part(bytes, r[LimitCPUToMemory]*10, 1<<30))
		want := Resources{
			Requests: Amounts{memory: fromInt(max(1<<20, part(bytes, r[MemoryRequestToLimit], 100e6)*1e6)), cpu: milli.Times(max(1, part(limit, r[CPURequestToLimit], 100)))},
			Limits:   Amounts{memory: fromInt(bytes), cpu: milli.Times(limit)},
		}
		if !got.Requests.equal(want.Requests) || !got.Limits.equal(want.Limits) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
