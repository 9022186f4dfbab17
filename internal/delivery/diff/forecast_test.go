package diff

import (
	"fmt"
	"strings"
	"testing"
)

func TestAForecastMasksTheValuesOfSecretsEverywhere(t *testing.T) {
	state := func(password string) State {
		return State{"prod": {
			objectItem(map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"password": password}, "metadata": map[string]any{
				"name": "db", "annotations": map[string]any{"kubectl.kubernetes.io/last-applied-configuration": "an older " + password[:3]},
			}}, false),
			objectItem(map[string]any{"kind": "ConfigMap", "metadata": map[string]any{"name": "db"}, "data": map[string]any{"url": "db://app:" + password + "@db"}}, false),
		}}
	}
	got := Text(compareMasked(state("first-password"), state("second-password"), nil))
	if strings.Contains(got, "-password") || strings.Contains(got, "an older") || !strings.Contains(got, "stringData.password") || !strings.Contains(got, "data.url") {
		t.Errorf("want both changes, and no value of the Secret, got %s", got)
	}
}

func TestAShortenedReportFits(t *testing.T) {
	after := State{}
	for cluster := range 20 {
		for object := range 20 {
			name := fmt.Sprint("c", cluster)
			after[name] = append(after[name], objectItem(map[string]any{
				"kind": "ConfigMap", "metadata": map[string]any{"name": fmt.Sprint("o", cluster, "-", object)}, "data": map[string]any{"text": strings.Repeat("x", 1000)},
			}, false))
		}
	}
	for limit, want := range map[int]string{1 << 20: "", 100 << 10: "long values are left out", 1 << 10: "long values, and some of the changes, are left out"} {
		report := Compare(State{}, after)
		if got := report.Shorten(limit); got != want || len(Text(report)) > limit || len(report.Groups) == 0 {
			t.Errorf("within %d bytes: got %d bytes in %d groups and %q, want %q", limit, len(Text(report)), len(report.Groups), got, want)
		}
	}
}
