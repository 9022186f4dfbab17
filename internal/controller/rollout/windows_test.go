package rollout

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

type unreadable struct{ client.Reader }

func (unreadable) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.New("no cache")
}

func TestWindowsThatCannotBeReadAreClosed(t *testing.T) {
	now := time.Now()
	if window := readWindows(t.Context(), unreadable{}, now)([]string{"prod"}); !strings.Contains(window.Closed, "no cache") || !window.ChangesAt.After(now) {
		t.Errorf("want a closed window and a time to read again, got %+v", window)
	}
}
