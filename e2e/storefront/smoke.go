package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// smoke is the program of a job check. It returns an error unless a URL answers 200, with some text in the body.
func smoke(url, want string) error {
	// A network plugin may drop a new pod's first packets, until it has put the pod in its
	// policies. So this client waits for the resolver and the kernel to send them again.
	response, err := (&http.Client{Timeout: time.Minute}).Get(url)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
		return fmt.Errorf("%s answers %s with %q, want 200 OK with %q", url, response.Status, body, want)
	}
	return nil
}
