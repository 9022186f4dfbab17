package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	// escapes matches the JSON escapes that the YAML parser rejects. It also matches an escaped backslash,
	// so that the text after one is not taken for an escape.
	escapes = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)
	// unprintable matches characters that JSON allows unescaped, but that YAML rejects or treats as line breaks.
	unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)
)

// PrepareYAML rewrites the valid YAML and JSON that the YAML parser cannot read. Line numbers do not
// change. The text must already have passed through DecodeText.
func PrepareYAML(data []byte) []byte {
	// YAML allows U+FEFF before each document, and concatenated files have it there. The parser would make it part of a key.
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
	if !json.Valid(data) {
		return data
	}
	data = unprintable.ReplaceAllFunc(data, func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(char)[0]) })
	// JSON may escape a slash, or write an emoji as a surrogate pair. Its tabs can only be between values,
	// so they can become spaces.
	return escapes.ReplaceAllFunc(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var text string
		if escape[1] == '\\' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
			return escape
		}
		return []byte(text)
	})
}
