package explain

import (
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Mask masks the values of Secrets that a chart has put into objects of other kinds.
func (e Explanation) Mask(mask func(string) string) {
	for _, component := range e.Components {
		maskFields(component.Fields, mask)
	}
	for _, object := range e.Objects {
		maskFields(object.Fields, mask)
	}
}

func maskFields(fields []Field, mask func(string) string) {
	for i, f := range fields {
		fields[i].Base, _ = masking.MaskValue(f.Base, mask)
		for j, w := range f.Writes {
			f.Writes[j].Value, _ = masking.MaskValue(w.Value, mask)
		}
	}
}
