package schema

import (
	"regexp"
	"strconv"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

type (
	table  = model.Table
	column = model.Column
	index  = model.Index
)

// holds reports whether c takes every value that wanted does, and gives it back unchanged.
func holds(c, wanted column) bool {
	if c.NotNull && !wanted.NotNull {
		return false
	}
	family, bytes := capacityOf(c.Type)
	wantedFamily, wantedBytes := capacityOf(wanted.Type)
	return family == wantedFamily && bytes >= wantedBytes
}

var (
	varyingType = regexp.MustCompile(`^var(binary|char)\((\d+)\)$`)
	longType    = regexp.MustCompile(`^(tiny|medium|long|)(blob|text)$`)
)

// capacityOf orders MySQL's types of bytes, and those of text, by size. Any other type is a family of its own.
func capacityOf(dataType string) (family string, size int64) {
	if match := varyingType.FindStringSubmatch(dataType); match != nil {
		size, _ = strconv.ParseInt(match[2], 10, 64) // The pattern admits only digits.
		return map[string]string{"binary": "blob", "char": "text"}[match[1]], size
	}
	if match := longType.FindStringSubmatch(dataType); match != nil {
		lengthBits := map[string]int{"tiny": 8, "": 16, "medium": 24, "long": 32}[match[1]]
		return match[2], 1<<lengthBits - 1
	}
	return dataType, 0
}

// plainName matches the names that Waybill gives, which are never keywords and so need no quotes.
var plainName = regexp.MustCompile(`^(waybill|idx)_[a-z0-9_]*$`)

func quoteIfOdd(mark, name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return model.Quote(mark, name)
}

// memo keeps the results of a function. Its zero value is ready to use.
type memo[T any] map[string]T

// get returns the result for a key. It does not keep a failure.
func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	if known, ok := (*m)[key]; ok {
		return known, nil
	}
	result, err := compute()
	if err == nil {
		if *m == nil {
			*m = memo[T]{}
		}
		(*m)[key] = result
	}
	return result, err
}
