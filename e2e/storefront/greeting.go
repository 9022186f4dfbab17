package main

import (
	"fmt"
	"net/http"
	"os"
)

// greet answers with $GREETING. If $GREETING_FILE names a file, its present content follows.
func greet(w http.ResponseWriter, _ *http.Request) {
	greeting := os.Getenv("GREETING")
	if file := os.Getenv("GREETING_FILE"); file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		greeting += " " + string(text)
	}
	_, _ = fmt.Fprintln(w, greeting)
}
