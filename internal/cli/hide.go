package cli

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// secretFlag matches the flags whose value is a secret or can hold one, also when they are misspelt a little.
var secretFlag = regexp.MustCompile(`^(--?[\w-]*(secret|token|pass|header|proxy|credential)[\w-]*|-H)(=|$)`)

// hideSecrets removes from the parser's message any argument that may be a secret. The parser quotes a database URL
// when --db is forgotten, a secret that starts with a dash, and the later words of one that lacks its quotes.
func hideSecrets(message string, args []string) string {
	inSecret, valueIsNext := false, false
	for _, arg := range args {
		switch {
		case strings.Contains(arg, "@") && strings.Contains(arg, ":") && !inSecret, strings.Contains(arg, "password="):
			instead := "(a database URL, which belongs after --db)"
			if endpoint.IsBroker(arg) {
				instead = "(a broker's URL, which belongs after --url)"
			}
			message = strings.ReplaceAll(message, arg, instead)
		case secretFlag.MatchString(arg):
			inSecret, valueIsNext = true, !strings.Contains(arg, "=")
			continue
		case valueIsNext, inSecret && !strings.HasPrefix(arg, "--"):
			message = hideWord(message, arg)
		default:
			inSecret = false
		}
		valueIsNext = false
	}
	return message
}

// hideWord goes by what the parser writes around an argument, so that a short one does not garble the other words.
func hideWord(message, arg string) string {
	if arg == "" {
		return message
	}
	quoted := strconv.Quote(arg)
	return strings.NewReplacer(
		quoted, "(hidden)",
		"argument "+arg, "argument (hidden, since it may be part of a secret that needs quotes)",
	).Replace(message)
}
