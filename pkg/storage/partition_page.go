package storage

import (
	"context"
	"slices"
	"strings"
)

// This file makes one list of those of several partitions.

// lister reads a page of one partition's list.
type lister[T any] func(*Store, PageOptions) (Page[T], error)

const (
	// A merged list's cursor has each partition's own, with this between them. No list's own cursor has it.
	cursorSeparator = "~"

	// listEnded stands for the cursor of a partition that has no more.
	listEnded = "_"
)

// mergePages takes lists that are each in the order of compare. A list gives a cursor only for the end of a page, so one of
// whose page only the beginning is needed is read again, with that as its limit.
func mergePages[T any](partitions []*Store, options PageOptions, list lister[T], compare func(a, b T) int) (Page[T], error) {
	if len(partitions) == 1 {
		return list(partitions[0], options)
	}
	limit, err := options.limit()
	cursors := strings.Split(options.Cursor, cursorSeparator)
	if options.Cursor == "" {
		cursors = make([]string, len(partitions))
	}
	if err != nil {
		return Page[T]{}, err
	} else if len(cursors) != len(partitions) {
		return Page[T]{}, errBadCursor
	}
	pages, err := inEach(partitions, func(p *Store) (Page[T], error) {
		if cursors[p.number()] == listEnded {
			return Page[T]{}, nil
		}
		return list(p, PageOptions{Limit: int(limit), Cursor: cursors[p.number()]})
	})
	if err != nil {
		return Page[T]{}, err
	}
	shares := sharesOf(pages, int(limit), compare)
	pages, err = inEach(partitions, func(p *Store) (page Page[T], err error) {
		switch n := p.number(); {
		case shares[n] == len(pages[n].Items):
			page = pages[n]
		case shares[n] == 0:
			return page, nil
		default:
			page, err = list(p, PageOptions{Limit: shares[n], Cursor: cursors[n]})
		}
		if cursors[p.number()] = page.Next; page.Next == "" {
			cursors[p.number()] = listEnded
		}
		return page, err
	})
	if err != nil {
		return Page[T]{}, err
	}
	merged := Page[T]{Items: []T{}}
	for _, page := range pages {
		merged.Items = append(merged.Items, page.Items...)
	}
	if slices.ContainsFunc(cursors, func(cursor string) bool { return cursor != listEnded }) {
		merged.Next = strings.Join(cursors, cursorSeparator)
	}
	slices.SortStableFunc(merged.Items, compare)
	return merged, nil
}

// sharesOf returns how many of each page's items are among the first of all. It stops where a page has run out and its list
// has not, since that list's next item may come before the others'.
func sharesOf[T any](pages []Page[T], limit int, compare func(a, b T) int) []int {
	shares := make([]int, len(pages))
	for range limit {
		next := -1
		for i, page := range pages {
			switch {
			case shares[i] == len(page.Items) && page.Next != "":
				return shares
			case shares[i] == len(page.Items):
			case next < 0 || compare(page.Items[shares[i]], pages[next].Items[shares[next]]) < 0:
				next = i
			}
		}
		if next < 0 {
			break
		}
		shares[next]++
	}
	return shares
}

// mergeByName takes lists whose cursor is a name, and makes one item of the copies that have one name.
func mergeByName[T any](
	ctx context.Context, s *Store, options PageOptions, list func(*Store, context.Context, PageOptions) (Page[T], error),
	nameOf func(T) string, merge func(copies []T) T,
) (Page[T], error) {
	limit, err := options.limit()
	if err != nil {
		return Page[T]{}, err
	}
	pages, err := inEach(s.all(), func(p *Store) (Page[T], error) { return list(p, ctx, options) })
	if err != nil {
		return Page[T]{}, err
	}
	var merged Page[T]
	copies := map[string][]T{}
	for _, page := range pages {
		if page.Next != "" && (merged.Next == "" || page.Next < merged.Next) {
			merged.Next = page.Next
		}
		for _, item := range page.Items {
			copies[nameOf(item)] = append(copies[nameOf(item)], item)
		}
	}
	merged.Items = make([]T, 0, len(copies))
	for name, all := range copies {
		if name > options.Cursor && (merged.Next == "" || name <= merged.Next) {
			merged.Items = append(merged.Items, merge(all))
		}
	}
	slices.SortFunc(merged.Items, func(a, b T) int { return strings.Compare(nameOf(a), nameOf(b)) })
	if len(merged.Items) > int(limit) {
		return cutPage(merged.Items, limit, nameOf), nil
	}
	return merged, nil
}

// byName makes a list of queues take a name as its cursor for every view. One that is limited to some queues has another
// cursor, but all of those fit into one page.
func byName[T any](
	list func(*Store, context.Context, PageOptions) (Page[T], error),
) func(*Store, context.Context, PageOptions) (Page[T], error) {
	return func(p *Store, ctx context.Context, options PageOptions) (Page[T], error) {
		if p.isConfined() {
			options = PageOptions{Limit: maxKeyQueues}
		}
		return list(p, ctx, options)
	}
}

// firstOf merges what is never in two partitions.
func firstOf[T any](copies []T) T {
	return copies[0]
}
