package expression

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/jsonx"
)

const invoice = ` {"id": "in_1", "amount": 1500, "rate": 0.25, "note": null, "paid": true, "twice": 1, "twice": 2,
	"big": 9007199254740993, "unsigned": 18446744073709551615, "huge": 18446744073709551616, "caf\u00e9": "a\"<b>\n",
	"customer": {"country": "FR", "ids": [ 9007199254740993 , 1.50 ]}, "lines": [{"sku": "a", "n": 1}, {"sku": "b", "n": 3}]} `

func eventWith(payload string) *Event {
	return &Event{
		ID: "e1", Type: "invoice.paid", Tenant: "acme", Source: "billing", Metadata: []byte(`{"region": "eu"}`),
		Time:    time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC),
		Headers: http.Header{"X-Github-Event": {"push"}}, Query: url.Values{"job": {"7"}},
		Payload: func() ([]byte, bool) { return []byte(payload), jsonx.Embeddable([]byte(payload)) },
	}
}

func TestFilterTakesWhatItSays(t *testing.T) {
	for filter, want := range map[string]bool{
		`event.payload.amount > 1000`:                                     true,
		`event.payload.amount > 1500`:                                     false,
		`event.payload.amount > 1499.5 && event.payload.rate < 1`:         true,
		`event.payload.amount == 1500.0`:                                  true,
		`event.payload.big == 9007199254740993`:                           true,
		`event.payload.big == 9007199254740992`:                           false,
		`event.payload.big > 9007199254740992`:                            true,
		`9007199254740992 in event.payload.customer.ids`:                  false,
		`event.payload.unsigned == 18446744073709551615u`:                 true,
		`event.payload.unsigned == 18446744073709551614u`:                 false,
		`"ORDER-日本".matches("(?i)^order-日本")`:                             true,
		`event.payload.paid`:                                              true,
		`event.payload.note == null`:                                      true,
		`event.payload.twice == 2`:                                        true,
		`event.payload["café"].startsWith('a"<')`:                         true,
		`event.payload.customer.country in ["FR", "DE"]`:                  true,
		`event.payload.lines.exists(l, l.sku == "b" && l.n > 2)`:          true,
		`event.payload.lines[0] == {"n": 1, "sku": "a"}`:                  true,
		`{"n": 2, "sku": "a"} == event.payload.lines[0]`:                  false,
		`size(event.payload.lines + [1]) == 3`:                            true,
		`type(event.payload.lines) == list && type(event.payload) == map`: true,
		`event.type.matches("^invoice\\.") && event.tenant == "acme"`:     true,
		`event.source == "billing" && event.metadata.region == "eu"`:      true,
		`event.headers["X-GitHub-Event"] == "push"`:                       true,
		`"x-github-event" in event.headers && event.query.job == "7"`:     true,
		`event.time.getHours("UTC") == 12`:                                true,
		`has(event.tenant) && !has(event.subject) && event.subject == ""`: true,
		`event.type.split(".")[1].replace("p", "m").indexOf("aid") == 1`:  true,

		// A field that is missing.
		`event.payload.nothing == 1`:                       false,
		`event.payload.nothing != 1`:                       false,
		`!(event.payload.nothing == 1)`:                    false,
		`event.payload.note.deeper == 1`:                   false,
		`event.payload.lines[5].n == 1`:                    false,
		`event.headers["x-other"] == "a"`:                  false,
		`event.payload.nothing.matches("a")`:               false,
		`event.payload.nothing == 1 || event.payload.paid`: true,
		`!has(event.payload.nothing)`:                      true,
		`event.payload.?nothing.orValue(0) == 0`:           true,
	} {
		require.NoError(t, Check("filter", Filter, filter))
		event := eventWith(invoice)
		for range 2 { // The second time, the event has been parsed.
			taken, err := Takes(filter, event)
			require.NoError(t, err, filter)
			require.Equal(t, want, taken, filter)
		}
	}
}

func TestPayloadThatIsNotJSONHasNoFields(t *testing.T) {
	for filter, want := range map[string]bool{`event.payload.a == 1`: false, `!has(event.payload)`: true, `event.tenant == "acme"`: true} {
		require.NoError(t, Check("filter", Filter, filter))
		require.Equal(t, map[bool]Verdict{true: Taken, false: Left}[want], new(Screen).Judge(filter, eventWith("<a/>")), filter)
	}
}

func TestAnyOtherFailureIsAnError(t *testing.T) {
	for filter, want := range map[string]string{
		`event.payload.id > 1000`:                            "a type that it does not take",
		`event.payload.nothing == 1 || event.payload.id > 1`: "a type that it does not take",
		`event.payload.note > 1`:                             "a type that it does not take",
		`event.payload.amount.matches("1")`:                  "a type that it does not take",
		`event.payload.amount / 0 == 1`:                      "division by zero",
		`event.payload.amount`:                               "its value is a int",
		`event.payload.huge > 1`:                             "does not fit into 64 bits",
		`event.payload.amount.split("") == []`:               "a type that it does not take",
	} {
		_, err := Takes(filter, eventWith(invoice))
		require.ErrorContains(t, err, want, filter)
		require.Equal(t, Undecided, new(Screen).Judge(filter, eventWith(invoice)))
	}
}

