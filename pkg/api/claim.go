package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/waybillhq/waybill/internal/jsonx"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

type claimOptionsJSON struct {
	Max      *int            `json:"max,omitempty" doc:"From 1 to 1000. The default is 1."`
	MaxBytes int64           `json:"max_bytes,omitempty" minimum:"1" doc:"A lower byte budget than the server's. The first event is always taken."`
	Lease    *units.Duration `json:"lease,omitempty" doc:"Up to 24h. The default is 30s."`
	Wait     units.Duration  `json:"wait,omitempty" doc:"How long to wait if there is nothing to claim, up to 5m."`
	Base64   bool            `json:"base64,omitempty" doc:"Give every payload as payload_base64, JSON too."`
}

type claimRequest struct {
	Queue string `path:"queue"`
	Body  *claimOptionsJSON
}

type claimJSON struct {
	Deliveries []claimedJSON `json:"deliveries" nullable:"false"`
}

type claimedJSON struct {
	ID             string    `json:"id"`
	Token          string    `json:"token"`
	Attempt        int       `json:"attempt" doc:"Counts from 1."`
	LeaseExpiresAt time.Time `json:"lease_expires_at"`
	Event          eventJSON `json:"event,omitzero" required:"true"`
}

var errDraining = errors.New("the server is shutting down")

func (s *server) addClaimRoutes() {
	route(s, "POST /v1/queues/{queue}/claim", "claim", "Lease the oldest pending deliveries", s.claim)
}

func (s *server) claim(ctx context.Context, in *claimRequest) (claimJSON, error) {
	if in.Body == nil {
		in.Body = &claimOptionsJSON{}
	}
	options := storage.ClaimOptions{Max: 1, MaxBytes: s.options.ClaimBytes, Wait: time.Duration(in.Body.Wait)}
	if in.Body.Max != nil {
		options.Max = *in.Body.Max
	}
	if in.Body.MaxBytes > 0 {
		options.MaxBytes = min(options.MaxBytes, in.Body.MaxBytes)
	}
	if options.Lease = leaseOrDefault(in.Body.Lease); options.Lease == 0 {
		return claimJSON{}, newProblem(http.StatusUnprocessableEntity, "the lease is 0s; leave it out to get the default")
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-s.options.Draining:
			cancel(errDraining)
		case <-ctx.Done():
		}
	}()
	claimed, err := s.store.Claim(ctx, in.Queue, options)
	if err != nil && !errors.Is(context.Cause(ctx), errDraining) {
		return claimJSON{}, err
	}
	return claimJSON{Deliveries: slicex.Map(claimed, func(c storage.Claimed) claimedJSON {
		return claimedJSON{
			ID: c.Lease.DeliveryID.String(), Token: c.Lease.Token, Attempt: c.Attempt,
			LeaseExpiresAt: c.Deadline.UTC().Truncate(time.Microsecond), Event: eventOf(c.Event, in.Body.Base64),
		}
	})}, nil
}

func leaseOrDefault(lease *units.Duration) time.Duration {
	if lease == nil {
		return storage.DefaultLease
	}
	return time.Duration(*lease)
}

func (c claimJSON) stream(w io.Writer) error {
	if _, err := io.WriteString(w, `{"deliveries":[`); err != nil {
		return err
	}
	for i, d := range c.Deliveries {
		if i > 0 {
			if _, err := io.WriteString(w, ","); err != nil {
				return err
			}
		}
		event := d.Event
		d.Event = eventJSON{}
		if err := jsonx.WriteWith(w, d, "event", event.stream); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "]}")
	return err
}
