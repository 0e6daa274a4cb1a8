package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestFileDeclaresFanOutFiltersAndCredentialsByReference(t *testing.T) {
	secret := file(t, "hunter22\r\n")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		config, _, err := Load(Inputs{File: file(t, `
subscriptions:
- name: slack
  sources: [github]
  filter: |
    event.payload.amount > 1000 &&
    event.type == "paid"
  transform: {body: '{"text": event.type}', headers: {X-Id: event.id}}
  format: Envelope
  url: https://a.test/
  secret: whsec_YWJj
  credentials: {oauth2_token_url: "https://a.test/token", oauth2_client_id: 007}
  credential_refs: {oauth2_client_secret: 'file:`+secret+`'}
sources: [{name: github, provider: github, secret: s, fan_out_only: true, spread: true}]
consumers: [{name: large, filter: event.payload.amount > 1}]
`)})
		require.NoError(t, err)
		for range 2 {
			require.NoError(t, config.Declared.Apply(t.Context(), f.Client, nil))
		}
		page, err := f.ListSubscriptions(t.Context(), waybill.SubscriptionFilter{})
		require.NoError(t, err)
		require.Len(t, page.Items, 1)
		s := page.Items[0]
		require.Equal(t, "event.payload.amount > 1000 &&\nevent.type == \"paid\"", s.Filter)
		require.Equal(t, waybill.Transform{Body: `{"text": event.type}`, Headers: map[string]string{"X-Id": "event.id"}}, s.Transform)
		require.Equal(t, []string{"github"}, s.Sources)
		require.Len(t, s.CredentialNames, 3)
		source, err := f.GetSource(t.Context(), "github")
		require.NoError(t, err)
		require.True(t, source.Spread)
		consumer, err := f.GetConsumer(t.Context(), "large")
		require.NoError(t, err)
		require.Equal(t, "event.payload.amount > 1", consumer.Filter)
	})
}

func TestMistakeInAnExpressionOrACredentialHasItsLine(t *testing.T) {
	for member, want := range map[string]string{
		"filter: event.payload.amount >":          "line 3: subscriptions.filter: the filter has a mistake at line 1, column 23",
		`transform: {body: {"text": event.type}}`: "line 3: subscriptions.transform.body: expected an expression; put it in single quotes",
		"filter: ! has(event.payload.a)":          "line 3: a value that starts with ! or & needs quotes",
		"credentials: {password: $PASSWORD}":      "line 3: subscriptions.credentials: variables are not expanded",
	} {
		_, _, err := Load(Inputs{File: file(t, "subscriptions:\n- name: a\n  "+member+"\n")})
		require.ErrorContains(t, err, want)
	}
}
