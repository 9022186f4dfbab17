// Package cli implements the flotilla command. Each command has a file, in which it parses its flags, calls other
// packages to do the work, and prints the result. NewRoot lists all commands.
//
// Commands read the user's files and kubeconfig, and use the hub with the user's own rights. Only cmd/flotilla and
// the generator of the command reference import this package.
package cli
