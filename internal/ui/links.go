package ui

import (
	"maps"
	"net/url"
	"path"
)

// A link is a URL of this server. Every link is derived from the one that was printed, and so has its token.
type link struct {
	path  string
	query url.Values
}

func rootLink(token string) link { return link{"/", url.Values{tokenParameter: {token}}} }

// To returns a link to another page, without the filters of this one.
func (l link) To(segments ...string) link {
	to := rootLink(l.query.Get(tokenParameter))
	to.path = path.Join(append([]string{"/"}, segments...)...)
	return to
}

// With returns the link with a query parameter set, or removed if the value is empty.
func (l link) With(name, value string) link {
	l.query = maps.Clone(l.query)
	if l.query.Del(name); value != "" {
		l.query.Set(name, value)
	}
	return l
}

// Get returns a query parameter.
func (l link) Get(name string) string { return l.query.Get(name) }

func (l link) String() string {
	return (&url.URL{Path: l.path, RawQuery: l.query.Encode()}).String()
}

// isWebURL reports whether an address that a workload reports is safe to offer as a link.
func isWebURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
