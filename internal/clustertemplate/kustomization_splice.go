package clustertemplate

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v3"
)

// People edit a folder's files, so these functions change the text in place, and keep its layout and comments.

// offset returns where a node begins in the text that it was parsed from.
func offset(text []byte, node *goyaml.Node) int {
	at := len(text) - len(bytes.TrimPrefix(text, []byte("\ufeff")))
	for line, column := 1, 1; at < len(text) && (line < node.Line || column < node.Column); {
		char, size := utf8.DecodeRune(text[at:])
		at, column = at+size, column+1
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", char) && !bytes.HasPrefix(text[at-size:], []byte("\r\n")) {
			line, column = line+1, 1
		}
	}
	return at
}

// replaceScalar replaces a scalar that is on a single line and has no escapes. It keeps the scalar's anchor.
func replaceScalar(text []byte, node *goyaml.Node, with string) []byte {
	quote := map[goyaml.Style]string{goyaml.SingleQuotedStyle: "'", goyaml.DoubleQuotedStyle: `"`}[node.Style]
	at := offset(text, node)
	if node.Anchor != "" {
		at += len("&" + node.Anchor)
	}
	return slices.Concat(text[:at], bytes.Replace(text[at:], []byte(quote+node.Value+quote), []byte(with), 1))
}

// prepend inserts an entry at the start of a map or list. It does nothing to an empty one.
func prepend(text []byte, collection *goyaml.Node, entry string) []byte {
	if len(collection.Content) == 0 {
		return text
	}
	separator := "\n" + strings.Repeat(" ", collection.Column-1)
	switch {
	case collection.Style&goyaml.FlowStyle != 0:
		separator = ", "
	case collection.Kind == goyaml.SequenceNode:
		separator += "-" + strings.Repeat(" ", max(1, collection.Content[0].Column-collection.Column-1))
	}
	if bytes.Contains(text, []byte("\r\n")) {
		separator = strings.ReplaceAll(separator, "\n", "\r\n")
	}
	at := offset(text, collection.Content[0])
	return slices.Concat(text[:at], []byte(entry+separator), text[at:])
}
