package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestSmokeAgainstFaults(t *testing.T) {
	for name, c := range map[string]struct {
		status, exceptPath, path, want string
		passes                         bool
	}{
		"Good":          {path: "/", want: "hello", passes: true},
		"OtherGreeting": {path: "/", want: "goodbye"},
		"Failing":       {status: "500", path: "/", want: "hello"},
		"ExceptedPath":  {status: "500", exceptPath: "/health", path: "/health", want: "hello", passes: true},
		"OtherPath":     {status: "500", exceptPath: "/health", path: "/", want: "hello"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GREETING", "hello")
			t.Setenv("FAULT_STATUS", c.status)
			t.Setenv("FAULT_EXCEPT_PATH", c.exceptPath)
			faults, err := faultsFromEnvironment()
			if err != nil {
				t.Fatal(err)
			}
			server := httptest.NewServer(faults.wrap(http.HandlerFunc(greet)))
			defer server.Close()
			if err := smoke(server.URL+c.path, c.want); (err == nil) != c.passes {
				t.Errorf("smoke returned %v, want it to pass: %t", err, c.passes)
			}
		})
	}
}
