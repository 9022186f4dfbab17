package helm

import (
	"bytes"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Edited reports whether any valuesFrom entry of the uses now has different contents than the sources have. An entry
// that cannot be read does not count, nor does a required one that was deleted, because there is nothing to roll out.
func (s *Sources) Edited(ctx context.Context, hub client.Reader, uses []Use) bool {
	required := map[ValuesOrigin]bool{}
	for _, u := range uses {
		for _, from := range u.Properties.ValuesFrom {
			if origin, err := u.origin(from); err == nil {
				required[origin] = required[origin] || !from.Optional
			}
		}
	}
	for origin, isRequired := range required {
		pinned, _ := s.text(origin)
		if now, err := readText(ctx, hub, origin); err == nil && (!now.Missing || !isRequired) && !bytes.Equal(now.Text, pinned.Text) {
			return true
		}
	}
	return false
}
