//go:build unix

package brokers

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

const (
	kafkaTopic      = "events"
	kafkaMaxMessage = units.MiB
)

func newKafka(t *testing.T, partitions int32, maxMessage int, options ...kfake.Opt) *kfake.Cluster {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(2))...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	require.NoError(t, cluster.CreateTopic(kafkaTopic, partitions, map[string]string{"max.message.bytes": fmt.Sprint(maxMessage)}))
	return cluster
}

func newKafkaTopic(t *testing.T) place {
	return kafkaTopicOn(t, newKafka(t, 1, kafkaMaxMessage))
}

func newSecureKafkaTopic(t *testing.T) place {
	cluster := newKafka(t, 1, kafkaMaxMessage, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{certificate()}}))
	p := kafkaTopicOn(t, cluster, kgo.DialTLSConfig(newWire(t).network.TLS))
	p.url = strings.Replace(p.url, "kafka://", "kafka+tls://", 1)
	return p
}

func kafkaTopicOn(t *testing.T, cluster *kfake.Cluster, options ...kgo.Opt) place {
	base := "kafka://" + cluster.ListenAddrs()[0] + "?topic="
	return place{
		url: base + kafkaTopic, refusing: base + "missing", tooLarge: kafkaMaxMessage + 1,
		read: func() []stored { return readKafka(t, cluster, options) },
	}
}

// readKafka gives each record's partition as a header.
func readKafka(t *testing.T, cluster *kfake.Cluster, options []kgo.Opt) (all []stored) {
	var count int64
	for _, partition := range cluster.PartitionInfos(kafkaTopic) {
		count += partition.HighWatermark
	}
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics(kafkaTopic))...)
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), dbtest.Patience)
	defer cancel()
	for int64(len(all)) < count {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		for _, record := range fetches.Records() {
			require.NotNil(t, record.Value, "it would be a tombstone")
			header := map[string]string{"partition": fmt.Sprint(record.Partition)}
			for _, h := range record.Headers {
				header[h.Key] = string(h.Value)
			}
			all = append(all, stored{body: record.Value, header: header, orderingKey: string(record.Key)})
		}
	}
	return all
}

func TestKafkaIsAskedForAllReplicasAndKeepsASubjectOnOnePartition(t *testing.T) {
	t.Parallel()
	cluster := newKafka(t, 8, kafkaMaxMessage)
	var acks atomic.Int64
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		acks.Store(int64(request.(*kmsg.ProduceRequest).Acks))
		return nil, nil, false
	})
	p := kafkaTopicOn(t, cluster)
	publisher := p.open(t, newWire(t))
	for i := range 60 {
		m := message(fmt.Sprint(i))
		m.Subject = fmt.Sprint("subject-", i%10)
		require.NoError(t, publish(t, publisher, m))
		if i%20 == 0 {
			cluster.ShufflePartitionLeaders()
		}
	}
	require.EqualValues(t, -1, acks.Load())
	placements, partitions := map[string]bool{}, map[string]bool{}
	for _, s := range p.read() {
		placements[s.orderingKey+" "+s.header["partition"]], partitions[s.header["partition"]] = true, true
	}
	require.Len(t, placements, 10)
	require.Greater(t, len(partitions), 1)
}

func TestBatchThatIsTooLargeForAKafkaTopicGoesAgainSingly(t *testing.T) {
	t.Parallel()
	p := kafkaTopicOn(t, newKafka(t, 1, 3000))
	publisher := p.open(t, newWire(t))
	results := make([]<-chan error, 20)
	for i := range results {
		results[i], _ = start(t, publisher, message(noise(2000)))
	}
	for _, result := range results {
		require.NoError(t, dbtest.Receive(t, result))
	}
	require.Len(t, p.read(), len(results))
}

func TestKafkaWithTooFewReplicasIsOverloaded(t *testing.T) {
	t.Parallel()
	cluster := newKafka(t, 1, kafkaMaxMessage)
	cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		request := r.(*kmsg.ProduceRequest)
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			Topic: request.Topics[0].Topic, TopicID: request.Topics[0].TopicID,
			Partitions: []kmsg.ProduceResponseTopicPartition{kmsg.NewProduceResponseTopicPartition()},
		}}
		response.Topics[0].Partitions[0].ErrorCode = kerr.NotEnoughReplicas.Code
		return response, nil, true
	})
	require.ErrorIs(t, kafkaTopicOn(t, cluster).publishOnce(t, message("body")), broker.ErrOverloaded)
}

func TestKafkaLogsIn(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		cluster := newKafka(t, 1, kafkaMaxMessage, kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "admin", "s3cret"))
		p := kafkaTopicOn(t, cluster).with("&sasl=" + mechanism)
		require.Error(t, p.as("username", "admin", "password", "wrong").publishOnce(t, message("no")))
		require.NoError(t, p.as("username", "admin", "password", "s3cret").publishOnce(t, message("yes")))
		require.EqualValues(t, 1, cluster.PartitionInfo(kafkaTopic, 0).HighWatermark)
	}
}

func TestBrokerThatKafkaNamesGoesThroughTheGuard(t *testing.T) {
	t.Parallel()
	cluster, w := newKafka(t, 1, kafkaMaxMessage), newWire(t)
	require.NoError(t, cluster.MoveTopicPartition(kafkaTopic, 0, 1))
	w.redirect = func(address string) string { return strings.Replace(address, cluster.ListenAddrs()[1], "refused", 1) }
	p := kafkaTopicOn(t, cluster)
	require.ErrorIs(t, publish(t, p.open(t, w), message("guarded")), errGuarded)
	require.Empty(t, p.read())
}
