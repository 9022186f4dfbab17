package checkpolicy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const defaultStatus, maxPathLength = http.StatusOK, 2048

func (r *report) checkHTTP() {
	if r.HTTP.Component == "" {
		r.refuse(r.kindPath.Child("component"), "the check does not say what to call; set component")
	}
	r.checkRange(r.kindPath.Child("port"), r.HTTP.Port, 1, math.MaxUint16)
	r.checkRange(r.kindPath.Child("status"), r.HTTP.Status, http.StatusOK, 599)
	r.httpCheck(nil)
}

// httpCheck returns the check for a cluster, without its target. With no cluster, it only looks for problems.
func (r *report) httpCheck(cluster *fleet.Cluster) rollout.HTTPCheck {
	at := r.kindPath.Child("path")
	var path string
	pieces := r.pieces(cmp.Or(r.HTTP.Path, "/"), cluster, at)
	for _, piece := range pieces {
		switch {
		case !piece.IsValue:
			path += piece.Text
		case strings.Contains(path, "?"):
			path += url.QueryEscape(piece.Text)
		default:
			path += url.PathEscape(piece.Text)
		}
	}
	if err := checkPath(path); err != nil && pieces != nil {
		r.refuse(at, "%v; write a plain absolute path, such as /healthz or /search?q=shoes", err)
	}
	return rollout.HTTPCheck{Path: path, Status: valueOr(r.HTTP.Status, defaultStatus), Contains: r.text(r.HTTP.Contains, cluster, r.kindPath.Child("contains"))}
}

func httpLimit(check rollout.HTTPCheck) string {
	if check.Contains == "" {
		return fmt.Sprintf("status %d", check.Status)
	}
	return fmt.Sprintf("status %d with %q", check.Status, rollout.Truncate(check.Contains, maxQuoted))
}

var percentEscape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// checkPath refuses a path that could lead anywhere but to the component. Several proxies are on the way, and each may
// decode the path once more, so it must be harmless however often it is decoded.
func checkPath(pathAndQuery string) error {
	switch {
	case len(pathAndQuery) > maxPathLength:
		return fmt.Errorf("the path has more than %d characters", maxPathLength)
	case !strings.HasPrefix(pathAndQuery, "/"):
		return errors.New("the path must start with a slash, and cannot have a scheme or a host")
	case strings.ContainsFunc(pathAndQuery, isForbidden):
		return errors.New("the path has a backslash or a control character")
	case strings.ContainsAny(pathAndQuery, " #"):
		return errors.New("the path has a space or a #, which a request can carry only as %20 or %23")
	case strings.Contains(percentEscape.ReplaceAllString(pathAndQuery, ""), "%"):
		return errors.New("the path has a % that starts no escape, which a request can carry only as %25")
	}
	path, _, _ := strings.Cut(pathAndQuery, "?")
	for percentEscape.MatchString(path) {
		path = percentEscape.ReplaceAllStringFunc(path, func(escape string) string {
			decoded, _ := url.PathUnescape(escape) // The pattern matches only valid escapes.
			return decoded
		})
	}
	switch {
	case strings.HasPrefix(path, "//"):
		return errors.New("the path starts with two slashes, which would name a host")
	case strings.Contains(path, ".."):
		return errors.New(`the path has "..", as text or in escapes`)
	case strings.ContainsFunc(path, isForbidden) || !utf8.ValidString(path):
		return errors.New("the path has an escape for a backslash, a control character or invalid UTF-8")
	}
	return nil
}

func isForbidden(r rune) bool { return r == '\\' || unicode.IsControl(r) }
