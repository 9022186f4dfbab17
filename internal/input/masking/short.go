package masking

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A short value can appear by chance, as 1 does in "1 of 2 ready". Masking it there would damage the
// message, and reveal the value to anyone who knows the message. So the shorter a value is, the more
// context it needs to be masked.
const (
	// anywhereLength is the length from which a value is masked even within a word.
	anywhereLength = 6
	// wordLength is the length from which it is masked wherever it is a whole word.
	wordLength = 4
)

// maskOne masks one value in a text.
func maskOne(text, value string) string {
	if len(value) >= anywhereLength {
		return strings.ReplaceAll(text, value, Masked)
	}
	var masked strings.Builder
	copied := 0
	for from := 0; value != ""; {
		i := strings.Index(text[from:], value)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(value)
		if from = start + 1; shouldMask(text[:start], value, text[end:]) {
			masked.WriteString(text[copied:start] + Masked)
			copied, from = end, end
		}
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}

// shouldMask reports whether the text before and after a short value shows that the match is not a coincidence.
func shouldMask(before, value, after string) bool {
	isFlag := len(value) == 1 || value == "true" || value == "false"
	switch {
	case before == "" && after == "":
		return !isFlag
	case len(value) >= wordLength && !isFlag && isWord(before, after):
		return true
	}
	return isQuoted(before, after) || followsKey(before, after)
}

// isWord reports whether the value is a whole word. web-1, shop/web and 1.2 each count as one word.
func isWord(before, after string) bool {
	const joiners = "-_./"
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, joiners))
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, joiners))
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !inWord(previous) && !inWord(next)
}

func isQuoted(before, after string) bool {
	for _, quote := range []string{`"`, `\"`, `'`, "`"} {
		if strings.HasSuffix(before, quote) && strings.HasPrefix(after, quote) {
			return true
		}
	}
	return false
}

// followsKey recognizes key=VALUE, key: VALUE, map[key:VALUE] and user:VALUE@host.
func followsKey(before, after string) bool {
	const closers = "\r\n,;:)]}\"'"
	endsAt := func(ends string) bool { return after == "" || strings.ContainsAny(after[:1], ends) }
	switch {
	case strings.HasSuffix(strings.TrimSuffix(before, " "), "="):
		return endsAt(closers + " \t&")
	case strings.HasSuffix(before, ": "):
		return endsAt(closers)
	case strings.HasSuffix(before, ":"):
		return strings.HasPrefix(after, "@") || strings.Contains(before, "map[") && endsAt(" ]")
	}
	return false
}
