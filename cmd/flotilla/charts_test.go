package main

import (
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// packageChart is the script command "package FOLDER FILE", which works like helm package.
func packageChart(ts *testscript.TestScript, _ bool, args []string) {
	archive, err := helm.ReadArchive(ts.MkAbs(args[0]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), archive.Data, 0o600))
}

// serve is the script command "serve FOLDER VARIABLE". It serves a folder on loopback, and stores its URL in the
// variable. Files under private/ need the password open-sesame.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	files, routes := http.FileServer(http.Dir(ts.MkAbs(args[0]))), http.NewServeMux()
	routes.Handle("/", files)
	routes.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "open-sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	})
	server := httptest.NewServer(routes)
	ts.Defer(server.Close)
	ts.Setenv(args[1], server.URL)
}
