//go:build !linux

package worker

import "time"

var started = time.Now()

// processorTime approximates processor time with the time that has passed.
func processorTime() time.Duration { return time.Since(started) }

// capMemory does nothing here, so only enforceLimits limits memory.
func capMemory() {}
