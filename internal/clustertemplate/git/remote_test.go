package git

import (
	"strings"
	"testing"
)

func TestRemotesArePrintedWithoutCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://example.com/a/b.git/":           "https://example.com/a/b.git",
		"https://team:secret@example.com/a.git":  "https://example.com/a.git",
		"https://secret@example.com/a.git":       "https://example.com/a.git",
		"ssh://git:secret@example.com:22/a.git":  "ssh://git@example.com:22/a.git",
		"git@example.com:a/b.git":                "git@example.com:a/b.git",
		"/srv/git/what?.git":                     "file:///srv/git/what%3F.git",
		"file:///srv/git/a.git":                  "file:///srv/git/a.git",
		"https://team:se%40cret@example.com/a/b": "https://example.com/a/b",
	} {
		if got, err := ParseRemote(text); err != nil || got.String() != want {
			t.Errorf("%s is %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestUnsafeRemotesAreRejected(t *testing.T) {
	for _, text := range []string{
		"", "--upload-pack=secret", "ext::sh -c secret", "fd::3", "ssh://-oProxyCommand=secret/a", "ssh://-l@example.com/a", "git@example.com:-secret",
		"https://example.com/a?token=secret", "https://example.com/a//b", "https://example.com", "https://example.com/a\nsecret",
		"team:secret@example.com:a.git", "https://team:secret/more@example.com/a.git", "git://example.com/a.git",
	} {
		if got, err := ParseRemote(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q is %s, %v; want an error that does not repeat it", text, got, err)
		}
	}
}
