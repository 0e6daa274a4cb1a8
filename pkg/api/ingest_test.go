package api_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// announce sends a webhook's headers and the start of its body, and leaves the connection open.
func announce(t *testing.T, api *fixture.API, header http.Header, length int, start []byte) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(api.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(dbtest.Patience)))
	var request bytes.Buffer
	fmt.Fprintf(&request, "POST /in/github HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n", length)
	require.NoError(t, header.Write(&request))
	_, err = conn.Write(slices.Concat(request.Bytes(), []byte("\r\n"), start))
	require.NoError(t, err)
	return conn
}

func statusOn(t *testing.T, conn net.Conn) int {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestBadWebhookIsRefusedAndNotStored(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		with := func(name, value string) fixture.Answer {
			header := fixture.GitHubHeaders("push", "1", []byte("{}"))
			header.Set(name, value)
			return api.Send("POST /in/github", header, strings.NewReader("{}"))
		}
		with("X-Hub-Signature-256", "").Is(http.StatusUnauthorized, "is missing")
		with("X-Hub-Signature-256", "sha256="+strings.Repeat("0", 64)).Is(http.StatusUnauthorized, "does not match")
		with("X-GitHub-Event", "").Is(http.StatusBadRequest, "X-GitHub-Event")
		with("X-GitHub-Event", "\xff").Is(http.StatusBadRequest, "not valid UTF-8")
		with("X-GitHub-Delivery", strings.Repeat("k", 256)).
			Is(http.StatusBadRequest, "the delivery id is 256 bytes long; the limit is 255")
		with("X-GitHub-Extra", strings.Repeat("h", 20_000)).Is(http.StatusBadRequest, "headers")
		api.Send("POST /in/GitHub", nil, nil).Is(http.StatusNotFound, "there is no source")

		cutShort := announce(t, api, fixture.GitHubHeaders("push", "1", []byte("{}")), 10, []byte("{}"))
		require.NoError(t, cutShort.(*net.TCPConn).CloseWrite())
		require.Equal(t, http.StatusBadRequest, statusOn(t, cutShort))
		require.Empty(t, api.Claim(""))
	})
}

func TestBodyOfTheDefaultLimitIsStoredAndALargerOneIsNotRead(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		body := bytes.Repeat([]byte("\x00'\\\xff"), 25*units.MiB/4) // Every byte but one needs escaping.
		id := api.Webhook("push", "1", body).Is(http.StatusOK).Field("id")
		require.Equal(t, sha256.Sum256(body), sha256.Sum256([]byte(api.Call("GET /v1/events/"+id+"/payload", "").Body)))

		require.Equal(t, http.StatusRequestEntityTooLarge, statusOn(t, announce(t, api, nil, len(body)+1, nil)))
		require.Equal(t, http.StatusRequestEntityTooLarge, statusOn(t, announce(t, api, nil, len(body)+1, body)),
			"also if it sends before it reads")
	})
}

func TestBodyOfUnknownLengthIsHeldToTheLimit(t *testing.T) {
	for _, limit := range []int{10, 64 * units.KiB, 200 * units.KiB} {
		t.Run(strconv.Itoa(limit), func(t *testing.T) {
			api := onSQLite(t, waybill.Options{MaxPayload: int64(limit)}, waybill.APIOptions{})
			for size, status := range map[int]int{0: 200, limit - 1: 200, limit: 200, limit + 1: 413} {
				body := make([]byte, size)
				api.Send("POST /in/github", fixture.GitHubHeaders("push", "", body),
					io.MultiReader(bytes.NewReader(body))).Is(status)
			}
		})
	}
}

func TestBodiesShareABudgetOfMemory(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{Ingest: waybill.IngestOptions{MaxMemory: 16 * units.MiB}})
	large := make([]byte, 25*units.MiB)
	header := fixture.GitHubHeaders("push", "", large)

	// More than the sockets can buffer, so once it is written the server has taken 8 MiB and overdrawn the rest.
	holder := announce(t, api, header, len(large), large[1:])
	api.Webhook("push", "", large[:units.MiB]).Is(http.StatusOK)
	api.Call("PUT /v1/sources/other", `{"provider": "none"}`).Is(http.StatusOK)
	api.Send("POST /in/other", nil, bytes.NewReader(large[:2*units.MiB])).Is(http.StatusOK)

	api.Webhook("push", "", large[:5*units.MiB]).Is(http.StatusOK)
	require.Equal(t, http.StatusRequestTimeout, statusOn(t, holder), "it had stalled, and its memory was needed")
}

func TestBodiesThatTogetherExceedTheBudgetAllGetThrough(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{Ingest: waybill.IngestOptions{MaxMemory: 64 * units.KiB}})
	var answers []<-chan fixture.Answer
	for range 8 {
		answers = append(answers,
			dbtest.Go(func() fixture.Answer { return api.Webhook("push", "", make([]byte, 100*units.KiB)) }))
	}
	for _, answer := range answers {
		dbtest.Receive(t, answer).Is(http.StatusOK)
	}
}

func TestClientThatStopsSendingIsTimedOut(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	require.Equal(t, http.StatusRequestTimeout, statusOn(t, announce(t, api, nil, 10, []byte("{"))))
}

func TestOutageGives503AndThenRecoveryWithNoRestart(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		url, outages := db.URL, map[string]func(bool){}
		if db.Dialect == database.SQLite {
			var writer *sql.Tx
			outages["locked"] = func(begin bool) {
				if !begin {
					require.NoError(t, writer.Rollback())
					return
				}
				writer = db.Begin(t)
				_, err := writer.ExecContext(t.Context(), "DELETE FROM waybill_meta")
				require.NoError(t, err)
			}
		} else {
			link := db.Link(t)
			url, outages["down"], outages["read-only"] = link.URL, link.SetDown, func(on bool) { db.SetReadOnly(t, on) }
		}
		api := serve(t, url, waybill.Options{}, waybill.APIOptions{})

		for name, set := range outages {
			set(true)
			refused := api.Webhook("push", name, nil)
			health, readiness := api.Send("GET /healthz", nil, nil), api.Send("GET /readyz", nil, nil)
			set(false)
			refused.Is(http.StatusServiceUnavailable)
			require.NotContains(t, refused.Body, db.Name)
			health.Is(http.StatusOK)
			readiness.Is(http.StatusServiceUnavailable)

			api.Webhook("push", name, nil).Is(http.StatusOK, `"duplicate":false`)
			api.Send("GET /readyz", nil, nil).Is(http.StatusOK)
			require.Equal(t, name, api.Claim(`{"lease": "1h"}`)[0].Event.Key)
		}
	})
}
