package form_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/web/form"
)

// requireStable requires that whatever a codec takes, it shows as a text that it reads back the same.
func requireStable[T any](t *testing.T, codec form.Codec[T], text string) {
	t.Helper()
	if value, err := codec.Parse(text); err == nil {
		shown := codec.Format(value)
		again, err := codec.Parse(shown)
		require.NoError(t, err, "%q is shown as %q", text, shown)
		require.Equal(t, shown, codec.Format(again))
	}
}

func TestPairsComeBackAsTheyWereStored(t *testing.T) {
	for _, pairs := range []map[string]string{{"a": "b: c"}, {"urn:x": "v"}, {"a": "b\nc"}, {"a": " b"}, {"{": "}"}} {
		read, err := form.Pairs.Parse(form.Pairs.Format(pairs))
		require.NoError(t, err)
		require.Equal(t, pairs, read)
	}
}

func FuzzFieldShowsWhatItCanReadBack(f *testing.F) {
	for _, text := range []string{"", "none", "5s, 5m; 2h", "A: b\n\n c : d: e", "0.5", "12", `{"a": [1e400]}`, "no colon", "a: 1\na: 2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		requireStable(t, form.Waits, text)
		requireStable(t, form.Pairs, text)
		requireStable(t, form.Number, text)
		requireStable(t, form.Count, text)
		requireStable(t, form.JSON, text)
	})
}