func TestMistakeIsReportedWithItsPlace(t *testing.T) {
	for filter, want := range map[string][]string{
		`event.payload.amount >`:                       {"line 1, column 23, at its end"},
		`event.type = "a"`:                             {"column 12", "compare with =="},
		"true &&\n  event.tennant == 'a'":              {"line 2, column 8", "did you mean tenant?"},
		`payload.amount > 1`:                           {"column 1", "fields begin with event"},
		`event.type == “a”`:                            {"column 15", "straight quotes"},
		`event.type > 5`:                               {"column 12", "no matching overload"},
		`event.type`:                                   {"type string, where a bool is needed"},
		`size(event) > 0`:                              {"column 6", "name a field"},
		`event.type.matches("(")`:                      {"column 20", "missing closing )"},
		`event.type.matches(event.subject)`:            {"must be text in quotes"},
		`event.type.matches("(ab{30}){32}c{99}")`:      {"the pattern is too large"},
		`event.type.matches("(?i)[B-\U0001E942]")`:     {"a range cannot end"},
		`"".matches("a{600}") || "".matches("a{600}")`: {"the pattern is too large"},
		`true and false`:                               {"write &&"},
		"true &&\u00a0false":                           {"non-breaking space"},
		`event.data.a > 18446744073709551615`:          {"needs a u"},
		`{event.type: 1} == {}`:                        {"the key of a map"},
		`timestamp("noon") < event.time`:               {"column 11"},
		" ":                                            {"is empty"},
		strings.Repeat("(", 99) + "true":               {"recursion"},
		strings.Repeat(" ", 4093) + "true":             {"the limit is 4096"},
	} {
		for _, part := range want {
			require.ErrorContains(t, Check("filter", Filter, filter), part, filter)
		}
	}
}

func TestBodyIsWrittenAsJSON(t *testing.T) {
	for body, want := range map[string]string{
		`{"text": "Paid " + event.payload.id}`:                      `{"text":"Paid in_1"}`,
		`{"z": event.payload.big, "a": [event.payload.unsigned]}`:   `{"a":[18446744073709551615],"z":9007199254740993}`,
		`event.payload.customer.ids`:                                `[ 9007199254740993 , 1.50 ]`,
		`event.payload["café"]`:                                     `"a\"<b>\n"`,
		`[event.time, duration("90s"), b"hi", null, 0.5, true]`:     `["2026-01-31T12:00:00Z","90s","aGk=",null,0.5,true]`,
		`{?"a": event.payload.?nothing, "b": event.payload.?other}`: `{"b":null}`,
		`event.payload.lines.map(l, l.sku).join(", ")`:              `"a, b"`,
		`"%s owes %.2f".format([event.tenant, 1.0 / 4.0])`:          `"acme owes 0.25"`,
		`[event.headers, event.metadata]`:                           `[{"x-github-event":"push"},{"region": "eu"}]`,
	} {
		got, err := JSON(body, eventWith(invoice))
		require.NoError(t, err, body)
		require.Equal(t, want, string(got), body)
	}
	for body, want := range map[string]string{
		`{"a": event.payload.nothing}`: "no such key: nothing", `1.0 / 0.0`: "cannot be written", `type(1)`: "cannot be written",
	} {
		_, err := JSON(body, eventWith(invoice))
		require.ErrorContains(t, err, want, body)
	}
}

// costly are short expressions that would take minutes or gigabytes on costlyPayload.
var costly = []string{
	`event.payload.list.all(a, event.payload.list.all(b, event.payload.list.all(c, a + b + c >= 0)))`,
	`event.payload.text.matches("(a|aa){0,150}b")`,
	`event.payload.text.replace("a", event.payload.text) == ""`,
	`event.payload.text.indexOf(event.payload.text.substring(200000) + "b") == 0`,
	`event.payload.list.map(n, "").join(event.payload.text) == ""`,
	`event.payload.list.all(n, event.payload.text.contains("a"))`,
	`event.payload.list.all(n, event.time.getHours("UTC") >= 0)`,
	`[[1]]` + strings.Repeat(".map(l, l + l)", 25) + `.all(l, !(2 in l))`,
	`[1]` + strings.Repeat(".map(l, [l, l, l, l])", 15) + `.all(l, l == l)`,
	`["aa"]` + strings.Repeat(".map(s, s + s + s + s)", 18) + ` == []`,
}

var costlyPayload = fmt.Sprintf(`{"text": %q, "list": [0%s]}`, strings.Repeat("a", 400_000), strings.Repeat(",0", 5000))

func TestCostlyExpressionIsStoppedAndLeftUndecided(t *testing.T) {
	for _, filter := range costly {
		require.NoError(t, Check("filter", Filter, filter))
		_, err := Takes(filter, eventWith(costlyPayload))
		require.ErrorContains(t, err, "over the cost limit", filter)
		require.Equal(t, Undecided, new(Screen).Judge(filter, eventWith(costlyPayload)), filter)
	}
}

