package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	// escapes matches an escaped backslash too, so that what follows it is left alone.
	escapes = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)
	// unprintable has what JSON may hold as it is, and YAML refuses or takes for a line break.
	unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)
)

// Normalised undoes what the YAML parser would stumble over, and keeps every line where it is.
func Normalised(data []byte) []byte {
	// YAML allows U+FEFF before each document, and concatenated files have it there. The parser would make it part of a key.
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
	if !json.Valid(data) {
		return data
	}
	data = unprintable.ReplaceAllFunc(data, func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(char)[0]) })
	// JSON may escape a slash, or an emoji as two halves. It has tabs only between values.
	return escapes.ReplaceAllFunc(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var text string
		if escape[1] == '\\' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
			return escape
		}
		return []byte(text)
	})
}
