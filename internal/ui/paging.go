package ui

import "strconv"

const pageParameter = "page"

// A paged is the part of a long list that a page shows.
type paged[T any] struct {
	Items []T
	// First and Last count from 1.
	First, Last, Total int
	// Previous and Next are nil at the ends of the list.
	Previous, Next *link
}

// paginate returns the part of the items that a link asks for. If the list has shrunk, that is its last part.
func paginate[T any](items []T, size int, here link) paged[T] {
	last := max((len(items)+size-1)/size, 1)
	number, _ := strconv.Atoi(here.Get(pageParameter))
	number = min(max(number, 1), last)
	start, end := (number-1)*size, min(number*size, len(items))
	p := paged[T]{Items: items[start:end], First: start + 1, Last: end, Total: len(items)}
	if number > 1 {
		p.Previous = new(here.With(pageParameter, strconv.Itoa(number-1)))
	}
	if number < last {
		p.Next = new(here.With(pageParameter, strconv.Itoa(number+1)))
	}
	return p
}

func firstOf[T any](items []T, n int) []T { return items[:min(n, len(items))] }
