package svix

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTokenGoesOnlyToTheRegionThatItNames(t *testing.T) {
	for token, want := range map[string]string{
		"sk_abc.eu": "https://api.eu.svix.com", "testsk_a.b.us": "https://api.us.svix.com", "sk_abc.in": "https://api.in.svix.com",
	} {
		got, err := serverOf("", token)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, token := range []string{"eyJhbGciOi.eyJpYXQiOj.c2lnbmF0dXJl", "sk_abc", "eu", "sk_abc.example.com/"} {
		_, err := serverOf("", token)
		require.ErrorContains(t, err, "--svix-url", token)
	}
	got, err := serverOf("http://127.0.0.1:8071/", "sk_abc.eu")
	require.NoError(t, err)
	require.Equal(t, "http://127.0.0.1:8071", got)
}
