// Package input reads what users write, and reports the problems in it. It decodes text, parses YAML and
// JSON while remembering the line of every field, and decodes JSON strictly into Go types. It also writes
// YAML.
//
// It opens no file and calls no API: callers pass in a reader or bytes.
package input
