package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mistakes are what people do to a file that the YAML library then refuses in words that do not name the cause.
var mistakes = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`(?m)^[ -]*\t`), "is indented with a tab, and YAML takes only spaces"},
	{regexp.MustCompile("(?m)^```"), "is Markdown's fence around the text; remove it"},
	{regexp.MustCompile(`(?m)(^[ -]*|:)\x{A0}`), "has a non-breaking space, as from a web page; type a plain one"},
	{regexp.MustCompile(`\bcron: *[@*]`), `has a cron expression that starts with @ or *, which needs quotes, like "@daily"`},
	{regexp.MustCompile(`[\[,:-] *\*(\W|$)`), `has a value that starts with *, which needs quotes, like "*"`},
}

// explainSyntax adds the likely cause to the YAML library's error.
func explainSyntax(text string, err error) error {
	if strings.Contains(err.Error(), "unknown anchor") { // The library quotes its name, which may be a secret.
		return errors.New("a value starts with * and names no anchor; put it in quotes")
	}
	for _, mistake := range mistakes {
		if at := mistake.pattern.FindStringIndex(text); at != nil {
			return fmt.Errorf("line %d %s (%w)", 1+strings.Count(text[:at[0]], "\n"), mistake.cause, err)
		}
	}
	return err
}

// checkUnquoted refuses a value whose first word YAML has taken for a tag or an anchor. That word would be lost
// unnoticed, and may be all of a password.
func checkUnquoted(n *yaml.Node, lines []string) error {
	hasOwnTag := strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") || hasBareTag(n, lines)
	if hasOwnTag || n.Anchor != "" && n.Tag == "!!null" && n.Value == "" {
		return fmt.Errorf("line %d: a value that starts with ! or & needs quotes", n.Line)
	}
	for _, child := range n.Content {
		if err := checkUnquoted(child, lines); err != nil {
			return err
		}
	}
	return nil
}

// hasBareTag finds a ! and a space before a value, as in "! has(x)", of which the library leaves no trace.
func hasBareTag(n *yaml.Node, lines []string) bool {
	if n.Line < 1 || n.Line > len(lines) || n.Column < 1 {
		return false
	}
	line := []rune(lines[n.Line-1])
	return n.Column <= len(line) && strings.HasPrefix(string(line[n.Column-1:min(n.Column+1, len(line))]), "! ")
}
