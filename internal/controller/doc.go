// Package controller runs Flotilla's controllers, webhooks and workflow provider in one process.
// It only sets up the manager and its cache. The packages below it do the reading and writing.
package controller
