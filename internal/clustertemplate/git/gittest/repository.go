// Package gittest creates real git repositories for tests. It writes only to the test's temporary folder,
// and listens only on loopback.
package gittest

import (
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Repository is a bare repository, like one on a server.
type Repository struct {
	t           *testing.T
	Dir, branch string
}

// New returns an empty repository that rejects pushes which are not fast-forwards.
func New(t *testing.T, defaultBranch string) Repository {
	r := Repository{t, filepath.Join(t.TempDir(), "repository.git"), defaultBranch}
	r.run("", "init", "--bare", "--initial-branch="+defaultBranch, r.Dir)
	r.Git("config", "receive.denyNonFastForwards", "true")
	r.Git("config", "receive.autoGC", "false")
	return r
}

func (r Repository) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r Repository) run(dir string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@localhost"}, args...)...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Git runs git in the repository, and returns what it printed.
func (r Repository) Git(args ...string) string {
	r.t.Helper()
	return r.run(r.Dir, args...)
}

// Subjects returns the subjects of all commits, newest first.
func (r Repository) Subjects() string { return r.Git("log", "--all", "--topo-order", "--format=%s") }

// Commit calls change on a new checkout, pushes the result, and returns the commit.
func (r Repository) Commit(change func(dir string) error) string {
	r.t.Helper()
	dir := r.t.TempDir()
	r.run("", "clone", r.Dir, dir)
	r.must(change(dir))
	r.run(dir, "add", "--all")
	r.run(dir, "commit", "--message=Edit")
	r.run(dir, "push", "origin", "HEAD:refs/heads/"+r.branch)
	return r.run(dir, "rev-parse", "HEAD")
}

// Copy commits a folder's files to the root.
func (r Repository) Copy(folder string) string {
	r.t.Helper()
	return r.Commit(func(dir string) error { return os.CopyFS(dir, os.DirFS(folder)) })
}

// Edit commits the replacement of some text in a file.
func (r Repository) Edit(file, old, replacement string) string {
	r.t.Helper()
	return r.Commit(func(dir string) error {
		text, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(string(text), old, replacement)), 0o600)
	})
}

// Hook installs a shell script as one of the repository's hooks.
func (r Repository) Hook(name, script string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Join(r.Dir, "hooks"), 0o700))
	r.must(os.WriteFile(filepath.Join(r.Dir, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

// Serve serves the repository on loopback, and returns its URL. Without a password, anyone may read and
// nobody may push. With a password, reading and pushing both need it.
func (r Repository) Serve(password string) string {
	r.t.Helper()
	backend := &cgi.Handler{
		Path:   filepath.Join(r.Git("--exec-path"), "git-http-backend"),
		Env:    []string{"GIT_PROJECT_ROOT=" + filepath.Dir(r.Dir), "GIT_HTTP_EXPORT_ALL=1"},
		Stderr: io.Discard,
	}
	if password != "" {
		backend.Env = append(backend.Env, "REMOTE_USER=team")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, given, _ := request.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, request)
	}))
	r.t.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(r.Dir)
}
