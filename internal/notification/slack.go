package notification

import (
	"cmp"
	"net/http"
	"strings"
)

// slack is the format of Slack's incoming webhooks: https://docs.slack.dev/reference/block-kit.
type slack struct{}

type slackMessage struct {
	// Text is shown where blocks are not, as in a phone's notification.
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string         `json:"type"`
	Text     *slackElement  `json:"text,omitempty"`
	Elements []slackElement `json:"elements,omitempty"`
}

type slackElement struct {
	Type     string         `json:"type"`
	Text     string         `json:"text,omitempty"`
	Style    slackStyle     `json:"style,omitzero"`
	Elements []slackElement `json:"elements,omitempty"`
}

type slackStyle struct {
	Bold bool `json:"bold"`
}

var slackSymbols = map[tone]string{good: "✅ ", warning: "⚠️ ", bad: "❌ "}

// encode puts users' text in rich text, which has no markup. Unlike a plain section, that can show a command as code.
func (slack) encode(m Message) ([]byte, http.Header, error) {
	c := newChatMessage(m)
	summary := cmp.Or(c.summary, c.title)
	body := []slackElement{slackParagraph("rich_text_section", summary, slackStyle{})}
	for _, d := range c.details {
		kind := "rich_text_section"
		if d.isCode {
			kind = "rich_text_preformatted"
		}
		body = append(body, slackParagraph("rich_text_section", d.label, slackStyle{Bold: true}), slackParagraph(kind, d.text, slackStyle{}))
	}
	return encodeJSON("application/json", slackMessage{
		Text: strings.ReplaceAll(summary, "&", "&amp;"),
		Blocks: []slackBlock{
			{Type: "header", Text: &slackElement{Type: "plain_text", Text: slackSymbols[c.tone] + c.title}},
			{Type: "rich_text", Elements: body},
			{Type: "context", Elements: []slackElement{{Type: "plain_text", Text: c.footer}}},
		},
	})
}

func slackParagraph(kind, text string, style slackStyle) slackElement {
	return slackElement{Type: kind, Elements: []slackElement{{Type: "text", Text: text, Style: style}}}
}

// explain reads the code that Slack sends as the whole body of an error.
func (slack) explain(answer []byte) (explanation, bool) {
	switch code := strings.TrimSpace(string(answer)); code {
	case "invalid_payload", "invalid_blocks", "no_text":
		return explanation{Refused, code, "report this as a bug in Flotilla"}, true
	case "channel_is_archived", "channel_not_found", "user_not_found":
		return explanation{Retry, code, "restore the channel, or put the URL of a webhook for another channel in the Secret"}, true
	case "action_prohibited", "posting_to_general_channel_denied":
		return explanation{Retry, code, "ask an administrator of Slack to let the webhook post in its channel"}, true
	case "invalid_token", "no_active_hooks", "no_service", "no_service_id", "no_team", "team_disabled":
		return explanation{Retry, code, "create a new incoming webhook in Slack, and put its URL in the Secret"}, true
	}
	return explanation{}, false
}
