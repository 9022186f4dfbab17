package overcommit

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func read[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// ratios returns the ratios for the CPU limit, the CPU request and the memory request.
func ratios(cpuLimit, cpuRequest, memoryRequest int64) Ratios {
	return Ratios{LimitCPUToMemory: cpuLimit, CPURequestToLimit: cpuRequest, MemoryRequestToLimit: memoryRequest}
}

// describe returns each container's CPU and memory, as request/limit.
func describe(pod Pod) string {
	var containers []string
	for _, c := range pod.AllContainers() {
		show := func(a Amounts, name corev1.ResourceName) string {
			if q, has := a[name]; has {
				return q.String()
			}
			return "-"
		}
		r := c.Resources
		containers = append(containers, fmt.Sprintf("%s/%s %s/%s", show(r.Requests, cpu), show(r.Limits, cpu), show(r.Requests, memory), show(r.Limits, memory)))
	}
	return strings.Join(containers, ", ")
}

func TestRules(t *testing.T) {
	one := func(resources string) string { return "containers: [{resources: {" + resources + "}}]" }
	usual := ratios(200, 25, 50)
	for reason, c := range map[string]struct {
		ratios             Ratios
		spec, limits, want string
	}{
		"a large pod":                          {usual, one("limits: {memory: 16Gi, cpu: 8000m}"), "", "8/32 8Gi/16Gi"},
		"a small pod":                          {usual, one("limits: {memory: 512Mi, cpu: 500m}"), "", "250m/1 256Mi/512Mi"},
		"memory rounds down to a MiB":          {ratios(0, 0, 50), one("limits: {memory: 3Mi}"), "", "-/- 1Mi/3Mi"},
		"decimal memory rounds down to a MB":   {ratios(0, 0, 50), one("limits: {memory: 1001M}"), "", "-/- 500M/1001M"},
		"bytes count as decimal":               {ratios(0, 0, 50), one("limits: {memory: 1073741824}"), "", "-/- 536M/1073741824"},
		"each result has a floor":              {ratios(1, 1, 1), one("limits: {memory: 2M}"), "", "1m/1m 1Mi/2M"},
		"the limit wins over the floor":        {ratios(0, 0, 50), one("limits: {memory: 512Ki}"), "", "-/- 512Ki/512Ki"},
		"floating point would give 28":         {ratios(0, 29, 29), one("limits: {memory: 100Mi, cpu: 100m}"), "", "29m/100m 29Mi/100Mi"},
		"nothing overflows":                    {ratios(10000, 100, 50), one("limits: {memory: 6Ei}"), "", "644245094400/644245094400 3Ei/6Ei"},
		"no limit, no rule":                    {usual, one("requests: {cpu: 1, memory: 1Gi}"), "", "1/- 1Gi/-"},
		"a limit of zero is none":              {usual, one("limits: {cpu: 0, memory: 0}"), "", "-/0 -/0"},
		"a CPU limit alone is enough":          {usual, one("limits: {cpu: 1}"), "", "250m/1 -/-"},
		"a request follows its limit down":     {ratios(100, 0, 0), one("limits: {memory: 512Mi, cpu: 4}, requests: {cpu: 2}"), "", "500m/500m -/512Mi"},
		"a request that fits stays":            {ratios(100, 0, 0), one("limits: {memory: 8Gi, cpu: 4}, requests: {cpu: 2}"), "", "2/8 -/8Gi"},
		"the next rule uses the clamped limit": {usual, one("limits: {memory: 16Gi}"), "[{type: Container, max: {cpu: 8}}, {type: Container, max: {cpu: 4}}]", "1/4 8Gi/16Gi"},
		"the highest minimum counts":           {usual, one("limits: {memory: 256Mi}"), "[{type: Container, min: {cpu: 600m, memory: 200Mi}}, {type: Container, min: {memory: 150Mi}}]", "600m/600m 200Mi/256Mi"},
		"a ratio raises requests":              {usual, one("limits: {memory: 1Gi}"), "[{type: Container, maxLimitRequestRatio: {cpu: 3, memory: 1}}]", "667m/2 1Gi/1Gi"},
		"a claim's limits are not a pod's":     {usual, one("limits: {memory: 1Gi}"), "[{type: PersistentVolumeClaim, min: {memory: 1Gi}}]", "500m/2 512Mi/1Gi"},
		"a pod's maximum is divided":           {ratios(200, 0, 0), "containers: [{resources: {limits: {memory: 1Gi}}}, {resources: {limits: {memory: 1Gi}}}, {resources: {limits: {cpu: 1}}}]", "[{type: Pod, max: {cpu: 3}}]", "1/1 -/1Gi, 1/1 -/1Gi, -/1 -/-"},
		"a pod's minimum is reached":           {ratios(0, 0, 50), "containers: [{resources: {limits: {memory: 100Mi}}}, {resources: {limits: {memory: 100Mi}}}]", "[{type: Pod, min: {memory: 180Mi}}]", "-/- 100Mi/100Mi, -/- 80Mi/100Mi"},
		"an init container runs alone":         {usual, "initContainers: [{resources: {limits: {memory: 1Gi}}}], " + one("limits: {memory: 1Gi}"), "[{type: Pod, max: {cpu: 2}}]", "500m/2 512Mi/1Gi, 500m/2 512Mi/1Gi"},
		"a sidecar counts towards the total":   {usual, "initContainers: [{restartPolicy: Always, resources: {limits: {memory: 1Gi}}}], " + one("limits: {memory: 1Gi}"), "[{type: Pod, max: {cpu: 2}}]", "250m/1 512Mi/1Gi, 250m/1 512Mi/1Gi"},
		"a sidecar is not reduced for a raise": {ratios(0, 0, 50), "resources: {requests: {memory: 512Mi}}, initContainers: [{restartPolicy: Always, resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi}}}], " + one("requests: {memory: 256Mi}, limits: {memory: 8Gi}"), "", "-/- 64Mi/128Mi, -/- 448Mi/8Gi"},
		"raises share the room that is left":   {ratios(0, 50, 0), "resources: {requests: {cpu: 500m}}, containers: [{resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}, {resources: {requests: {cpu: 100m}, limits: {cpu: 1800m}}}]", "", "200m/1 -/-, 300m/1800m -/-"},
		"a rule's reduction makes room":        {ratios(0, 50, 0), "resources: {requests: {cpu: 500m}}, containers: [{resources: {requests: {cpu: 400m}, limits: {cpu: 400m}}}, {resources: {requests: {cpu: 100m}, limits: {cpu: 2}}}]", "", "200m/400m -/-, 300m/2 -/-"},
		"the floor reduces no other container": {ratios(0, 0, 50), "resources: {requests: {memory: 64Mi}}, containers: [{resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi}}}, {resources: {requests: {memory: 0}, limits: {memory: 1Gi}}}]", "", "-/- 64Mi/128Mi, -/- 0/1Gi"},
		"containers fit the pod's own values":  {usual, "resources: {limits: {cpu: 1}, requests: {memory: 100Mi}}, " + one("limits: {memory: 1Gi}"), "", "250m/1 100Mi/1Gi"},
	} {
		if got := describe(c.ratios.Apply(read[Pod](t, "spec: {"+c.spec+"}"), read[[]LimitRangeItem](t, c.limits))); got != c.want {
			t.Errorf("%s: got %s, want %s", reason, got, c.want)
		}
	}
}

func TestASecondCallAddsToTheAnnotation(t *testing.T) {
	const first = `{"app":{"limits":{"memory":"1Gi"}}}`
	pod := read[Pod](t, `{metadata: {annotations: {flotilla.oam.dev/asked-resources: '`+first+`'}}, spec: {containers: [
  {name: app, resources: {limits: {memory: 1Gi}, requests: {memory: 600Mi}}}, {name: injected, resources: {limits: {memory: 2Gi}}}]}}`)
	patch, err := Patch(pod, ratios(0, 0, 50).Apply(pod, nil))
	got, _ := json.Marshal(patch)
	const want = `[{"op":"add","path":"/spec/containers/0/resources/requests","value":{"memory":"512Mi"}},` +
		`{"op":"add","path":"/spec/containers/1/resources/requests","value":{"memory":"1Gi"}},` +
		`{"op":"add","path":"/metadata/annotations/flotilla.oam.dev~1asked-resources","value":"{\"app\":{\"limits\":{\"memory\":\"1Gi\"}},\"injected\":{\"limits\":{\"memory\":\"2Gi\"}}}"}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestQuantitiesOutOfRangeAreRefused(t *testing.T) {
	for _, text := range []string{`"1e-999999999"`, `"1e999999999"`, `"10E"`, `"-1"`, `"1GB"`, `true`, `"` + strings.Repeat("9", 1<<20) + `"`} {
		if err := json.Unmarshal([]byte(text), &Quantity{}); err == nil {
			t.Errorf("%.20s is accepted", text)
		}
	}
}
