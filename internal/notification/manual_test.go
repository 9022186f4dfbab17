package notification

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestEachExampleTargetTakesATest(t *testing.T) {
	text, err := os.ReadFile("../../examples/notifications.yaml")
	must(t, err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var target v1alpha1.NotificationTarget
		must(t, yaml.UnmarshalStrict([]byte(document), &target))
		got := deliver(t, target.Spec.Type, currentKey, NewTest(target.Name, "request", rolledBack().Time))
		if !bytes.Contains(got.body, []byte("NotificationTarget "+target.Name)) {
			t.Errorf("the message does not name %s: %s", target.Name, got.body)
		}
		for _, event := range target.Spec.Events {
			if _, known := headings[event]; !known {
				t.Errorf("%s selects the unknown event %s", target.Name, event)
			}
		}
	}
}

func TestTheManualShowsTheCloudEventThatIsSent(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/notifications.md")
	must(t, err)
	block := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatal("the page has no block of JSON")
	}
	var shown bytes.Buffer
	must(t, json.Compact(&shown, block[1]))
	if diff := cmp.Diff(shown.String(), string(deliver(t, v1alpha1.TargetWebhook, currentKey, rolledBack()).body)); diff != "" {
		t.Errorf("-shown +sent:\n%s", diff)
	}
}
