package input

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var savedEncodings = map[string]encoding.Encoding{
	"UTF8":              unicode.UTF8,
	"UTF8WithBOM":       unicode.UTF8BOM,
	"UTF16LittleEndian": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"UTF16BigEndian":    unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func savedAs(t *testing.T, e encoding.Encoding, text string) io.Reader {
	t.Helper()
	saved, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReader(saved)
}

func TestDecodeText(t *testing.T) {
	const want = "town: Zürich 😀\n"
	for name, e := range savedEncodings {
		// A pipe may deliver the byte-order mark in pieces.
		if got, err := io.ReadAll(DecodeText(iotest.OneByteReader(savedAs(t, e, want)))); err != nil || string(got) != want {
			t.Errorf("%s: got %q and the error %v, want %q", name, got, err, want)
		}
	}
}

func TestEncodingAndLineEndingsDoNotChangeTheResult(t *testing.T) {
	read := func(file io.Reader) string {
		documents, err := ReadYAML("f", file)
		result := fmt.Sprint(err)
		for _, document := range documents {
			result += fmt.Sprintf(" %s at %s", document.JSON, document.Position("b"))
		}
		return result
	}
	for text, want := range map[string]string{
		"a: Zürich\nb: |\n  one\n  two\n":                 `<nil> {"a":"Zürich","b":"one\ntwo\n"} at f:2`,
		"{\n\t\"a\": 1,\n\t\"b\": \"\\ud83d\\ude00\\/\"}": `<nil> {"a":1,"b":"😀/"} at f:3`,
		"a:\n\tb: 1\n": "f: yaml: line 2: found character that cannot start any token; note that line 2 is indented with a tab; use spaces",
	} {
		for name, e := range savedEncodings {
			for _, ending := range []string{"\n", "\r\n"} {
				if got := read(savedAs(t, e, strings.ReplaceAll(text, "\n", ending))); got != want {
					t.Errorf("%s with %q:\n got %s\nwant %s", name, ending, got, want)
				}
			}
		}
	}
}
