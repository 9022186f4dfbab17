package explain

import (
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Conceal masks the values of Secrets that a chart has put into objects of other kinds.
func (e Explanation) Conceal(mask func(string) string) {
	for _, component := range e.Components {
		maskFields(component.Fields, mask)
	}
	for _, object := range e.Objects {
		maskFields(object.Fields, mask)
	}
}

func maskFields(fields []Field, mask func(string) string) {
	for i, f := range fields {
		fields[i].Base, _ = masking.In(f.Base, mask)
		for j, w := range f.Writes {
			f.Writes[j].Value, _ = masking.In(w.Value, mask)
		}
	}
}
