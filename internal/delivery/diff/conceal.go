package diff

import (
	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Conceal masks the values of Secrets that a chart has put into objects of other kinds.
func (r Report) Conceal(mask func(string) string) {
	for _, g := range r.Groups {
		for i, o := range g.Objects {
			g.Objects[i].Manifest, _ = masking.In(o.Manifest, mask)
			for j := range o.Fields {
				o.Fields[j].conceal(mask)
			}
		}
	}
}

func (f *Field) conceal(mask func(string) string) {
	was, inOld := masking.In(f.Old, mask)
	is, inNew := masking.In(f.New, mask)
	if f.Action == Changed && (inOld || inNew) {
		// The other side may have an earlier value of the Secret, which is not known.
		was, is = Masked, Masked
	}
	f.Old, f.New = was, is
}
