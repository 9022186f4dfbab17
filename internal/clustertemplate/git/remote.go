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

// A Remote is the URL of a repository. It is printed and stored without its credentials.
type Remote struct {
	public string
	// private is the URL with its credentials, if it has any. Only git is given it.
	private string
}

var (
	hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)
	// For git, a colon before the first slash means a host, or a remote helper to run.
	hasHost = regexp.MustCompile(`^[^/]*:`)
	scpLike = regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*:[^-:@][^@]*$`)

	pathEscapes = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23")

	errRemote = errors.New("write https://HOST/PATH, http://HOST/PATH, ssh://HOST/PATH, USER@HOST:PATH or the path of a folder, with no query or fragment")
)

// ParseRemote accepts the URL forms that both git and kustomize understand. Its errors do not include the
// text, which may contain a password.
func ParseRemote(text string) (Remote, error) {
	if text == "" || strings.HasPrefix(text, "-") || strings.ContainsFunc(text, unicode.IsControl) {
		return Remote{}, errRemote
	}
	if filepath.IsAbs(text) || !hasHost.MatchString(text) {
		path, err := filepath.Abs(text)
		return Remote{public: "file:///" + pathEscapes.Replace(strings.TrimPrefix(filepath.ToSlash(path), "/"))}, err
	}
	text = strings.TrimRight(text, "/")
	// For kustomize, two slashes separate the repository from a folder in it.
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
	u.User = nil // The user name is removed too, because it may be a token.
	return Remote{public: u.String(), private: text}, nil
}

func (r Remote) String() string { return r.public }

// MarshalJSON leaves the credentials out.
func (r Remote) MarshalJSON() ([]byte, error) { return json.Marshal(r.public) }

// UnmarshalJSON validates a stored URL in the same way as one that a user types.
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

// masked removes credentials from git's output.
func (r Remote) masked(text string) string {
	if u, err := url.Parse(r.private); err == nil {
		if password, _ := u.User.Password(); password != "" {
			text = strings.ReplaceAll(text, password, "***")
		}
	}
	return userInfo.ReplaceAllString(text, "$1")
}
