package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// File is SQL whose lines end in a bare newline.
type File struct {
	Path, Text string
}

// BareNewlines gives each line of a text that end.
func BareNewlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Place is where something is defined.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error that begins with the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Source is a file from which a reader erases the comments. Each byte keeps its offset.
type Source struct {
	path     string
	text     []byte
	newlines []int
}

// Erased stands for a byte of a comment.
const Erased = 0

// NewSource returns a file's source, with nothing erased.
func NewSource(f File) *Source {
	s := &Source{path: f.Path, text: []byte(f.Text)}
	for offset, b := range s.text {
		if b == '\n' {
			s.newlines = append(s.newlines, offset)
		}
	}
	return s
}

// Erase marks a range as a comment.
func (s *Source) Erase(start, end int) {
	clear(s.text[start:end])
}

// Place returns the line of the first word at or after an offset.
func (s *Source) Place(offset int) Place {
	for offset < len(s.text) && s.text[offset] <= ' ' {
		offset++
	}
	before, _ := slices.BinarySearch(s.newlines, offset)
	return Place{File: s.path, Line: before + 1}
}

var (
	erasedLine = regexp.MustCompile(`(?m)^[ \t]*\x00+[ \t]*\n|[ \t]*\x00+$`)
	erasedRun  = regexp.MustCompile(`\x00+`)
)

// Text returns a range without its comments.
func (s *Source) Text(start, end int) string {
	text := string(s.text[start:end])
	if strings.ContainsRune(text, Erased) {
		text = erasedRun.ReplaceAllString(erasedLine.ReplaceAllString(text, ""), " ")
	}
	return strings.TrimSpace(text)
}

var quotedOrSpace = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|\\s+")

// OneLine closes up the spaces of SQL that has no comments. It leaves SQL as it is if its strings are not plain.
func OneLine(sql string) string {
	if strings.ContainsAny(sql, `\$`) {
		return sql
	}
	return quotedOrSpace.ReplaceAllStringFunc(sql, func(match string) string {
		if strings.TrimSpace(match) == "" {
			return " "
		}
		return match
	})
}

// Words joins those that are not empty.
func Words(words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" }), " ")
}

// If returns the words if the condition holds, and otherwise none.
func If(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}

// List puts items in brackets, if there are any.
func List(items []string) string {
	return If(len(items) > 0, "("+strings.Join(items, ", ")+")")
}

// Quote puts a name or a string between marks.
func Quote(mark, text string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// Sorted returns names in order, each once.
func Sorted(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

var quotedOrNotNull = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`|(?i) NOT NULL\\b")

// WithoutNotNull returns a column's definition with NULL allowed.
func WithoutNotNull(sql string) string {
	return quotedOrNotNull.ReplaceAllStringFunc(sql, func(match string) string { return If(match[0] != ' ', match) })
}
