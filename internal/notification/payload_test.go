package notification

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"github.com/google/go-cmp/cmp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var update = flag.Bool("update", false, "write the payloads to testdata")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPayloads(t *testing.T) {
	for _, kind := range allTypes {
		t.Run(string(kind), func(t *testing.T) {
			var got bytes.Buffer
			must(t, json.Indent(&got, deliver(t, kind, currentKey, rolledBack()).body, "", "  "))
			got.WriteString("\n")
			file := filepath.Join("testdata", strings.ToLower(string(kind))+".json")
			if *update {
				must(t, os.WriteFile(file, got.Bytes(), 0o644))
			}
			want, err := os.ReadFile(file)
			must(t, err)
			if diff := cmp.Diff(string(want), got.String()); diff != "" {
				t.Errorf("-want +got; -update writes %s:\n%s", file, diff)
			}
		})
	}
}

func TestAWebhookGetsACloudEvent(t *testing.T) {
	m := rolledBack()
	got := deliver(t, v1alpha1.TargetWebhook, currentKey, m)
	if mediaType := got.header.Get("Content-Type"); !strings.HasPrefix(mediaType, cloudevents.ApplicationCloudEventsJSON) {
		t.Errorf("Content-Type is %q, which is not structured mode", mediaType)
	}
	var event cloudevents.Event
	must(t, json.Unmarshal(got.body, &event))
	must(t, event.Validate())
	if event.ID() != m.ID || got.header.Get("webhook-id") != m.ID || !event.Time().Equal(m.Time) {
		t.Errorf("got webhook-id %s and %s\nwant the ID %s and the time %s", got.header.Get("webhook-id"), event, m.ID, m.Time)
	}
	var data Message
	must(t, event.DataAs(&data))
	m.ClusterCount = len(m.Clusters)
	if diff := cmp.Diff(m, data); diff != "" {
		t.Errorf("a program needs the text unchanged; -want +got:\n%s", diff)
	}
}

func TestAWebhookCanVerifyWithEitherKey(t *testing.T) {
	previousKey, otherKey := keyOf("p", 64), keyOf("o", 24)
	got := deliver(t, v1alpha1.TargetWebhook, currentKey+"\n"+previousKey, rolledBack())
	for key, valid := range map[string]bool{currentKey: true, previousKey: true, otherKey: false} {
		verifier, err := standardwebhooks.NewWebhook(key)
		must(t, err)
		if err := verifier.Verify(got.body, got.header); (err == nil) != valid {
			t.Errorf("with %s: got %v, want valid to be %t", key, err, valid)
		}
		if verifier.Verify(bytes.Replace(got.body, []byte("RolledBack"), []byte("Succeeded"), 1), got.header) == nil {
			t.Errorf("with %s, an event with another type is valid", key)
		}
	}
}

// fieldsOf returns the values of every field of a name, at any depth of a JSON document.
func fieldsOf(t *testing.T, document []byte, name string) (values []string) {
	t.Helper()
	var walk func(any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			if value, isText := node[name].(string); isText {
				values = append(values, value)
			}
			for _, value := range node {
				walk(value)
			}
		}
	}
	var root any
	must(t, json.Unmarshal(document, &root))
	walk(root)
	return values
}

func messageWith(text string, clusters int) Message {
	m := rolledBack()
	m.Subject = Subject{Kind: "Application", Namespace: "default", Name: text[:min(len(text), 253)]}
	m.Summary, m.Cause, m.Command = text, text, text[:min(len(text), maxCommand)]
	m.Clusters = slices.Repeat([]string{m.Subject.Name}, clusters)
	return m
}

func TestUsersTextMakesNoLinkAndNoMention(t *testing.T) {
	cases := map[string]string{
		"Markup":    "<!channel> <https://example.com|a> <at>all</at> [a](https://example.com) @here",
		"Invisible": "example\u200b.\u00adcom https:\u2060//a \u202e \x1b[2J",
		// Cutting this makes a domain name of what was none.
		"Cut": strings.Repeat("x", maxSummary-len("example.com...")) + "example.comxxxxx",
	}
	for name, text := range cases {
		for _, kind := range chatTypes {
			t.Run(name+"/"+string(kind), func(t *testing.T) {
				body := deliver(t, kind, "", messageWith(text, 1)).body
				texts := strings.ReplaceAll(strings.Join(fieldsOf(t, body, "text"), "\n"), `\@`, "")
				if !strings.Contains(texts, "example[.]com") {
					t.Errorf("the text is lost:\n%s", texts)
				}
				for _, sign := range []string{"<", ">", "https://", "example.com...", "example.com ", "@here", "\u202e", "\x1b"} {
					if strings.Contains(texts, sign) {
						t.Errorf("%q is in:\n%s", sign, texts)
					}
				}
				for _, element := range fieldsOf(t, body, "type") {
					if slices.Contains([]string{"mrkdwn", "markdown", "TextBlock", "FactSet"}, element) {
						t.Errorf("a %s reads its text as markup", element)
					}
				}
			})
		}
	}
}

func TestPayloadsStayWithinTheServicesLimits(t *testing.T) {
	// Each of these grows most in one of the encodings.
	for _, unit := range []string{"x", "<", "&", `"`, ".co", " @a", "😀", "\xff", "<\n", "\u2028x"} {
		m := messageWith(strings.Repeat(unit, 50_000), 1000)
		for _, text := range fieldsOf(t, deliver(t, v1alpha1.TargetSlack, "", m).body, "text") {
			if size := len(utf16.Encode([]rune(text))); size == 0 || size > 3000 {
				t.Errorf("%q: Slack gets a text of %d characters", unit, size)
			}
		}
		// Teams is known to count two bytes for a character.
		if body := deliver(t, v1alpha1.TargetTeams, "", m).body; max(len(body), 2*utf8.RuneCount(body)) > 28_000 {
			t.Errorf("%q: Teams gets %d bytes in %d characters", unit, len(body), utf8.RuneCount(body))
		}
	}
	// Names of objects are ASCII, so only the free text grows.
	m := messageWith(strings.Repeat(`"`, 50_000), 1000)
	m.Clusters = slices.Repeat([]string{strings.Repeat("x", 253)}, 1000)
	if size := len(deliver(t, v1alpha1.TargetWebhook, currentKey, m).body); size > 20_000 {
		t.Errorf("a webhook gets %d bytes, which is more than Standard Webhooks recommends", size)
	}
}

func TestChatDetails(t *testing.T) {
	cases := map[string]struct {
		reason string
		m      Message
		want   []detail
	}{
		"None":        {"A label has no use without its text.", Message{Cause: " \n\u200b"}, nil},
		"LongCommand": {"A command is never cut.", Message{Command: strings.Repeat("x", maxCommand+1)}, nil},
		"ManyClusters": {
			"Those that are not named are counted.", Message{Clusters: slices.Repeat([]string{"a"}, 1000)},
			[]detail{{label: "Clusters", text: "a, a, a, a, a, a, a, a, a, a and 990 more"}},
		},
		"CountedClusters": {
			"The caller may have kept only a few names.", Message{Clusters: []string{"a"}, ClusterCount: 3},
			[]detail{{label: "Clusters", text: "a and 2 more"}},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, newChatMessage(c.m.bounded()).details, cmp.AllowUnexported(detail{})); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", c.reason, diff)
			}
		})
	}
}

func TestAnIDDependsOnWherePartsEnd(t *testing.T) {
	if NewID("ab", "c") == NewID("a", "bc") {
		t.Error("two events have one ID")
	}
}
