package api

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// describeErrors gives the problem document its code, and each route that needs a token the errors that it can answer.
func (s *server) describeErrors() {
	s.document.Components.Schemas.Map()["ErrorModel"].Properties["code"] = &huma.Schema{
		Type: huma.TypeString, Description: "The kind of error. It keeps its meaning and its status in every release.",
	}
	s.document.Components.Responses = map[string]*huma.Response{}
	for pattern, op := range s.operations {
		if s.access[pattern].public {
			continue
		}
		op.Responses["default"] = s.problemResponse("Error")
		for _, status := range errorsOf(op) {
			name := strconv.Itoa(status)
			if s.document.Components.Responses[name] == nil {
				s.document.Components.Responses[name] = s.errorResponse(status)
			}
			op.Responses[name] = &huma.Response{Ref: "#/components/responses/" + name}
		}
	}
}

func errorsOf(op *huma.Operation) []int {
	all := []int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusInternalServerError, http.StatusServiceUnavailable,
	}
	if strings.HasPrefix(op.Path, "/v1/") { // Any of these can be given a query that is wrong.
		all = append(all, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusTooManyRequests)
	}
	if op.RequestBody != nil {
		all = append(all, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType)
	}
	// A batch has a status for each item, and an emit conflicts with nothing.
	isBatch := strings.HasSuffix(op.OperationID, "-many")
	if op.Method != http.MethodGet && !isBatch && op.OperationID != "emit" {
		all = append(all, http.StatusConflict)
	}
	return all
}

func (s *server) errorResponse(status int) *huma.Response {
	codes := slices.DeleteFunc(slices.Sorted(maps.Keys(statuses)), func(code string) bool { return statuses[code] != status })
	response := s.problemResponse(http.StatusText(status) + ". Its code is one of: " + strings.Join(codes, ", ") + ".")
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		response.Headers = map[string]*huma.Header{
			"Retry-After": {Description: "In seconds.", Schema: &huma.Schema{Type: huma.TypeInteger}},
		}
	}
	return response
}
