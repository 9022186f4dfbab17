package yamlfile

import (
	"bytes"
	"encoding/json"
	"regexp"
)

var (
	byteOrderMark = []byte("\ufeff")
	// escapes matches an escaped backslash too, so that what follows it is left alone.
	escapes = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)
)

// normalised undoes what the YAML parser would stumble over, and keeps every line where it is.
func normalised(data []byte) []byte {
	// Files that were joined keep their marks.
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, byteOrderMark), append([]byte("\n"), byteOrderMark...), []byte("\n"))
	if !json.Valid(data) {
		return data
	}
	// JSON may escape a slash, or an emoji as two halves. It has tabs only between values.
	return escapes.ReplaceAllFunc(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), func(escape []byte) []byte {
		var text string
		if escape[1] == '\\' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
			return escape
		}
		return []byte(text)
	})
}
