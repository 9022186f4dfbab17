package override

// An author is who set a reference, which decides whether it follows its target.
type author int

const (
	// byComponent is as the component was rendered.
	byComponent author = iota
	// byOverride was written as a part of something larger. Overrides name objects as they were
	// rendered, and often repeat a reference only because they replace the list that holds it.
	byOverride
	// byPointer was set by a JSON Patch operation that aims at that one field, and so stays.
	byPointer
	unmarked
)

// These mark a text with its author, and are encoded like any string.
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

// referenceAuthors returns the author of each of the final object's references, by pointer.
// It marks the rendered references and makes the same edits again: an edit may move a
// reference, or write the value that was already there, so no comparison could tell.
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

// markReferences returns an object in which the references that had no author have one.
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
