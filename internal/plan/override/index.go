package override

// An index finds objects by name or by component. Most rules give one of these,
// and then need not look at every object.
type index struct {
	all                 []*Object
	byName, byComponent map[string][]*Object
}

// candidates returns the objects that an identifier may match, in their original order.
func (x *index) candidates(id Identifier) []*Object {
	switch {
	case id.Name != "":
		if x.byName == nil {
			x.byName = groupBy(x.all, func(o *Object) string { return o.Rendered.GetName() })
		}
		return x.byName[id.Name]
	case id.Component != "":
		if x.byComponent == nil {
			x.byComponent = groupBy(x.all, func(o *Object) string { return o.Component })
		}
		return x.byComponent[id.Component]
	}
	return x.all
}

func groupBy(objects []*Object, key func(*Object) string) map[string][]*Object {
	groups := make(map[string][]*Object, len(objects))
	for _, o := range objects {
		groups[key(o)] = append(groups[key(o)], o)
	}
	return groups
}
