// Package git reads and writes repositories by running the user's own git, so that
// their SSH agent, credential helpers and proxies work. It writes to temporary
// clones, and pushes commits without ever forcing.
package git
