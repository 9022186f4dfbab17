package override

// An author says who set a reference. That decides whether the reference is updated
// when its target is renamed or moved.
type author int

const (
	// byComponent means that the reference was rendered by the component.
	byComponent author = iota
	// byOverride means that an override wrote the reference as part of a larger value. Overrides use rendered names,
	// and often repeat a reference only because they replace the list that holds it.
	byOverride
	// byPointer means that a JSON Patch operation set exactly that field. Such a reference is never updated.
	byPointer
	unmarked
)

// These types mark a string with its author. They are encoded like any other string.
type (
	renderedText string
	writtenText  string
	pointedText  string
)

func (s author) mark(text string) any {
	return [...]any{byComponent: renderedText(text), byOverride: writtenText(text), byPointer: pointedText(text)}[s]
}

func textOf(value any) (string, author) {
	switch text := value.(type) {
	case renderedText:
		return string(text), byComponent
	case writtenText:
		return string(text), byOverride
	case pointedText:
		return string(text), byPointer
	}
	text, _ := value.(string)
	return text, unmarked
}

// referenceAuthors returns the author of each reference in the final object, by JSON pointer. It marks the rendered
// references and applies the edits again. Comparing the two objects would not work, because an edit may move a
// reference, or write the value that was already there.
func (object *Object) referenceAuthors() (map[string]author, error) {
	marked, err := markReferences(object.Rendered.Object, byComponent)
	if err != nil {
		return nil, err
	}
	for _, e := range object.edits {
		edited, err := e.apply(marked)
		if err != nil {
			return nil, err
		}
		by := byOverride
		if e.setsText {
			by = byPointer
		}
		if marked, err = markReferences(edited, by); err != nil {
			return nil, err
		}
	}
	authors := map[string]author{}
	for _, r := range referencesIn(marked) {
		authors[r.pointer] = r.author
	}
	return authors, nil
}

// markReferences returns a copy of an object in which every unmarked reference is marked with an author.
func markReferences(object map[string]any, by author) (map[string]any, error) {
	doc := document{object}
	for _, r := range referencesIn(object) {
		if r.author != unmarked {
			continue
		}
		pointers := []string{r.pointer}
		if r.siblings != nil && r.namespace != "" {
			pointers = append(pointers, r.sibling("namespace"))
		}
		for _, pointer := range pointers {
			slot, err := doc.find(pointer, false)
			if err != nil {
				return nil, err
			}
			text, _ := textOf(slot.value)
			slot.set(by.mark(text))
		}
	}
	marked, _ := doc.root.(map[string]any)
	return marked, nil
}
