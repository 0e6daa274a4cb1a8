package mysqlddl

import (
	"regexp"
	"strings"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// This file does what the mysql client does before the server sees anything: it finds where each statement ends. It
// also cuts a list at its commas, because the parser does not say where a column's text is.

// script is a file, with a mask in which comments are spaces and all that is between quotes is underscores.
type script struct {
	*model.Source
	mask string
}

// span is a part of a script.
type span struct {
	*script
	start, end int
}

func (s span) place() model.Place { return s.Place(s.start) }
func (s span) sql() string        { return s.Text(s.start, s.end) }
func (s span) masked() string     { return s.mask[s.start:s.end] }

// quotedOrComment matches a string, a quoted name, the start or the end of a comment that the server runs, or a comment.
var quotedOrComment = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" +
	`|/\*!\d{0,6}|\*/|/\*.*?\*/|(?:#|--[ \t])[^\n]*|--(?m:$)`)

func newScript(f model.File) *script {
	source, mask := model.NewSource(f), []byte(f.Text)
	for _, match := range quotedOrComment.FindAllStringIndex(f.Text, -1) {
		filler := byte('_')
		if !strings.ContainsRune("'\"`", rune(f.Text[match[0]])) {
			source.Erase(match[0], match[1])
			filler = ' '
		}
		for n := match[0]; n < match[1]; n++ {
			mask[n] = filler
		}
	}
	return &script{source, string(mask)}
}

var delimiterLine = regexp.MustCompile(`(?i)^\s*delimiter[ \t]+(\S+)[^\n]*`)

// statements cuts a script at each delimiter.
func (s *script) statements() (all []span) {
	delimiter := ";"
	for start := 0; start < len(s.mask); {
		if line := delimiterLine.FindStringSubmatch(s.mask[start:]); line != nil {
			delimiter, start = line[1], start+len(line[0])
			continue
		}
		text, _, _ := strings.Cut(s.mask[start:], delimiter)
		if trimmed := strings.TrimRight(text, "; \t\n"); trimmed != "" {
			all = append(all, span{s, start, start + len(trimmed)})
		}
		start += len(text) + len(delimiter)
	}
	return all
}

// items cuts a span at each comma outside brackets. It stops at a bracket that it did not open, and returns the rest.
func (s span) items() (items []span, rest span) {
	start, depth := s.start, 0
	for n := s.start; n < s.end; n++ {
		switch c := s.mask[n]; {
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return append(items, span{s.script, start, n}), span{s.script, n + 1, s.end}
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, span{s.script, start, n}), n+1
		}
	}
	return append(items, span{s.script, start, s.end}), span{s.script, s.end, s.end}
}

// bracketed cuts a span into what is before its first bracket, the items within, and what is after.
func (s span) bracketed() (head span, items []span, tail span) {
	before, _, _ := strings.Cut(s.masked(), "(")
	open := s.start + len(before)
	items, tail = span{s.script, min(open+1, s.end), s.end}.items()
	return span{s.script, s.start, open}, items, tail
}

// after returns what follows the words that a span begins with.
func (s span) after(words *regexp.Regexp) span {
	return span{s.script, s.start + len(words.FindString(s.masked())), s.end}
}

// IsCompound reports whether a statement has semicolons of its own, as a routine's body does.
func IsCompound(sql string) bool {
	return strings.Contains(newScript(model.File{Text: sql}).mask, ";")
}

// ForClient writes a statement so that the mysql client does not cut it at its own semicolons.
func ForClient(sql string) string {
	if IsCompound(sql) {
		return "DELIMITER ;;\n" + sql + " ;;\nDELIMITER ;"
	}
	return sql
}
