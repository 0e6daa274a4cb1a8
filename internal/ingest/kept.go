package ingest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// This file has what an event keeps of its request besides the body.

const (
	maxHeaders = 16 * units.KiB

	// maxQuery leaves a forwarded URL within the 8 KiB that common servers take.
	maxQuery = 4 * units.KiB

	maxParameters    = 20
	maxParameterName = 100

	// queryMember holds the query among the stored headers, still encoded. No header can have this name.
	queryMember = ":query"
)

// keep returns the provider's headers and the source's query parameters, as they are stored.
func (v Verifier) keep(r provider.Incoming) ([]byte, error) {
	headers := v.Provider.KeepHeaders(r.Header)
	stored, err := json.Marshal(headers)
	if len(stored) > maxHeaders {
		return nil, check.Errorf(check.ErrInvalid,
			"the provider's headers are %d bytes long; the limit is %d", len(stored), maxHeaders)
	}
	query := keepQuery(r.Query, v.QueryParameters)
	if query == "" {
		return stored, err
	}
	if len(query) > maxQuery {
		return nil, check.Errorf(check.ErrInvalid,
			"the query parameters that the source keeps are %d bytes long; the limit is %d", len(query), maxQuery)
	}
	headers[queryMember] = []string{query}
	return json.Marshal(headers)
}

func keepQuery(query string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	kept := url.Values{}
	for name, value := range endpoint.Parameters(query) {
		if slices.Contains(names, name) {
			kept.Add(name, value)
		}
	}
	return kept.Encode()
}

// ReadHeaders reads [Webhook.Headers]. The query is nil if none was kept.
func ReadHeaders(stored []byte) (headers http.Header, query url.Values, err error) {
	if err := json.Unmarshal(stored, &headers); err != nil {
		return nil, nil, err
	}
	if encoded := headers[queryMember]; len(encoded) > 0 {
		delete(headers, queryMember)
		query, err = url.ParseQuery(encoded[0])
	}
	return headers, query, err
}

// TidyQueryParameters drops the white space around the names, and those that are empty or repeated.
func TidyQueryParameters(names []string) (tidy []string) {
	for _, name := range names {
		// One past the limit is enough to be refused, and keeps a huge list from taking long.
		if name = strings.TrimSpace(name); name != "" && len(tidy) <= maxParameters && !slices.Contains(tidy, name) {
			tidy = append(tidy, name)
		}
	}
	return tidy
}

// CheckQueryParameters refuses what looks like a list, a pattern or a part of a URL, since that would never match.
func CheckQueryParameters(names []string) error {
	if len(names) > maxParameters {
		return check.Errorf(check.ErrInvalid, "there are too many query parameters; the limit is %d", maxParameters)
	}
	for i, name := range names {
		if err := check.Text("name of a query parameter", name, maxParameterName); err != nil {
			return err
		}
		// The name is not quoted, since it may have been pasted with its value.
		if strings.ContainsAny(name, `?&=#%,;*"'`) || strings.ContainsFunc(name, unicode.IsSpace) {
			return check.Errorf(check.ErrInvalid, "query parameter %d must be one name, like job: "+
				"with no value, escape, wildcard, quote, comma, semicolon or space", i+1)
		}
	}
	return nil
}
