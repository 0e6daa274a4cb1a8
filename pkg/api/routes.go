package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// declare records who may call a route, and returns its entry for the OpenAPI document. Every way to add a route
// begins here. The pattern is a method and a path. make generate gives the route a method in package client, which is
// named after the id and documented by the summary.
func (s *server) declare(who access, pattern, id, summary string) huma.Operation {
	s.access[pattern] = who
	method, path, _ := strings.Cut(pattern, " ")
	tag, _, _ := strings.Cut(strings.TrimPrefix(path, "/v1/"), "/")
	return huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary, Tags: []string{tag},
		Security: who.security(), MaxBodyBytes: bodyLimitOf(id).bytes,
	}
}

// handler answers a request whose path, query and body have been validated and decoded into In.
type handler[In, Out any] = func(context.Context, *In) (Out, error)

// answer is a response with a JSON body.
type answer[T any] struct {
	Body T
}

// route adds an operation under /v1 that answers 200 with JSON.
func route[In, Out any](s *server, who access, pattern, id, summary string, handle handler[In, Out]) {
	register(s, s.declare(who, pattern, id, summary), func(ctx context.Context, in *In) (*answer[Out], error) {
		body, err := handle(ctx, in)
		return &answer[Out]{body}, err
	})
}

// action adds an operation under /v1 that answers 204.
func action[In any](s *server, who access, pattern, id, summary string, handle func(context.Context, *In) error) {
	register(s, s.declare(who, pattern, id, summary), func(ctx context.Context, in *In) (*struct{}, error) {
		return &struct{}{}, handle(ctx, in)
	})
}

// register adds an operation under /v1 whose handler may also choose the status and the headers.
func register[In, Out any](s *server, op huma.Operation, handle handler[In, *Out]) {
	admission := s.admission
	if strings.HasSuffix(op.Path, "/claim") || op.Path == jobPath {
		admission = nil // It depends on whether the request waits.
	} else if s.access[op.Method+" "+op.Path].isWork() {
		admission = s.workAdmission
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (out *Out, err error) {
		if admission == nil {
			out, err = handle(ctx, in)
		} else {
			out, err = admit(admission, partyIn(ctx), func() (*Out, error) { return handle(ctx, in) })
		}
		if err == nil {
			return out, nil
		}
		problem := s.problemFor(ctx, op.OperationID, err)
		if problem.Status == http.StatusServiceUnavailable {
			return nil, huma.ErrorWithHeaders(problem, http.Header{"Retry-After": {retryAfter}})
		}
		return nil, problem
	})
}

// mount adds an operation that reads its own request. If the handler is nil, the operation is only documented, so that
// every replica serves the same document.
func (s *server) mount(op huma.Operation, handler http.Handler) {
	s.document.AddOperation(&op)
	if handler != nil {
		s.mux.Handle(op.Method+" "+op.Path, handler)
	}
}

// These are the inputs of the routes. Where Body is a pointer, the body may be left out.
type (
	idPath struct {
		Value string `path:"id"`
	}
	namePath struct {
		Value string `path:"name"`
	}
	queuePath struct {
		Value string `path:"queue"`
	}
	typePath struct {
		Value string `path:"type"`
	}
	request[Body any] struct {
		Body Body
	}
	idRequest[Body any] struct {
		ID   string `path:"id"`
		Body Body
	}
	nameRequest[Body any] struct {
		Name string `path:"name"`
		Body Body
	}
	queueRequest[Body any] struct {
		Queue string `path:"queue"`
		Body  Body
	}
)

type pathOnly interface {
	idPath | namePath | queuePath | typePath
}

// one makes a handler of a method of the store that takes a name or an id, and returns one thing.
func one[Path pathOnly, T, Out any](
	method func(*storage.Store, context.Context, string) (T, error), convert func(T) Out,
) handler[Path, Out] {
	return func(ctx context.Context, in *Path) (Out, error) {
		result, err := method(storeIn(ctx), ctx, idPath(*in).Value)
		return convert(result), err
	}
}

// removal makes a handler of a method of the store that takes a name or an id, and returns nothing.
func removal[Path pathOnly](
	method func(*storage.Store, context.Context, string) error,
) func(context.Context, *Path) error {
	return func(ctx context.Context, in *Path) error { return method(storeIn(ctx), ctx, idPath(*in).Value) }
}

// orZero reads a body or a member that may be left out.
func orZero[T any](value *T) T {
	return *cmp.Or(value, new(T))
}

// parsePathID answers 404 for an id of the wrong form, since ids are opaque to clients.
func parsePathID[ID any](text string, parse func(string) (ID, error)) (ID, error) {
	id, err := parse(text)
	if err != nil {
		return id, newProblem(wire.CodeNotFound, err.Error())
	}
	return id, nil
}
