//go:build !linux

package worker

import "time"

var started = time.Now()

// processorTime is taken to be the time that has passed.
func processorTime() time.Duration { return time.Since(started) }

// capMemory leaves memory to the watch alone.
func capMemory() {}
