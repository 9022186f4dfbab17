package main

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"
)

// faults make a bad release whose pod is Ready, since Knative's default probe only opens the port.
type faults struct {
	// status replaces 200, unless it is zero.
	status int
	delay  time.Duration
	// exceptPath has no faults, so that a release can pass an http check and still fail its users.
	exceptPath string
}

// faultsFromEnvironment reads FAULT_STATUS, FAULT_DELAY and FAULT_EXCEPT_PATH.
func faultsFromEnvironment() (f faults, err error) {
	f.exceptPath = os.Getenv("FAULT_EXCEPT_PATH")
	if text := os.Getenv("FAULT_STATUS"); text != "" {
		if f.status, err = strconv.Atoi(text); err != nil || http.StatusText(f.status) == "" {
			return f, fmt.Errorf("FAULT_STATUS is %q; set it to an HTTP status, such as 500", text)
		}
	}
	if text := os.Getenv("FAULT_DELAY"); text != "" {
		if f.delay, err = time.ParseDuration(text); err != nil {
			return f, fmt.Errorf("FAULT_DELAY is %q; set it to a duration, such as 500ms", text)
		}
	}
	return f, nil
}

// wrap keeps the body of each answer, so that a caller can tell which release failed.
func (f faults) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != f.exceptPath {
			time.Sleep(f.delay)
			if f.status != 0 {
				w.WriteHeader(f.status)
			}
		}
		next.ServeHTTP(w, r)
	})
}
