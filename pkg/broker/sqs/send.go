package sqs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

// connection has no socket of its own. Its requests use the network's HTTP client.
type connection struct {
	target
	client *sqs.Client
}

// Connect implements batch.Target. The client is made from options alone, so it reads no profile and no variable.
func (t target) Connect(ctx context.Context, network broker.Network) (batch.Connection, error) {
	credentials, err := t.credentials(ctx)
	if err != nil {
		return nil, err
	}
	return connection{t, sqs.New(sqs.Options{
		BaseEndpoint: &t.endpoint, Region: t.region, Credentials: credentials,
		HTTPClient: network.HTTP, Retryer: aws.NopRetryer{}, Logger: logging.Nop{},
	})}, nil
}

func (t target) credentials(ctx context.Context) (aws.CredentialsProvider, error) {
	if !t.hasServerIdentity {
		return aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return t.key, nil }), nil
	}
	machine, err := config.LoadDefaultConfig(ctx, config.WithRegion(t.region), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("finding the server's AWS identity: %w", err)
	}
	return machine.Credentials, nil
}

func (c connection) Send(ctx context.Context, entries []*batch.Entry) error {
	request := &sqs.SendMessageBatchInput{QueueUrl: &c.queueURL}
	byID := map[string]*batch.Entry{}
	for i, entry := range entries {
		encoded, err := c.encode(entry.Message)
		if err != nil {
			entry.Answer(err)
			continue
		}
		encoded.Id = aws.String(strconv.Itoa(i))
		byID[*encoded.Id] = entry
		request.Entries = append(request.Entries, encoded)
	}
	if len(request.Entries) == 0 {
		return nil
	}
	response, err := c.client.SendMessageBatch(ctx, request)
	if err != nil {
		return explainRequest(err)
	}
	for _, failed := range response.Failed {
		if entry := byID[aws.ToString(failed.Id)]; entry != nil {
			entry.Answer(explain(aws.ToString(failed.Code), aws.ToString(failed.Message)))
		}
	}
	for _, taken := range response.Successful {
		if entry := byID[aws.ToString(taken.Id)]; entry != nil {
			entry.Answer(nil)
		}
	}
	return nil
}

func explainRequest(err error) error {
	answer, isAnswer := errors.AsType[smithy.APIError](err)
	response, hasResponse := errors.AsType[*smithyhttp.ResponseError](err)
	if !isAnswer || !hasResponse {
		return err
	}
	code, status := answer.ErrorCode(), response.HTTPStatusCode()
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return fmt.Errorf("%w: %d %s: %s", broker.ErrOverloaded, status, code, answer.ErrorMessage())
	case status/100 == 3:
		return fmt.Errorf("%w: it answered %d; redirects are not followed, so change the url", broker.ErrRefused, status)
	case strings.Contains(code, "InvalidParameterValue") || strings.Contains(code, "InvalidMessageContents") ||
		strings.Contains(code, "BatchRequestTooLong"):
		return batch.Collective(explain(code, answer.ErrorMessage()))
	}
	return explain(code, answer.ErrorMessage())
}

func explain(code, message string) error {
	if strings.Contains(code, "Throttl") {
		return fmt.Errorf("%w: %s: %s", broker.ErrOverloaded, code, message)
	}
	return fmt.Errorf("%w: %s: %s", broker.ErrRefused, code, message)
}

func (connection) Alive(context.Context) bool {
	return true
}

func (connection) Close() {}
