// Package svixtest is a stand-in for the routes of Svix's API that an import reads. It follows Svix's OpenAPI document,
// and the source of its open-source server where that says more.
package svixtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/waybillhq/waybill/internal/base/slicex"
)

// Token is the only one that a Server takes. It names no region, so a test that forgets the URL reaches nobody.
const Token = "testsk_0123456789abcdef"

// Secret is that of an Endpoint that has none.
const Secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

const (
	// longestPage is short, so that every test turns pages.
	longestPage = 2
	moment      = "2026-01-31T12:00:00Z"
)

var sensitiveHeaders = []string{
	"x-auth-token", "x-api-key", "www-authenticate", "authorization", "proxy-authenticate", "proxy-authorization",
}

// Server answers from its fields, which a test may change between imports.
type Server struct {
	URL        string
	Apps       []*App
	EventTypes []*EventType

	// SelfHosted makes it an older open-source server, with filterTypes and rateLimit, and without the cloud's routes.
	SelfHosted bool

	// Intercept can answer in its place, and then returns true.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

// App is an application.
type App struct {
	ID, UID, Name string
	Rate          int
	Endpoints     []*Endpoint
	PollingIDs    []string // Of its destinations.
}

// Endpoint is one of an application's.
type Endpoint struct {
	ID, UID, URL, Description, Secret string
	Types, Channels                   []string
	Metadata, Headers                 map[string]string
	Rate                              int
	Disabled                          bool

	Script, CA             string
	ScriptOff, OAuth, MTLS bool
}

// EventType has its schemas as the text of a JSON object, by version.
type EventType struct {
	Name, Description, Schemas string
	Archived, Deprecated       bool
}

// ID returns an id of the length that Svix's have.
func ID(prefix string, n int) string {
	return fmt.Sprintf("%s_%027d", prefix, n)
}

type object = map[string]any

// New starts a server on loopback, until the test ends. Any request but a GET fails the test.
func New(t *testing.T, apps ...*App) *Server {
	s, mux := &Server{Apps: apps}, http.NewServeMux()
	mux.HandleFunc("/api/v1/event-type", s.listEventTypes)
	mux.HandleFunc("/api/v1/app", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "id", slicex.Map(s.Apps, s.appOut))
	})
	for _, pattern := range []string{"", "/{list}", "/endpoint/{endpoint}/{part}"} {
		mux.HandleFunc("/api/v1/app/{app}"+pattern, s.serveApp)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("Svix was sent %s %s", r.Method, r.URL.Path)
		case s.Intercept != nil && s.Intercept(w, r):
		case r.Header.Get("Authorization") != "Bearer "+Token:
			Refuse(w, http.StatusUnauthorized, "Invalid token")
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Refuse answers with one of Svix's errors.
func Refuse(w http.ResponseWriter, status int, detail string) {
	write(w, status, object{"code": strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_"), "detail": detail})
}

func write(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

// writePage takes the member by which the list is iterated. As in Svix, the last page has an iterator too.
func writePage(w http.ResponseWriter, r *http.Request, key string, items []object) {
	query := r.URL.Query()
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 250 {
		Refuse(w, http.StatusUnprocessableEntity, "Given limit must not exceed 250")
		return
	}
	rest := items[slices.IndexFunc(items, func(item object) bool { return item[key] == query.Get("iterator") })+1:]
	data := append([]object{}, rest[:min(len(rest), longestPage)]...)
	page := object{"data": data, "done": len(data) == len(rest), "iterator": nil, "prevIterator": nil}
	if len(data) > 0 {
		page["iterator"] = data[len(data)-1][key]
	}
	write(w, http.StatusOK, page)
}

func (s *Server) listEventTypes(w http.ResponseWriter, r *http.Request) {
	var items []object
	for _, t := range s.EventTypes {
		item := object{
			"name": t.Name, "description": t.Description, "archived": t.Archived, "deprecated": t.Deprecated, "schemas": nil,
			"createdAt": moment, "updatedAt": moment,
		}
		if t.Schemas != "" && r.URL.Query().Get("with_content") == "true" {
			item["schemas"] = json.RawMessage(t.Schemas)
		}
		if !t.Archived || r.URL.Query().Get("include_archived") == "true" {
			items = append(items, item)
		}
	}
	writePage(w, r, "name", items)
}

func (s *Server) serveApp(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("app")
	i := slices.IndexFunc(s.Apps, func(app *App) bool { return app.ID == name || app.UID == name })
	switch list := r.PathValue("list"); {
	case i < 0:
		Refuse(w, http.StatusNotFound, "Entity not found")
	case r.PathValue("part") != "":
		s.serveEndpoint(w, r, s.Apps[i])
	case list == "":
		write(w, http.StatusOK, s.appOut(s.Apps[i]))
	case list == "endpoint":
		writePage(w, r, "id", slicex.Map(s.Apps[i].Endpoints, s.endpointOut))
	case list == "destination" && !s.SelfHosted:
		writePage(w, r, "id", slicex.Map(s.Apps[i].PollingIDs, destinationOut))
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (s *Server) serveEndpoint(w http.ResponseWriter, r *http.Request, app *App) {
	i := slices.IndexFunc(app.Endpoints, func(e *Endpoint) bool { return e.ID == r.PathValue("endpoint") })
	if i < 0 {
		Refuse(w, http.StatusNotFound, "Entity not found")
		return
	}
	switch e, part := app.Endpoints[i], r.PathValue("part"); {
	case part == "secret" && e.Secret == "":
		write(w, http.StatusOK, object{"key": Secret})
	case part == "secret":
		write(w, http.StatusOK, object{"key": e.Secret})
	case part == "headers":
		write(w, http.StatusOK, headersOut(e.Headers))
	case s.SelfHosted:
		w.WriteHeader(http.StatusNotFound)
	case part == "transformation":
		write(w, http.StatusOK, object{"code": orNull(e.Script), "enabled": e.Script != "" && !e.ScriptOff})
	case part == "ca":
		write(w, http.StatusOK, object{"cert": orNull(e.CA)})
	case part == "mtls" && e.MTLS:
		write(w, http.StatusOK, object{})
	case part == "oauth" && e.OAuth:
		write(w, http.StatusOK, object{
			"grantType": "clientCredentials", "authMethod": "clientSecretBasic", "clientId": "id", "tokenUrl": e.URL,
		})
	default:
		Refuse(w, http.StatusNotFound, "Entity not found")
	}
}

// names returns what this server calls a rate and an endpoint's types.
func (s *Server) names() (rate, types string) {
	if s.SelfHosted {
		return "rateLimit", "filterTypes"
	}
	return "throttleRate", "eventTypes"
}

func (s *Server) appOut(app *App) object {
	rate, _ := s.names()
	return object{
		"id": app.ID, "uid": orNull(app.UID), "name": app.Name, rate: orNull(app.Rate), "metadata": object{},
		"createdAt": moment, "updatedAt": moment,
	}
}

func (s *Server) endpointOut(e *Endpoint) object {
	rate, types := s.names()
	metadata := map[string]string{}
	maps.Copy(metadata, e.Metadata)
	return object{
		"id": e.ID, "uid": orNull(e.UID), "url": e.URL, "description": e.Description, "disabled": e.Disabled,
		types: e.Types, "channels": e.Channels, rate: orNull(e.Rate), "metadata": metadata,
		"createdAt": moment, "updatedAt": moment,
	}
}

func destinationOut(id string) object {
	return object{
		"id": id, "type": "pollingEndpoint", "status": "enabled", "currentIterator": "", "batchSize": 1, "maxWaitSecs": 0,
		"metadata": object{}, "createdAt": moment, "updatedAt": moment,
	}
}

func headersOut(headers map[string]string) object {
	shown, sensitive := map[string]string{}, []string{}
	for name, value := range headers {
		if slices.Contains(sensitiveHeaders, strings.ToLower(name)) {
			sensitive = append(sensitive, name)
		} else {
			shown[name] = value
		}
	}
	return object{"headers": shown, "sensitive": sensitive}
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
