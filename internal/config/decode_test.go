package config

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

func declaredIn(t *testing.T, text string) map[string][]entry {
	t.Helper()
	config, _, err := Load(Inputs{File: file(t, text)})
	require.NoError(t, err, text)
	return config.Declared.byKind
}

// Each of these is read as the first release read it.
func TestValueIsReadByItsFieldsTypeAndNotByYAMLsGuess(t *testing.T) {
	type queue = wire.QueueOptions
	for members, want := range map[string]wire.SubscriptionOptions{
		"secret: 007":                       {Secret: "007"},
		"secret: 1.50":                      {Secret: "1.50"},
		"secret: True":                      {Secret: "True"},
		"secret: |\n    abc":                {Secret: "abc"},
		"secret: \"a\r\n    b\"":            {Secret: "a b"},
		"tenant: ${TENANT}":                 {Tenant: "${TENANT}"},
		"all_tenants: 'TRUE'":               {AllTenants: true},
		"format: CloudEvents-Binary":        {Format: "cloudevents-binary"},
		"headers: {null: 0x1F, secret: $A}": {Headers: map[string]string{"null": "0x1F", "secret": "$A"}},
		"headers: {<<: {A: b, B: c}, A: d}": {Headers: map[string]string{"A": "d", "B": "c"}},
		"signature: {scheme: HMAC-sha256-hex, prefix: ''}": {
			Signature: wire.Signature{Scheme: "hmac-sha256-hex", Prefix: new("")},
		},
		"mode: Ordered":                    {QueueOptions: queue{Mode: "ordered"}},
		"max_in_flight: 010":               {QueueOptions: queue{MaxInFlight: new(10)}},
		"max_in_flight: '5'":               {QueueOptions: queue{MaxInFlight: new(5)}},
		"rate_limit: '.5'":                 {QueueOptions: queue{RateLimit: new(0.5)}},
		"rate_limit: 0":                    {QueueOptions: queue{RateLimit: new(0.0)}},
		"paused: false":                    {QueueOptions: queue{Paused: new(false)}},
		"max_age: 1d12h":                   {QueueOptions: queue{MaxAge: new(wire.Duration(36 * time.Hour))}},
		"retry_schedule: []":               {QueueOptions: queue{RetrySchedule: &[]wire.Duration{}}},
		"retry_schedule: [&w 0, *w]":       {QueueOptions: queue{RetrySchedule: &[]wire.Duration{0, 0}}},
		"<<: {mode: latest, name: [over]}": {QueueOptions: queue{Mode: "latest"}},
	} {
		if want.Secret != "" { // The default scheme takes only a secret in its own format.
			members += "\n  signature: {scheme: hmac-sha256-hex}"
			want.Signature.Scheme = "hmac-sha256-hex"
		}
		want.Name = "a"
		got := declaredIn(t, "subscriptions:\n- name: a\n  "+members+"\n")["subscription"]
		require.Equal(t, []entry{&subscription{SubscriptionOptions: want}}, got, members)
	}
}

func TestFileMayBeUTF16OrHaveSeveralDocuments(t *testing.T) {
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFFsources: [{name: a}]\r\n")))
	require.NoError(t, err)
	for _, text := range []string{string(wide), "---\n---\nconsumers:\nlog.level: warn\n---\nsources: [{name: a}]\n...\n"} {
		require.Equal(t, map[string][]entry{"source": {&source{Name: "a"}}}, declaredIn(t, text))
	}
}

func TestBadValueIsRefusedWithItsLineAndKeyAndWithoutASecret(t *testing.T) {
	for members, want := range map[string]string{
		"max_in_flight: 1.5":             `.max_in_flight: "1.5" is not a whole number`,
		"max_in_flight: 10001":           ".max_in_flight: the most in flight is 10001; it must be from 1 to 10000",
		"max_in_flight: 0":               ".max_in_flight: it must not be zero",
		"timeout: 0s":                    ".timeout: it must not be zero",
		"url: ''":                        ".url: it must not be zero or empty",
		"rate_limit: fast":               `.rate_limit: "fast" is not a number`,
		"mode: orderd":                   `.mode: "orderd" is not one of the choices; did you mean ordered?`,
		"enabled: false":                 `: "enabled" is not a key here`,
		"created_by: me":                 `: "created_by" is not a key here`,
		"null: 1":                        `: "null" is not a key here`,
		"signture:\n    header: A":       `: "signture" is not a key here; did you mean signature?`,
		"secret: [hunter2]":              ".secret: expected a single value",
		"event_types: hunter2":           ".event_types: expected a list",
		"event_types: [~]":               ".event_types: expected a single value",
		"headers: hunter2":               ".headers: expected keys with values",
		"headers: {X-Key:hunter2}":       ".headers.X-Key: expected a single value",
		"headers: {A: hunter2, A: b}":    ".headers.A: it is set twice",
		"event_types: &types [*types]":   ".event_types: expected a single value",
		"signature: {prefix: [hunter2]}": ".signature.prefix: expected a single value",
	} {
		_, _, err := Load(Inputs{File: file(t, "subscriptions:\n- name: a\n  "+members+"\n")})
		require.ErrorContains(t, err, "waybill.yaml line 3: subscriptions"+want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

// A new member of a request needs no change in this package, unless it has a kind of value that decode does not know.
func TestEveryMemberOfARequestCanBeDeclared(t *testing.T) {
	var check func(path string, value reflect.Value)
	check = func(path string, value reflect.Value) {
		if value.Type() == reflect.TypeFor[json.RawMessage]() { // It takes any value.
			return
		}
		switch value.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			check(path, reflect.New(value.Type().Elem()).Elem())
		case reflect.Struct:
			keys, fields := fieldsOf(value)
			require.NotEmpty(t, keys, path)
			for _, key := range keys {
				check(path+"."+key, fields[key])
			}
		default:
			sample := fmt.Sprint(value) // The zero value of each kind is written as the file would have it.
			require.NoError(t, setScalar(value, sample), path)
		}
	}
	for _, kind := range kinds {
		check(kind, reflect.ValueOf(newEntry(kind)))
	}
}
