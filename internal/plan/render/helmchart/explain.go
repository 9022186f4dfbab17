package helmchart

import (
	"fmt"
	"regexp"
	"strings"
)

// Helm's errors are plain text, and these patterns match their wording. A failure inside include or tpl is wrapped once
// for each call, and the wrapping of tpl quotes the whole value.
var (
	// rewritten matches a syntax error, or a message from the chart's author.
	rewritten = regexp.MustCompile(`(?s)^(parse|execution) error at \((.+?:\d+)(?::\d+)?\): (.*)`)
	frame     = regexp.MustCompile(`(?s)template: ([^\s:]+:\d+)(?::\d+)?: (?:executing "[^"]*" at <(.*?)>: )?`)
)

// explain rewords an error from Helm's engine so that it starts with the file, the line and the cause.
func explain(err error) error {
	text := err.Error()
	if match := rewritten.FindStringSubmatch(text); match != nil {
		fix := map[string]string{"parse": "correct the chart", "execution": "correct the values"}[match[1]]
		return fmt.Errorf("%s: %s; %s", match[2], strings.Join(strings.Fields(match[3]), " "), fix)
	}
	frames := frame.FindAllStringSubmatch(text, -1)
	if len(frames) == 0 {
		return fmt.Errorf("%w; correct the values or the chart", err)
	}
	place := frames[0][1]
	for _, f := range frames {
		if strings.Contains(f[1], "/") { // The text that tpl renders is in no file.
			place = f[1]
		}
	}
	last := frames[len(frames)-1]
	cause := strings.TrimPrefix(text[strings.LastIndex(text, last[0])+len(last[0]):], "error calling call: ")
	if expression := last[2]; expression != "" && !strings.Contains(expression, interceptedAPI) {
		cause = expression + ": " + cause
	}
	return fmt.Errorf("%s: %s; correct the values or the chart", place, cause)
}
