// Package git reads and writes repositories with the user's own git, so that
// their SSH agent, credential helpers and proxies work.
package git

import (
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Remote is where a repository is. It is printed and stored without its credentials.
type Remote struct {
	public string
	// private is what git is given, if that differs.
	private string
}

var (
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)
	// To git, a colon before any slash means a host, or a helper to run.
	hasHost = regexp.MustCompile(`^[^/]*:`)
	scpLike = regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*:[^-:@][^@]*$`)

	pathEscapes = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23")

	errRemote = errors.New("write https://HOST/PATH, http://HOST/PATH, ssh://HOST/PATH, USER@HOST:PATH or the path of a folder, with no query or fragment")
)

// ParseRemote accepts the forms that both git and kustomize read. Its errors do
// not repeat the text, which may hold a password.
func ParseRemote(text string) (Remote, error) {
	if text == "" || strings.HasPrefix(text, "-") || strings.ContainsFunc(text, unicode.IsControl) {
		return Remote{}, errRemote
	}
	if filepath.IsAbs(text) || !hasHost.MatchString(text) {
		path, err := filepath.Abs(text)
		return Remote{public: "file:///" + pathEscapes.Replace(strings.TrimPrefix(filepath.ToSlash(path), "/"))}, err
	}
	text = strings.TrimRight(text, "/")
	// To kustomize, two slashes end the repository and begin a folder in it.
	if strings.ContainsAny(text, "?#") || strings.Contains(hasScheme.ReplaceAllString(text, ""), "//") {
		return Remote{}, errRemote
	}
	if scpLike.MatchString(text) {
		return Remote{public: text}, nil
	}
	u, err := url.Parse(text)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh", "file"}, u.Scheme) || u.Path == "" ||
		(u.Scheme == "file") != (u.Host == "") || strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-") {
		return Remote{}, errRemote
	}
	switch {
	case u.User == nil:
		return Remote{public: text}, nil
	case u.Scheme == "ssh":
		u.User = url.User(u.User.Username())
		return Remote{public: u.String()}, nil
	}
	u.User = nil // A token may stand for the user's name.
	return Remote{public: u.String(), private: text}, nil
}

func (r Remote) String() string { return r.public }

// MarshalJSON leaves the credentials out.
func (r Remote) MarshalJSON() ([]byte, error) { return json.Marshal(r.public) }

// UnmarshalJSON trusts what was stored no more than what is typed.
func (r *Remote) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if err == nil {
		*r, err = ParseRemote(text)
	}
	return err
}

func (r Remote) forGit() string {
	if r.private != "" {
		return r.private
	}
	return r.public
}

var userInfo = regexp.MustCompile(`(https?://)[^/\s]*@`)

// scrubbed takes credentials out of what git has printed.
func (r Remote) scrubbed(text string) string {
	if u, err := url.Parse(r.private); err == nil {
		if password, _ := u.User.Password(); password != "" {
			text = strings.ReplaceAll(text, password, "***")
		}
	}
	return userInfo.ReplaceAllString(text, "$1")
}
