// Package explain reports why one cluster is or is not selected, and which override rules set each field of its objects.
// It returns data for the caller to print. It is pure: it reads no clock, file or API.
package explain
