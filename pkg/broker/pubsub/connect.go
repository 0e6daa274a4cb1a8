package pubsub

import (
	"context"
	"fmt"
	"net"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/credentials/oauth"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

const maxAnswer = units.MiB

// connection uses the gRPC client of Google's library. The layers above it would buffer and retry, report telemetry,
// and let the environment choose the server and the credentials.
type connection struct {
	topic     string
	channel   *grpc.ClientConn
	publisher pubsubpb.PublisherClient
}

// Connect implements batch.Target. The client dials when it has something to send.
func (t target) Connect(ctx context.Context, network broker.Network) (batch.Connection, error) {
	security := insecure.NewCredentials()
	if t.tls {
		security = credentials.NewTLS(network.TLS)
	}
	options := []grpc.DialOption{
		grpc.WithContextDialer(func(ctx context.Context, hostPort string) (net.Conn, error) {
			return network.Dial(ctx, "tcp", hostPort)
		}),
		grpc.WithTransportCredentials(security), grpc.WithNoProxy(), grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(),
		grpc.WithUserAgent("Waybill"),
		grpc.WithMaxHeaderListSize(maxAnswer), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswer)),
	}
	tokens := t.tokens
	if t.hasServerIdentity {
		var err error
		lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, network.HTTP) // Each renewal uses it.
		if tokens, err = google.DefaultTokenSource(lasting, scope); err != nil {
			return nil, fmt.Errorf("finding the server's Google identity: %w", err)
		}
	}
	if tokens != nil {
		options = append(options, grpc.WithPerRPCCredentials(oauth.TokenSource{TokenSource: tokens}))
	}
	channel, err := grpc.NewClient("passthrough:///"+t.hostPort, options...) // That leaves the name for the guard to resolve.
	if err != nil {
		return nil, err
	}
	return connection{topic: t.topic, channel: channel, publisher: pubsubpb.NewPublisherClient(channel)}, nil
}

// Alive gives up a client that has failed to connect, which would rest for up to two minutes before it tried again.
func (c connection) Alive(context.Context) bool {
	return c.channel.GetState() != connectivity.TransientFailure
}

func (c connection) Close() {
	_ = c.channel.Close() // It fails only if it is closed already.
}
