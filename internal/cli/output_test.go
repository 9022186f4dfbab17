package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPageColour(t *testing.T) {
	for coloured, want := range map[bool]string{true: "\x1b[31m- gone\x1b[0m\nkept\n", false: "- gone\nkept\n"} {
		p := page{coloured: coloured}
		p.line(red, "- %s", "gone")
		p.line(plain, "kept")
		if got := p.text.String(); got != want {
			t.Errorf("coloured %v: got %q, want %q", coloured, got, want)
		}
	}
}

func TestAFileGetsNoColour(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if supportsColour(file) {
		t.Error("a plain file was taken for a terminal")
	}
}
