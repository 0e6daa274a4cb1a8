package api

import (
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/pkg/storage"
)

var states = []storage.State{
	storage.Pending, storage.Leased, storage.Scheduled, storage.Blocked,
	storage.Completed, storage.Dead, storage.Superseded, storage.Dropped,
}

// enumerate lists the values of the members that package wire has as plain strings.
//
// A member of an answer gets an enum. One that a request has gets x-extensible-enum, which nothing validates: an enum
// would refuse the empty string that stands for a default, and the store's errors say more.
func (s *server) enumerate() {
	schemas := s.document.Components.Schemas.Map()
	member := func(path string) *huma.Schema {
		object, name, _ := strings.Cut(path, ".")
		schema := schemas[object].Properties[name]
		if schema.Items != nil {
			return schema.Items
		}
		return schema
	}
	reasons := []storage.Reason{
		storage.ReasonPaused, storage.ReasonHeld, storage.ReasonRateLimited, storage.ReasonAtCapacity,
		storage.ReasonWaiting, storage.ReasonReplayed, storage.ReasonPassed, storage.ReasonNotMatched,
	}
	for _, set := range []struct {
		values                []any
		inAnswers, inRequests string
	}{
		{enumOf(slices.Sorted(maps.Keys(statuses))...), "ErrorModel.code Result.code Progress.code", ""},
		{enumOf(storage.ConcernKinds()...), "Concern.kind", ""},
		{enumOf(states...), "Backlog.at_least", ""},
		{slices.Concat(enumOf(reasons...), enumOf(states[1:]...)), "Fate.reason", ""},
		{enumOf(provider.Names()...), "Source.provider", "SourceOptions.provider"},
		{enumOf("mysql", "postgres", "sqlite"), "System.dialect", ""},
		{enumOf("sha256", "sha1", "sha512"), "", "CustomProvider.algorithm"},
		{enumOf("hex", "base64"), "", "CustomProvider.encoding"},
		{enumOf("seconds", "milliseconds", "iso8601"), "", "CustomProvider.timestamp_format"},
		{enumOf(storage.SchemeStandard, storage.SchemeSvix, storage.SchemeHex), "", "Signature.scheme"},
		{enumOf(storage.MissedLatest, storage.MissedAll, storage.MissedSkip), "Schedule.missed", "ScheduleOptions.missed"},
		{enumOf(storage.KeyHMAC, storage.KeyEd25519), "", "Signature.key_type"},
		{
			enumOf(storage.Parallel, storage.Ordered, storage.Latest),
			"Queue.mode Source.mode Subscription.mode", "SourceOptions.mode SubscriptionOptions.mode",
		},
		{
			enumOf(storage.FormatRaw, storage.FormatEnvelope, storage.FormatCloudEventStructured, storage.FormatCloudEventBinary),
			"Subscription.format", "SubscriptionOptions.format SubscriptionChange.format PreviewOptions.format",
		},
		{
			enumOf(storage.ScopeAdmin, storage.ScopeEmit, storage.ScopeWork, storage.ScopeRead, storage.ScopeSubscriptions,
				storage.ScopeInspect),
			"Key.scopes", "KeyOptions.scopes",
		},
		{
			enumOf(storage.AttemptSucceeded, storage.AttemptFailed, storage.AttemptExpired, storage.AttemptOverdue,
				storage.AttemptFiltered),
			"Attempt.outcome", "",
		},
	} {
		for path := range strings.FieldsSeq(set.inAnswers) {
			member(path).Enum = set.values
		}
		for path := range strings.FieldsSeq(set.inRequests) {
			member(path).Extensions = extensibleEnum(set.values)
		}
	}
	for _, parameter := range s.operations["GET /v1/deliveries"].Parameters {
		if parameter.Name == "state" {
			parameter.Schema.Extensions = extensibleEnum(enumOf(states...))
		}
	}
}

func enumOf[T ~string](values ...T) []any {
	return slicex.Map(values, func(value T) any { return value })
}

func extensibleEnum(values []any) map[string]any {
	return map[string]any{"x-extensible-enum": values}
}
