// Package previewenv lists preview environments for the CLI and the web view, and makes a user's requests for them. It
// reads and writes only PreviewEnvironments, with the caller's own rights.
package previewenv
