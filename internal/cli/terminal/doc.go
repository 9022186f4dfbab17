// Package terminal lays out the data of the view packages as lines of text: tables, progress bars, and the
// grid of clusters. It is pure: it reads no clock, file or API, and the caller adds colours and prints the lines.
package terminal
