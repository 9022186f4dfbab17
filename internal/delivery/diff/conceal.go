package diff

import (
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Conceal masks the secret values that a chart has put in objects that are not Secrets.
func (r Report) Conceal(mask func(string) string) {
	for _, g := range r.Groups {
		for i, o := range g.Objects {
			g.Objects[i].Manifest, _ = masking.In(o.Manifest, mask)
			for j := range o.Fields {
				o.Fields[j].mask(mask)
			}
		}
	}
}

func (f *Field) mask(mask func(string) string) {
	was, inOld := masking.In(f.Old, mask)
	is, inNew := masking.In(f.New, mask)
	if f.Action == Changed && (inOld || inNew) {
		// The other side may have an earlier value of the Secret, which the masker does not know.
		was, is = Masked, Masked
	}
	f.Old, f.New = was, is
}
