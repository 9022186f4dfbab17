package notification

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// teams is the format of the Workflows trigger "When a Teams webhook request is received", which takes Adaptive
// Cards: https://learn.microsoft.com/connectors/teams.
type teams struct{}

type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string `json:"contentType"`
	// ContentURL must be present, and null.
	ContentURL *string      `json:"contentUrl"`
	Content    adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string          `json:"$schema"`
	Type    string          `json:"type"`
	Version string          `json:"version"`
	Body    []richTextBlock `json:"body"`
	Teams   teamsLayout     `json:"msteams"`
}

type teamsLayout struct {
	Width string `json:"width"`
}

// A richTextBlock has no markup, whereas a TextBlock or a FactSet would read users' text as Markdown.
type richTextBlock struct {
	Type    string    `json:"type"`
	Spacing string    `json:"spacing,omitempty"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Size     string `json:"size,omitempty"`
	Weight   string `json:"weight,omitempty"`
	Color    string `json:"color,omitempty"`
	FontType string `json:"fontType,omitempty"`
	IsSubtle bool   `json:"isSubtle,omitempty"`
}

var teamsColors = map[tone]string{good: "Good", warning: "Warning", bad: "Attention"}

// maxCardLines limits the lines of a detail, because each one is a block that adds to the card's size.
const maxCardLines = 12

func (teams) encode(m Message) ([]byte, http.Header, error) {
	c := newChatMessage(m)
	body := []richTextBlock{
		cardLine("", textRun{Text: c.title, Size: "Large", Weight: "Bolder", Color: teamsColors[c.tone]}),
		cardLine("", textRun{Text: cmp.Or(c.summary, c.title)}),
	}
	for _, d := range c.details {
		body = append(body, cardLine("", textRun{Text: d.label, Weight: "Bolder"}))
		// Not every client breaks a line inside a block.
		for _, line := range strings.SplitN(d.text, "\n", maxCardLines) {
			run := textRun{Text: line}
			if d.isCode {
				run.FontType = "Monospace"
			}
			if line != "" {
				body = append(body, cardLine("None", run))
			}
		}
	}
	body = append(body, cardLine("", textRun{Text: c.footer, Size: "Small", IsSubtle: true}))
	return encodeJSON("application/json", teamsMessage{Type: "message", Attachments: []teamsAttachment{{
		ContentType: "application/vnd.microsoft.card.adaptive",
		Content: adaptiveCard{
			Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2",
			Body: body, Teams: teamsLayout{Width: "Full"},
		},
	}}})
}

func cardLine(spacing string, run textRun) richTextBlock {
	run.Type = "TextRun"
	return richTextBlock{Type: "RichTextBlock", Spacing: spacing, Inlines: []textRun{run}}
}

// explain reads the code of an error from Power Automate, which runs the workflow.
func (teams) explain(answer []byte) (explanation, bool) {
	var body struct{ Error struct{ Code string } }
	if json.Unmarshal(answer, &body) != nil {
		return explanation{}, false
	}
	switch code := body.Error.Code; code {
	case "WorkflowTriggerIsNotEnabled":
		return explanation{Retry, code, "turn the workflow on in Teams, or put the URL of a new one in the Secret"}, true
	case "DirectApiAuthorizationRequired":
		return explanation{Retry, code, "let anyone trigger the workflow, and put its whole URL in the Secret"}, true
	}
	return explanation{}, false
}
