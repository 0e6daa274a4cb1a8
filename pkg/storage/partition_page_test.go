package storage

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// emptyKeyspace is enough for lists that read no database.
func emptyKeyspace(n partition.Count) *Store {
	s := &Store{shared: &shared{keyspace: &keyspace{count: n}}}
	for p := range partition.Number(n) {
		s.keyspace.partitions = append(s.keyspace.partitions, &shared{member: &member{Partition: &database.Partition{Number: p}}})
	}
	return s
}

// scanOf is a list that looks at only so many numbers in a call, and has only the even ones. Its pages can be short or empty.
func scanOf(numbers []int, scanned int) func(PageOptions) (Page[int], error) {
	return func(options PageOptions) (page Page[int], _ error) {
		limit, at, err := options.numbered()
		for end := min(int(at)+scanned, len(numbers)); int(at) < end && len(page.Items) < int(limit); at++ {
			if numbers[at]%2 == 0 {
				page.Items = append(page.Items, numbers[at])
			}
		}
		if int(at) < len(numbers) {
			page.Next = strconv.FormatInt(at, 10)
		}
		return page, err
	}
}

func readAll[T any](t *testing.T, limit int, list func(PageOptions) (Page[T], error)) []T {
	all := []T{}
	for options, pages := (PageOptions{Limit: limit}), 0; ; pages++ {
		page, err := list(options)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Items), limit)
		require.Less(t, pages, 1000)
		if all, options.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			return all
		}
	}
}

func TestMergedPagesHaveEveryItemOnceAndInOrder(t *testing.T) {
	t.Parallel()
	s, random := emptyKeyspace(4), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		lists, want := make([][]int, 4), []int{}
		for n := range random.IntN(60) {
			p := random.IntN(1 + random.IntN(4))
			if lists[p] = append(lists[p], n); n%2 == 0 {
				want = append(want, n)
			}
		}
		scanned := 1 + random.IntN(20)
		list := func(p *Store, options PageOptions) (Page[int], error) {
			return scanOf(lists[p.number()], scanned)(options)
		}
		require.Equal(t, want, readAll(t, 1+random.IntN(8), func(options PageOptions) (Page[int], error) {
			return mergePages(s.all(), options, list, cmp.Compare)
		}))
	}
}

func TestListsByNameHaveEachNameOnceWithAllItsCopies(t *testing.T) {
	t.Parallel()
	s, random := emptyKeyspace(4), rand.New(rand.NewPCG(3, 4))
	type named struct {
		name   string
		copies int
	}
	nameOf := func(n named) string { return n.name }
	merge := func(copies []named) named { return named{copies[0].name, len(copies)} }
	for range 300 {
		lists, want := make([][]named, 4), []named{}
		for n := range random.IntN(30) {
			item := named{fmt.Sprintf("%02d", n), 1 + random.IntN(4)}
			for _, p := range random.Perm(4)[:item.copies] {
				lists[p] = append(lists[p], item)
			}
			want = append(want, item)
		}
		list := func(p *Store, _ context.Context, options PageOptions) (Page[named], error) {
			limit, err := options.limit()
			rest := slicex.Filter(slices.Clone(lists[p.number()]), func(n named) bool { return n.name > options.Cursor })
			return cutPage(rest, limit, nameOf), err
		}
		require.Equal(t, want, readAll(t, 1+random.IntN(8), func(options PageOptions) (Page[named], error) {
			return mergeByName(t.Context(), s, options, list, nameOf, merge)
		}))
	}
}
