package secret

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/require"
)

// The ciphertext was made with Node's crypto module, from the format in the package's comment.
func TestStoredFormatIsPinned(t *testing.T) {
	key, err := ParseKey("MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=\n")
	require.NoError(t, err)
	sealed, err := hex.DecodeString("013eb1bd439947eb76070707070707070707070707dcf799736ae0765ccce6e30732c0330301d1cab726f89f")
	require.NoError(t, err)
	secret, err := key.Open("source:github", sealed)
	require.NoError(t, err)
	require.Equal(t, "hunter2", secret)
}

func TestSecretOpensOnlyWholeAndForItsOwner(t *testing.T) {
	key, err := ParseKey(GenerateKey())
	require.NoError(t, err)
	sealed := key.Seal("a", "hunter2")
	require.NotEqual(t, sealed, key.Seal("a", "hunter2"))

	_, err = key.Open("b", sealed)
	require.ErrorContains(t, err, "stored for something else")
	for i := range sealed {
		_, err = key.Open("a", sealed[:i])
		require.Error(t, err)
	}
}
