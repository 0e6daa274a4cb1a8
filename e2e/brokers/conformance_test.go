//go:build unix

package brokers

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

func TestMessageArrivesWhole(t *testing.T) {
	everyByte := make([]byte, 256*800)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher := p.open(t, newWire(t))
		header := map[string]string{
			"content-type": "application/json", "webhook-signature": "v1,a+b/c= v1,d", "x-text": `{"$*": >} %0A`,
			"x-odd!name": "kept", "x-empty": "",
		}
		for i := range 20 {
			header[fmt.Sprint("x-extra-", i)] = fmt.Sprint(i)
		}
		for i, body := range [][]byte{[]byte(`{"text": "naïve 😀"}`), everyByte, nil, []byte("\r\nPING\r\n*1\r\n")} {
			m := message("")
			m.Body, m.Header = body, header
			require.NoError(t, publish(t, publisher, m))

			all := p.read()
			require.Len(t, all, i+1, "it is there as soon as Publish returns")
			require.Equal(t, string(body), string(all[i].body))
			require.Subset(t, all[i].header, header)
			require.Equal(t, m.ID, all[i].header[idHeader])
			if k.hasOrderingKey {
				require.Equal(t, m.Subject, all[i].orderingKey)
			}
		}
	})
}

func TestOddLabelsAreOnlyText(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher := p.open(t, newWire(t))
		labels := []string{"a b\r\nPUB x 0\r\n", "*.>.#", "..", "ünï😀", "", "a b\r\nPUB x 0\r\n"}
		for _, label := range labels {
			m := message("body")
			m.Type, m.Tenant, m.Subject = label, label, label
			require.NoError(t, publish(t, publisher, m), label)
		}
		all := p.read()
		require.Len(t, all, len(labels))
		if k.hasOrderingKey {
			require.Equal(t, all[0].orderingKey, all[5].orderingKey)
			require.NotEqual(t, all[0].orderingKey, all[3].orderingKey)
		}
	})
}

func TestRepeatHasTheSameIDAndIsDroppedWhereTheBrokerCan(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p, m := k.create(t), message("same")
		for _, sent := range []broker.Message{m, m, message("same")} {
			require.NoError(t, p.publishOnce(t, sent))
		}
		all := p.read()
		if k.dropsRepeats {
			require.Len(t, all, 2)
			return
		}
		require.Len(t, all, 3)
		require.Equal(t, m.ID, all[1].header[idHeader])
	})
}

func TestManyAtOnceEachArriveOnce(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher := p.open(t, newWire(t))
		var want []string
		var results []<-chan error
		for i := range 600 {
			m := message(fmt.Sprint(i, strings.Repeat("x", 4000)))
			m.Subject = fmt.Sprint("subject-", i%7)
			result, _ := start(t, publisher, m)
			want, results = append(want, string(m.Body)), append(results, result)
		}
		for _, result := range results {
			require.NoError(t, dbtest.Receive(t, result))
		}
		require.ElementsMatch(t, want, p.bodies())
	})
}

func TestMessageThatIsTooLargeIsRefusedAndFailsNoOther(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher := p.open(t, newWire(t))
		large := message(noise(p.tooLarge))
		var want []string
		var results []<-chan error
		var refusal <-chan error
		for i := range 40 {
			if i == 20 {
				refusal, _ = start(t, publisher, large)
			}
			result, _ := start(t, publisher, message(fmt.Sprint(i)))
			want, results = append(want, fmt.Sprint(i)), append(results, result)
		}
		err := dbtest.Receive(t, refusal)
		require.ErrorIs(t, err, broker.ErrRefused)
		require.Regexp(t, `(?i)limit|larger|too.large`, err.Error())
		for _, result := range results {
			require.NoError(t, dbtest.Receive(t, result))
		}
		require.Subset(t, p.bodies(), want)
		require.Subset(t, want, p.bodies())
	})
}

func TestPlaceThatTakesNothingRefuses(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		p.url = p.refusing
		publisher := p.open(t, newWire(t))
		for range 2 {
			require.ErrorIs(t, publish(t, publisher, message("lost")), broker.ErrRefused)
		}
	})
}

