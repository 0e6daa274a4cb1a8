package pubsub

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"unicode/utf8"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

// Pub/Sub's limits on a message.
const (
	maxMessage     = 10_000_000
	maxAttributes  = 100
	maxName        = 256
	maxValue       = 1024
	maxOrderingKey = 1024
)

func (c connection) Send(ctx context.Context, entries []*batch.Entry) error {
	request := &pubsubpb.PublishRequest{Topic: c.topic}
	var sent []*batch.Entry
	for _, entry := range entries {
		message, err := encode(entry.Message)
		if err != nil {
			entry.Answer(err)
			continue
		}
		request.Messages, sent = append(request.Messages, message), append(sent, entry)
	}
	if len(sent) == 0 {
		return nil
	}
	ctx = metadata.AppendToOutgoingContext(ctx, "x-goog-request-params", "topic="+url.QueryEscape(c.topic))
	response, err := c.publisher.Publish(ctx, request)
	if err != nil {
		return explain(err)
	}
	if taken := len(response.GetMessageIds()); taken != len(sent) {
		return fmt.Errorf("the broker acknowledged %d of %d messages, and did not say which", taken, len(sent))
	}
	for _, entry := range sent {
		entry.Answer(nil)
	}
	return nil
}

func encode(m broker.Message) (*pubsubpb.PubsubMessage, error) {
	attributes := maps.Collect(headers.Of(m))
	switch size := len(m.Body) + headers.Size(m); {
	case size > maxMessage:
		return nil, batch.TooLarge("with its headers it", size, maxMessage)
	case len(m.Subject) > maxOrderingKey:
		return nil, batch.TooLarge("its subject", len(m.Subject), maxOrderingKey)
	case !utf8.ValidString(m.Subject):
		return nil, fmt.Errorf("%w: its subject is not UTF-8", broker.ErrRefused)
	case len(attributes) > maxAttributes:
		return nil, fmt.Errorf("%w: it has %d headers, and the limit is %d", broker.ErrRefused, len(attributes), maxAttributes)
	}
	for name, value := range attributes {
		switch {
		case strings.HasPrefix(name, "goog"):
			return nil, headers.Refusal(name, "has a name that Google keeps for itself")
		case len(name) > maxName || len(value) > maxValue:
			return nil, headers.Refusal(name, fmt.Sprintf("is over the limit of %d bytes, or %d for its name", maxValue, maxName))
		case !utf8.ValidString(name) || !utf8.ValidString(value):
			return nil, headers.Refusal(name, "is not UTF-8")
		}
	}
	return &pubsubpb.PubsubMessage{Data: m.Body, Attributes: attributes, OrderingKey: m.Subject}, nil
}

func explain(err error) error {
	answer := status.Convert(err)
	wrap := func(kind error) error { return fmt.Errorf("%w: %s: %s", kind, answer.Code(), answer.Message()) }
	switch answer.Code() {
	case codes.ResourceExhausted:
		return wrap(broker.ErrOverloaded)
	case codes.InvalidArgument: // One message may not fit the topic's schema.
		return batch.Collective(wrap(broker.ErrRefused))
	case codes.NotFound, codes.PermissionDenied, codes.Unauthenticated, codes.FailedPrecondition:
		return wrap(broker.ErrRefused)
	}
	return err
}
