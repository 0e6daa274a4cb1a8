package ingest

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/ingest/provider"
)

func FuzzOnlyListedParametersAreKeptAndTheirValuesComeBackUnchanged(f *testing.F) {
	f.Add("token=t0p&JOB=1", "a&b=c")
	f.Add("%&;=&&:query=1", "\xff\x00é +%")
	f.Add("%6aob=first", "")
	f.Fuzz(func(t *testing.T, others, value string) {
		header := http.Header{"User-Agent": {"test"}}
		request := provider.Incoming{Header: header, Query: others + "&job=" + url.QueryEscape(value)}
		stored, err := Verifier{QueryParameters: []string{"job"}}.keep(request)
		if err != nil {
			require.ErrorContains(t, err, "the limit is")
			return
		}
		headers, query, err := ReadHeaders(stored)
		require.NoError(t, err)
		require.Equal(t, header, headers)
		require.Len(t, query, 1)
		require.Equal(t, value, query["job"][len(query["job"])-1])
	})
}
