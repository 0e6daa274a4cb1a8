package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestFileDeclaresATimedFormatAndBasicAuthentication(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		config, _, err := Load(Inputs{File: file(t, `
sources:
- name: timed
  provider: hmac
  secret: s
  custom: {header: X-Sig, signed: "{timestamp}{body}", timestamp_prefix: t=, separator: " ", timestamp_format: milliseconds}
- {name: basic, provider: token, secret: s, custom: {username: me}}
`)})
		require.NoError(t, err)
		require.NoError(t, config.Declared.Apply(t.Context(), f.Client, nil))
		for name, want := range map[string]waybill.CustomProvider{
			"timed": {Header: "X-Sig", Signed: "{timestamp}{body}", TimestampPrefix: "t=", Separator: " ", TimestampFormat: "milliseconds"},
			"basic": {Username: "me"},
		} {
			source, err := f.GetSource(t.Context(), name)
			require.NoError(t, err)
			require.Equal(t, want, source.Custom)
		}
	})
}
