// Package servingcert issues and rotates the TLS certificates of Flotilla's webhook servers, so that
// a renewal fails no request. It reads no clock, file or API: each server publishes the CA bundle itself.
//
// The rotator of open-policy-agent/cert-controller (v0.12.0) was tried in its place, against a mock API server:
//
//   - It replaces a Secret that has no CA key, such as that of Flotilla 0.3.0, and then writes
//     a bundle with only the new CA. The API server would refuse the replicas that are still running.
//   - It lists and watches all webhook configurations, so its rights cannot be limited by name,
//     and it stops the manager if its Secret does not exist.
//   - Linking it, even only for its certificate functions, takes the overcommit server's peak
//     resident memory from 24 MiB to 42 MiB. The server requests 40 MiB.
package servingcert
