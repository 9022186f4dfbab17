package notification

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// linkPunctuation has the characters without which a chat client finds no link and no mention. Browsers read the
// last three as dots.
const linkPunctuation = ":@#.。．｡"

// linkPatterns match the signs of a link or a mention, except for a domain name.
var linkPatterns = []*regexp.Regexp{
	regexp.MustCompile(`://`),
	regexp.MustCompile(`(?i)\b(mailto|tel|sms|sip|callto|skype|slack|msteams):`),
	regexp.MustCompile(`(?i)\bwww\.`),
	regexp.MustCompile(`\d+(\.\d+){3,}`),
	regexp.MustCompile(`(?i)[。．｡][a-z]{2}`),
	regexp.MustCompile(`\B[@#]\pL`),
}

// dotAndLabel matches a dot, and as much of what follows as could be a top-level domain.
var dotAndLabel = regexp.MustCompile(`(?i)\.(xn--|[a-z]+|\pL)`)

// Both services write mentions in angle brackets, such as <!channel> and <at>name</at>.
var angleBrackets = strings.NewReplacer("<", "‹", ">", "›")

// defuse changes a text so that it has no link and no mention: https://example.com becomes https[:]//example[.]com.
// Sending it as plain text is not enough, because Slack's clients also link the addresses that they find there.
func defuse(text string) string { return breakLinks(text, "[", "]") }

// defuseCommand is defuse for a command. A shell drops the backslashes, so a name such as shop.io still works.
func defuseCommand(command string) string { return breakLinks(command, `\`, "") }

// breakLinks puts before and after around the punctuation of each link and mention.
func breakLinks(text, before, after string) string {
	text = angleBrackets.Replace(text)
	inLink := findLinks(text)
	var result strings.Builder
	for i, r := range text {
		if inLink[i] && strings.ContainsRune(linkPunctuation, r) && !endsWord(text[i+utf8.RuneLen(r):]) {
			result.WriteString(before + string(r) + after)
		} else {
			result.WriteRune(r)
		}
	}
	return result.String()
}

// findLinks reports for each byte of a text whether it is part of a sign of a link or a mention.
func findLinks(text string) []bool {
	inLink := make([]bool, len(text))
	for _, pattern := range linkPatterns {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			for i := match[0]; i < match[1]; i++ {
				inLink[i] = true
			}
		}
	}
	for _, match := range dotAndLabel.FindAllStringIndex(text, -1) {
		if dot := match[0]; isTopLevelDomain(text[dot+1 : match[1]]) {
			inLink[dot] = true
		}
	}
	return inLink
}

func endsWord(rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || unicode.IsSpace(next)
}

// isTopLevelDomain tells example.com from spec.replicas. Any internationalized label counts as a domain.
func isTopLevelDomain(label string) bool {
	label = strings.ToLower(label)
	_, delegated := publicsuffix.PublicSuffix("example." + label)
	return delegated || label == "xn--" || label[0] >= utf8.RuneSelf
}