// connected returns a publisher that has sent "first".
func connected(t *testing.T, p place) (broker.Publisher, *wire) {
	w := newWire(t)
	publisher := p.open(t, w)
	require.NoError(t, publish(t, publisher, message("first")))
	return publisher, w
}

func TestMessageIsNotDeliveredUntilItsAcknowledgementComes(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher, w := connected(t, p)
		w.reads.shutAt("unheard")
		result, giveUp := start(t, publisher, message("unheard"))
		dbtest.Eventually(t, "the broker has it", func() bool { return len(p.read()) == 2 })
		w.reads.awaitHeld(t)
		giveUp()
		require.ErrorIs(t, dbtest.Receive(t, result), context.Canceled)
	})
}

func TestAbandonedMessageDoesNotGoOutLater(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher, w := connected(t, p)
		w.writes.shutAt("abandoned")
		result, giveUp := start(t, publisher, message("abandoned"))
		w.writes.awaitHeld(t)
		giveUp()
		require.ErrorIs(t, dbtest.Receive(t, result), context.Canceled)
		dbtest.Eventually(t, "the write is cut off", func() bool { return w.writes.held.Load() == 0 })
		w.writes.open()
		require.NoError(t, publish(t, publisher, message("next")))
		require.Equal(t, []string{"first", "next"}, p.bodies())
	})
}

func TestGivingUpOneMessageFailsNoOther(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher, w := connected(t, p)
		w.writes.shutAt("impatient")
		impatient, giveUp := start(t, publisher, message("impatient"))
		w.writes.awaitHeld(t)
		one, _ := start(t, publisher, message("one"))
		two, _ := start(t, publisher, message("two"))
		giveUp()
		require.ErrorIs(t, dbtest.Receive(t, impatient), context.Canceled)
		w.writes.open()
		require.NoError(t, dbtest.Receive(t, one))
		require.NoError(t, dbtest.Receive(t, two))
		require.Subset(t, p.bodies(), []string{"one", "two"})
	})
}

func TestPublisherOutlivesItsConnection(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p := k.create(t)
		publisher, w := connected(t, p)
		w.breakSockets()
		next := message("next")
		dbtest.Eventually(t, "a message is taken", func() bool { return publish(t, publisher, next) == nil })
		require.Equal(t, []string{"first", "next"}, p.bodies())
	})
}

func TestCloseLeavesNoSocketEvenIfTheBrokerIsSilent(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		w := newWire(t)
		publisher := k.create(t).openUnclosed(t, w)
		require.NoError(t, publish(t, publisher, message("first")))
		w.reads.shut()
		publisher.Close()
		dbtest.Eventually(t, "the sockets are closed", func() bool {
			w.network.HTTP.CloseIdleConnections() // Those are the network's.
			return w.openSockets() == 0
		})
	})
}

func TestNoDriverGoesAroundTheGuard(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p, w := k.create(t), newWire(t)
		w.redirect = func(string) string { return "refused" }
		err := publish(t, p.open(t, w), message("guarded"))
		require.ErrorContains(t, err, errGuarded.Error())
		require.NotErrorIs(t, err, broker.ErrRefused)
		require.Empty(t, p.read())
	})
}

func TestTLSChecksTheCertificate(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p, stranger := k.secure(t), newWire(t)
		stranger.network.TLS.RootCAs = x509.NewCertPool()
		require.ErrorContains(t, publish(t, p.open(t, stranger), message("unsafe")), "unknown authority")
		require.NoError(t, p.publishOnce(t, message("safe")))
		require.Equal(t, []string{"safe"}, p.bodies())
	})
}

func TestServerThatSaysNothingHoldsUpNobodyPastTheirTimeout(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind) {
		p, w, accepted := k.create(t), newWire(t), make(chan struct{}, 100)
		silent := serve(t, func(conn net.Conn) {
			accepted <- struct{}{}
			_, _ = io.Copy(io.Discard, conn)
		})
		w.redirect = func(string) string { return silent }
		result, giveUp := start(t, p.open(t, w), message("unheard"))
		dbtest.Receive(t, accepted)
		giveUp()
		require.ErrorIs(t, dbtest.Receive(t, result), context.Canceled)
		dbtest.Eventually(t, "the sockets are closed", func() bool { return w.openSockets() == 0 })
	})
}
