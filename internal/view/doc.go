// Package view builds the data that the CLI and a web page both show: the status and history of an Application,
// the lists of Applications and clusters, and the preview of a prune. It also decides whether a revision has
// succeeded or failed, and which commands the user should run next. An Overview arranges the same data as the
// pages of the web view.
//
// ListApplications and the functions that read ClusterRecords list objects on the hub. The rest is pure.
// Nothing here writes to an API or lays out text; internal/cli/terminal does the layout for the CLI.
package view
