package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/waybillhq/waybill/internal/config"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage"
)

// completeWord is the first argument when a shell asks for completions. The words typed so far follow it, and the last
// of them is unfinished.
const completeWord = "__complete"

var completionScripts = map[string]string{
	"bash": `_waybill() { COMPREPLY=($(waybill __complete "${COMP_WORDS[@]:1:COMP_CWORD}")); }
complete -o default -F _waybill waybill
`,
	"zsh": `#compdef waybill
_waybill() { compadd -- ${(f)"$(waybill __complete "${(@)words[2,CURRENT]}")"} || _files }
compdef _waybill waybill
`,
	"fish": "complete -c waybill -f -a " +
		"'(waybill __complete (commandline -opc)[2..-1] (commandline -ct | string collect -a))'\n",
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish. In bash and zsh: source <(waybill completion SHELL)"`
}

func (c completionCommand) Run(call *invocation) error {
	_, err := io.WriteString(call.stdout, completionScripts[c.Shell])
	return err
}

// complete writes the commands, flags or values that could come next.
func complete(w io.Writer, node *kong.Node, words []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	begun, previous := words[len(words)-1], ""
	for _, word := range words[:len(words)-1] {
		previous = word
		isNamed := func(child *kong.Node) bool { return child.Name == word || slices.Contains(child.Aliases, word) }
		if at := slices.IndexFunc(node.Children, isNamed); at >= 0 {
			node = node.Children[at]
		}
	}
	for _, choice := range choicesAt(node, previous, begun) {
		if choice != "" && strings.HasPrefix(choice, begun) {
			fmt.Fprintln(w, choice)
		}
	}
}

func choicesAt(node *kong.Node, previous, begun string) (choices []string) {
	flags := slices.Concat(node.AllFlags(false)...)
	if node.DefaultCmd != nil {
		flags = append(flags, node.DefaultCmd.Flags...)
	}
	for _, flag := range flags {
		if "--"+flag.Name == previous && !flag.IsBool() {
			return flagValues[flag.Name]
		}
		if strings.HasPrefix(begun, "-") {
			choices = append(choices, "--"+flag.Name)
		}
	}
	for _, child := range node.Children {
		choices = append(choices, child.Name)
	}
	for _, argument := range node.Positional {
		choices = append(choices, argument.EnumSlice()...)
	}
	return choices
}

var flagValues = map[string][]string{
	"provider": config.Choices["provider"],
	"mode":     config.Choices["mode"],
	"format":   config.Choices["format"],
	"missed":   config.Choices["missed"],
	"roles":    config.Roles,
	"dialect":  config.Words(database.MySQL, database.Postgres, database.SQLite),
	"scopes": config.Words(storage.ScopeAdmin, storage.ScopeEmit, storage.ScopeWork, storage.ScopeRead,
		storage.ScopeSubscriptions),
	"state": config.Words(storage.Pending, storage.Leased, storage.Scheduled, storage.Blocked, storage.Completed,
		storage.Dead, storage.Superseded, storage.Dropped),
}
