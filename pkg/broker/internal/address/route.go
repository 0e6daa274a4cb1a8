package address

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/pkg/broker"
)

var (
	placeholders = []string{"{type}", "{tenant}", "{subject}"}

	// routePart matches a placeholder, which may be wrong, or the text up to the next.
	routePart = regexp.MustCompile(`\{[^{}]*\}?|\}|[^{}]+`)
)

// Route is a name of words between dots, such as a NATS subject, in which placeholders stand for an event's labels.
type Route []string

// Route returns a parameter of at most so many bytes as a route. It is empty if the parameter is not given.
func (r *Reader) Route(name string, limit int) Route {
	parts := routePart.FindAllString(r.Text(name, limit), -1)
	for _, part := range parts {
		if strings.ContainsAny(part, "{}") && !slices.Contains(placeholders, part) {
			r.Failf("the url's %s has the unknown placeholder %.40q; %s", name, part, suggest.Hint(part, placeholders))
		}
	}
	return parts
}

// For fills in a message's labels. They are escaped, so none can be a wildcard, and only a type can be several words.
func (r Route) For(message broker.Message) string {
	var route strings.Builder
	for _, part := range r {
		switch part {
		case "{type}":
			for i, word := range strings.Split(message.Type, ".") {
				if i > 0 {
					route.WriteByte('.')
				}
				writeWord(&route, word)
			}
		case "{tenant}":
			writeWord(&route, message.Tenant)
		case "{subject}":
			writeWord(&route, message.Subject)
		default:
			route.WriteString(part)
		}
	}
	return route.String()
}

// writeWord gives different words for different texts. The empty text is a lone percent sign, which no other can be.
func writeWord(to *strings.Builder, text string) {
	if text == "" {
		to.WriteByte('%')
	}
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' {
			to.WriteByte(c)
		} else {
			fmt.Fprintf(to, "%%%02X", c)
		}
	}
}
