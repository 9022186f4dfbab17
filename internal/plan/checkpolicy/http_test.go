package checkpolicy

import (
	"strings"
	"testing"
)

func TestOnlyPlainAbsolutePathsAreAccepted(t *testing.T) {
	for _, path := range []string{"/", "/healthz", "/a/b.html", "/a//b/", "/a%20b", "/100%25", "/caf%C3%A9", "/search?q=../x&next=http://example.com/"} {
		if err := checkPath(path); err != nil {
			t.Errorf("%q is refused: %v", path, err)
		}
	}
	for _, path := range []string{
		"healthz", "http://example.com/", "//example.com", "/%2fexample.com", "?q",
		"/..", "/a/../b", "/a/..;/b", "/%2e%2E/", "/.%2e/", "/%252e%252e/%25", "/%25%32%65./", "/%c0%ae%c0%ae/", "/%u002e",
		`/a\b`, "/a%5cb", "/a\nb", "/a%0d%0ab", "/%00", "/?q=\r", "/a b", "/a#b", "/100%", "/" + strings.Repeat("a", maxPathLength),
	} {
		if checkPath(path) == nil {
			t.Errorf("%q is accepted", path)
		}
	}
}
