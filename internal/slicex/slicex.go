// Package slicex has the two slice functions that the standard library lacks.
package slicex

// Map returns f of each item. The result is never nil.
func Map[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// ByKey indexes items by their key. Of two items with one key, the later wins.
func ByKey[T any, K comparable](items []T, key func(T) K) map[K]T {
	index := make(map[K]T, len(items))
	for _, item := range items {
		index[key(item)] = item
	}
	return index
}
