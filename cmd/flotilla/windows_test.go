package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// The manual quotes these messages.
func TestTheExampleWindowsOpenWhenTheySay(t *testing.T) {
	text, err := os.ReadFile("../../examples/windows.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var windows []v1alpha1.DeploymentWindow
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var window v1alpha1.DeploymentWindow
		if err := yaml.UnmarshalStrict([]byte(document), &window); err != nil {
			t.Fatal(err)
		}
		windows = append(windows, window)
	}
	for at, want := range map[string]string{
		"2030-03-07T15:59:00Z": "",
		"2030-03-07T16:00:00Z": "DeploymentWindow office-hours (Monday to Thursday, 9 to 17 in Berlin) allows deployments only at other times; " +
			"the next window opens at 2030-03-11T08:00:00Z",
		"2030-12-23T12:00:00Z": "DeploymentWindow year-end (Year-end freeze) denies deployments now; the next window opens at 2031-01-02T08:00:00Z",
	} {
		now, err := time.Parse(time.RFC3339, at)
		if err != nil {
			t.Fatal(err)
		}
		if got := rollout.NewWindows(windows, now).For([]string{"prod"}).Closed; got != want {
			t.Errorf("at %s:\n got %q\nwant %q", at, got, want)
		}
	}
}