func TestLongListIsBeyondAScreenButWithinTheLimit(t *testing.T) {
	const filter = `size(event.payload.list.map(n, n + 1).filter(n, n > 0)) == 5001`
	require.Equal(t, Undecided, new(Screen).Judge(filter, eventWith(costlyPayload)))
	taken, err := Takes(filter, eventWith(costlyPayload))
	require.NoError(t, err)
	require.True(t, taken)
}

func TestScreenDecidesASimpleFilterOnALargePayload(t *testing.T) {
	payload := fmt.Sprintf(`{"a": {"blob": %q, "b": {"amount": 5}}}`, strings.Repeat("a", 1<<20))
	verdictOf := func(filter string) Verdict {
		require.NoError(t, Check("filter", Filter, filter))
		return new(Screen).Judge(filter, eventWith(payload))
	}
	require.Equal(t, Left, verdictOf(`event.payload.a.b.amount > 5`))
	require.Equal(t, Undecided, verdictOf(`event.payload[event.payload.a.blob] == 1`))
	require.Equal(t, Undecided, verdictOf(`[1, 2].all(n, "`+strings.Repeat("a", 3000)+`".charAt(n) == "a")`))
}

func TestScreenThatHasCompiledEnoughOnlyUsesWhatIsCompiled(t *testing.T) {
	filter, spent := fmt.Sprintf("event.id != %q", time.Now()), Screen{waited: compileAllowance}
	require.Equal(t, Undecided, spent.Judge(filter, eventWith("")))
	require.NoError(t, Check("filter", Filter, filter))
	require.Equal(t, Taken, spent.Judge(filter, eventWith("")))
}

func TestCacheKeepsWhatIsUsedAndForgetsTheRest(t *testing.T) {
	c, used := cache{recent: map[source]*program{}}, source{text: "used"}
	c.add(used, &program{size: 1})
	for i := range 100 {
		c.add(source{text: fmt.Sprint(i)}, &program{size: generationSize / 10})
		require.NotNil(t, c.get(used))
	}
	require.Nil(t, c.get(source{text: "0"}))
}

// FuzzDocument compares the lazy reading of JSON with the standard library's.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{invoice, `[]`, `"\ud83d\ude00"`, `{"a":{"a":[1,-0,1e2,{}]},"\u0061":2}`, ` 1 `} {
		f.Add(seed)
	}
	const rebuild = `type(event.payload) == map ? event.payload.map(k, [k, event.payload[k]]) :
		type(event.payload) == list ? event.payload.map(x, [x]) : [[event.payload]]`
	f.Fuzz(func(t *testing.T, payload string) {
		var want any
		if !jsonx.Embeddable([]byte(payload)) || json.Unmarshal([]byte(payload), &want) != nil || strings.Contains(strings.ToLower(payload), `\ud`) {
			return // Parsers differ on half of a surrogate pair.
		}
		text, err := JSON(rebuild, eventWith(payload))
		if err != nil {
			require.Regexp(t, "64 bits|cost limit", err.Error())
			return
		}
		var parts [][]any
		require.NoError(t, json.Unmarshal(text, &parts))
		for i, part := range parts {
			switch want := want.(type) {
			case map[string]any:
				require.Len(t, parts, len(want))
				require.Equal(t, want[part[0].(string)], part[1])
			case []any:
				require.Len(t, parts, len(want))
				require.Equal(t, want[i], part[0])
			default:
				require.Equal(t, want, part[0])
			}
		}
	})
}

func BenchmarkScreen(b *testing.B) {
	cases := map[string][2]string{"simple": {`event.payload.amount > 1000`, invoice}}
	for i, filter := range costly {
		cases[fmt.Sprint("costly", i)] = [2]string{filter, costlyPayload}
	}
	for name, c := range cases {
		b.Run(name, func(b *testing.B) {
			event := eventWith(c[1])
			for b.Loop() {
				new(Screen).Judge(c[0], event)
			}
		})
	}
}

func BenchmarkFullCost(b *testing.B) {
	for i, filter := range costly {
		b.Run(fmt.Sprint(i), func(b *testing.B) {
			for b.Loop() {
				_, _ = Takes(filter, eventWith(costlyPayload))
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for name, filter := range map[string]string{
		"simple":   `event.payload.amount > 1000`,
		"wide":     strings.Repeat(`event.payload.a + 1 > 2 || `, 120) + "true",
		"generic":  strings.Repeat(`[] == [] || `, 240) + "true",
		"nested":   strings.Repeat(`[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]] == [] || `, 50) + "true",
		"folded":   `event.type.matches("(?i)[` + strings.Repeat("B-\u05ff", 245) + `]")`,
		"classes":  `event.type.matches(r"(?i)[` + strings.Repeat(`\pL`, 330) + `]")`,
		"unclosed": strings.Repeat(`a?b:(-[`, 500),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compile(source{Filter, filter})
			}
		})
	}
}
