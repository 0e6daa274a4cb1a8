package web

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/web/form"
)

// formats are the templates' functions. None returns template.HTML, so the templates escape all that they give.
var formats = template.FuncMap{
	"number":   humanize.Comma,
	"roughly":  units.Roughly,
	"clock":    func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") },
	"ago":      ago,
	"bytes":    func(text []byte) string { return humanize.IBytes(uint64(len(text))) },
	"join":     func(items []string) string { return strings.Join(items, ", ") },
	"cut":      func(most int, text string) string { return terminal.Cut(text, most) },
	"excerpt":  ExcerptOf,
	"sentence": Sentence,
	"now":      time.Now,
	"waits":    form.Waits.Format,
}

// Sentence gives a message a capital and a full stop.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	text = string(unicode.ToUpper(first)) + text[size:]
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

func ago(at time.Time) string {
	switch since := time.Since(at); {
	case since.Abs() < time.Second:
		return "just now"
	case since < 0:
		return "in " + units.Roughly(-since)
	default:
		return units.Roughly(since) + " ago"
	}
}

// Excerpt is what a page shows of a payload or a response.
type Excerpt struct {
	Text string

	// Note says how it differs from the bytes.
	Note string
}

const (
	maxShown = 256 * units.KiB
	maxDump  = 2 * units.KiB
)

// ExcerptOf indents JSON, and shows what is not text in hex.
func ExcerptOf(data []byte) Excerpt {
	if len(data) <= maxShown && jsonx.Embeddable(data) {
		var indented bytes.Buffer
		if json.Indent(&indented, data, "", "  ") == nil && indented.Len() <= 4*maxShown {
			return Excerpt{Text: terminal.Block(indented.String()), Note: "indented"}
		}
	}
	start := data[:min(len(data), maxShown)]
	text := strings.ToValidUTF8(string(start), "")
	switch {
	case len(start)-len(text) >= utf8.UTFMax || bytes.IndexByte(start, 0) >= 0: // Less may be a character cut in two.
		dump := hex.Dump(data[:min(len(data), maxDump)])
		return Excerpt{Text: dump, Note: "not text, so up to " + units.Size(maxDump).String() + " in hex"}
	case len(start) < len(data):
		return Excerpt{Text: terminal.Block(text), Note: "the first " + units.Size(maxShown).String()}
	}
	return Excerpt{Text: terminal.Block(strings.ReplaceAll(string(data), "\r\n", "\n"))}
}
