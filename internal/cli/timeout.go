package cli

import (
	"context"
	"fmt"
	"time"
)

// A timeoutFlag limits how long a command waits. Zero means no limit.
type timeoutFlag struct{ limit time.Duration }

func (t timeoutFlag) check() error {
	if t.limit < 0 {
		return fmt.Errorf("--timeout cannot be negative, but is %s", t.limit)
	}
	return nil
}

func (t timeoutFlag) apply(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, t.limit)
}
