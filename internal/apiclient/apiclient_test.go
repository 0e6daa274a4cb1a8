package apiclient

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListFollowsPagesAndLeavesItsRequestAsItWas(t *testing.T) {
	pages := map[string]string{"": `{"items": [1, 2], "next": "more"}`, "more": `{"items": [3]}`}
	client := Local(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.Query().Get("cursor")]) }), "token")
	request := To("GET /v1/things")
	for range 2 {
		items, next, err := client.List(t.Context(), request, 0)
		require.NoError(t, err)
		require.Equal(t, "[1 2 3]", fmt.Sprint(items))
		require.Empty(t, next)
	}
}
