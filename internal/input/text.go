package input

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns the content of a user's file as UTF-8 without a byte-order mark.
// The mark selects UTF-8 or UTF-16. A file that has none is passed through unchanged.
func DecodeText(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// ReadText reads and decodes a whole text file. It returns an error if the text is larger than 16 MiB.
func ReadText(file io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(DecodeText(file), maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("larger than the limit of %d MiB; split it", maxSize>>20)
	}
	return text, err
}
