package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// bodyLimit bounds the JSON of a route. Bytes alone would not, since a value of two bytes takes hundreds to validate.
type bodyLimit struct {
	bytes int64

	// values counts every string, number, array and so on. It is zero if the body holds a payload, which is not parsed.
	values int
}

const (
	// maxRequest fits a full batch of failures with their error texts.
	maxRequest = 8 * units.MiB

	// batchValues is more than a full batch has, so that a batch which is a little too long is told just that.
	batchValues = 8 * storage.MaxBatch

	maxDepth = 16

	// These estimate the memory of a body that is being parsed, validated and stored.
	copiesOfBody = 4
	bytesOfValue = 512

	// freeBody is no more than a connection's own buffers. A claim must not hold so little of a budget for minutes.
	freeBody = 8 * units.KiB
)

var plainBody = bodyLimit{bytes: units.MiB, values: 2000}

// largerBodies has the operations for which plainBody is too little. An error's text is cut short, not refused.
var largerBodies = map[string]bodyLimit{
	"complete-many":     {plainBody.bytes, batchValues},
	"extend-many":       {plainBody.bytes, batchValues},
	"release-many":      {plainBody.bytes, batchValues},
	"fail-many":         {maxRequest, batchValues},
	"fail":              {maxRequest, plainBody.values},
	"complete":          {4 * storage.MaxResult, 0},
	"preview":           {plainBody.bytes, batchValues},
	"fail-events":       {maxRequest, plainBody.values},
	"put-schedule":      {plainBody.bytes, 0},
	"put-event-type":    {plainBody.bytes, 0},
	"test-subscription": {maxRequest, 0},
}

func bodyLimitOf(operationID string) bodyLimit {
	return cmp.Or(largerBodies[operationID], plainBody)
}

// readJSON receives a body, inflates it, and checks that it is safe to parse. It returns a request that has the result.
// Release the body after an error too.
func readJSON(w http.ResponseWriter, r *http.Request, bodies *bodyReader, limit bodyLimit) (*http.Request, *body, error) {
	ctx := r.Context()
	received, err := bodies.read(ctx, w, r, partyIn(ctx), limit.bytes)
	if err != nil {
		return r, received, err
	}
	text, err := received.inflateJSON(ctx, r.Header, limit.bytes)
	if err == nil {
		err = limit.admit(ctx, received, text)
	}
	r = r.Clone(ctx)
	r.Header.Set("Content-Type", jsonType) // It is JSON, whatever curl -d calls it.
	r.Body = io.NopCloser(bytes.NewReader(text))
	return r, received, err
}

// admit checks a body's shape, and makes it hold the memory that parsing it will take.
func (l bodyLimit) admit(ctx context.Context, received *body, text []byte) error {
	cost := copiesOfBody * int64(len(text))
	if l.values > 0 {
		shape := jsonx.Measure(text)
		if shape.Depth > maxDepth {
			return invalid(fmt.Sprintf("the body is nested %d deep; the limit is %d", shape.Depth, maxDepth))
		}
		if shape.Values > l.values {
			const format = "the body has %d JSON values; the limit of this route is %d, and a batch can have %d items"
			return invalid(fmt.Sprintf(format, shape.Values, l.values, storage.MaxBatch))
		}
		cost += bytesOfValue * int64(shape.Values)
	}
	if cost <= freeBody {
		received.release()
		return nil
	}
	return received.growTo(ctx, max(cost, int64(cap(received.sent))))
}

// checkQuery refuses what would otherwise be dropped without a word, and so widen a filter or miss a tenant.
func checkQuery(rawQuery string, parameters []*huma.Param) *problem {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return newProblem(wire.CodeMalformed, fmt.Sprintf("the query cannot be read: %v; write %% as %%25 and ; as %%3B", err))
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if fault := faultOf(name, query[name], parameters); fault != "" {
			p := invalid("")
			p.addCause("query."+name, fault)
			return p
		}
	}
	return nil
}

// faultOf says what is wrong with one parameter, if anything.
func faultOf(name string, values []string, parameters []*huma.Param) string {
	var known []string
	for _, parameter := range parameters {
		switch {
		case parameter.In != "query":
		case parameter.Name != name:
			known = append(known, parameter.Name)
		case len(slices.Compact(values)) > 1:
			return "it is given more than once, with different values; it takes only one"
		case parameter.Schema.Format == "date-time" && strings.Contains(values[0], " "):
			return "a time looks like 2026-01-31T12:00:00Z; in a URL, write the + of an offset as %2B"
		default:
			return ""
		}
	}
	if known == nil {
		return "unknown query parameter; this route takes none"
	}
	return "unknown query parameter; " + suggest.Hint(name, known)
}
