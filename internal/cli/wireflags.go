package cli

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/alecthomas/kong"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// wireFlags let commands embed wire.QueueOptions, wire.CustomProvider and wire.Signature. Each of their fields becomes
// a flag, with its doc tag as help, so a new queue option needs no change in this package.
var wireFlags = []kong.Option{
	// The commands that create a queue get --mode from modeFlag, and pausing has commands of its own.
	kong.IgnoreFields(`^(putSource|createSubscription|updateSubscription)\.(Mode|Paused)$`),
	kong.TypeMapper(reflect.TypeFor[[]wire.Duration](), kong.MapperFunc(parseWaits)),
	kong.PostBuild(func(parser *kong.Kong) error { return kong.Visit(parser.Model, describeWireFlag) }),
}

func describeWireFlag(node kong.Visitable, next kong.Next) error {
	if flag, ok := node.(*kong.Flag); ok && flag.Tag.Has("json") {
		flag.Help = cmp.Or(wireFlagHelp[flag.Name], flag.Tag.Get("doc"))
		flag.PlaceHolder = placeholders[flag.Target.Type()]
	}
	return next(nil)
}

var placeholders = map[reflect.Type]string{
	reflect.TypeFor[*int]():             "N",
	reflect.TypeFor[*float64]():         "N",
	reflect.TypeFor[*wire.Duration]():   "DURATION",
	reflect.TypeFor[*[]wire.Duration](): "WAITS",
	reflect.TypeFor[*[]string]():        "TYPES",
}

// wireFlagHelp replaces the API's words where they are too long for a terminal, or are about JSON.
var wireFlagHelp = map[string]string{
	"retry-schedule":          "The wait after each failed attempt, like 5s,5m,1h, or none.",
	"supersede-types":         "Those that the mode latest supersedes, like build.*. The default is all.",
	"timeout":                 "Of each request. The default is 15s.",
	"max-in-flight":           "The most deliveries that are leased at once.",
	"rate-limit":              "The most attempts in a second.",
	"max-logged-attempts":     "How many attempt records are kept.",
	"custom-header":           "The header with the signature or the token.",
	"custom-prefix":           "What stands before it, like sha256=.",
	"custom-algorithm":        "sha256, sha1 or sha512.",
	"custom-encoding":         "hex or base64.",
	"custom-signed":           "What is signed, like {timestamp}.{body}.",
	"custom-timestamp-header": "The header with the signed time.",
	"custom-id-header":        "The header with the delivery's id.",
	"custom-id-path":          "Or its place in the body.",
	"custom-type-header":      "The header with the event's type.",
	"custom-type-path":        "Or its place in the body.",
	"signature-scheme":        "standard-webhooks, the default, svix, or hmac-sha256-hex, which the headers and prefix are for.",
	"signature-key-type":      "hmac or ed25519, for the secrets that are generated.",
	"signature-prefix":        "The default is sha256=.",
}

// parseWaits reads durations with commas between them, or the word none.
func parseWaits(decoding *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := decoding.Scan.PopValueInto("value", &text); err != nil {
		return err
	}
	waits, parts := []wire.Duration{}, paste.List(text)
	if len(parts) == 0 {
		return errors.New("give waits like 5s,5m,1h, or none")
	}
	if paste.Value(text) != "none" {
		for _, part := range parts {
			var wait wire.Duration
			if err := wait.UnmarshalText([]byte(part)); err != nil {
				return err
			}
			waits = append(waits, wait)
		}
	}
	target.Set(reflect.ValueOf(waits))
	return nil
}
