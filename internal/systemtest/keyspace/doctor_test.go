//go:build unix

package keyspace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/doctor"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func (k keyspace) clientOptions() waybill.Options {
	return waybill.Options{SecretKey: fixture.SecretKey, Schema: k.options, Logger: k.options.Logger}
}

func (k keyspace) failures(t *testing.T) []doctor.Finding {
	findings := doctor.Examine(t.Context(), k.gate.URL, k.clientOptions())
	return slicex.Filter(findings, func(f doctor.Finding) bool { return f.Level == doctor.Failure })
}

func (k keyspace) passesTheDoctor(t *testing.T) {
	require.Empty(t, k.failures(t), "before the first start")
	client, err := waybill.Open(t.Context(), k.gate.URL, k.clientOptions())
	require.NoError(t, err)
	defer client.Close()
	_, err = client.PutSource(t.Context(), "github", waybill.SourceOptions{Provider: "github", Secret: "s3cret"})
	require.NoError(t, err)
	_, err = client.PutConsumer(t.Context(), "billing", waybill.ConsumerOptions{})
	require.NoError(t, err)

	notOK := map[string]doctor.Level{"connection": doctor.Warning, "durability": doctor.Warning, "rights": doctor.Skipped, "transactions": doctor.Skipped}
	details := map[string]string{}
	for _, f := range doctor.Examine(t.Context(), k.gate.URL, k.clientOptions()) {
		if details[f.Check] = f.Detail; f.Level != doctor.OK {
			assert.Equal(t, notOK[f.Check], f.Level, f)
		}
	}
	assert.Contains(t, details["shards"], "-80")
	assert.Contains(t, details["schema"], "on every shard and in the VSchema")
	assert.Contains(t, details["log"], "all 2 pass")
	assert.Contains(t, details["consumers"], "of 1")

	k.options.Partitions = 1
	failures := k.failures(t)
	require.NotEmpty(t, failures)
	assert.Equal(t, "shards", failures[0].Check)
	assert.Contains(t, failures[0].Detail, "the shard 80- begins inside")
}

func (k keyspace) isMendedByTheDoctor(t *testing.T) {
	for _, c := range []struct{ check, detail, damage string }{
		{"log", "in partition 1, waybill_meta has the log's head at 0", "UPDATE waybill_p1_meta SET value = 0 WHERE name = 'log_head'"},
		{"ids", "waybill_p1_deliveries (up to 35184372088832)", "TRUNCATE waybill_p1_deliveries"},
		{"tables", "in partition 1, a character set", "ALTER TABLE waybill_outbox MODIFY actor text CHARACTER SET latin1"},
	} {
		k.high.Exec(t, c.damage)
		failures := slicex.Filter(k.failures(t), func(f doctor.Finding) bool { return f.Check == c.check })
		require.Len(t, failures, 1)
		require.Contains(t, failures[0].Detail, c.detail)
		_, statements, _ := strings.Cut(failures[0].Remedy, "run: ")
		connect(t, k.gate.URL).Script(t, strings.ReplaceAll(statements, "; ", ";\n")+";")
		require.Empty(t, k.failures(t))
	}

	k.applyVSchema(t, `{"sharded": true}`)
	defer k.applyOwnVSchema(t)
	failures := k.failures(t)
	require.Len(t, failures, 1)
	require.Contains(t, failures[0].Remedy, "ApplyVSchema")
}

// It comes last, since it leaves the tablet down.
func (k keyspace) namesALostShard(t *testing.T) {
	k.cluster.Shards(k.name)[1].Tablet.Kill()
	findings := doctor.Examine(t.Context(), k.gate.URL, k.clientOptions())
	shards := slicex.Filter(findings, func(f doctor.Finding) bool { return f.Check == "shards" })
	require.Len(t, shards, 1)
	require.Regexp(t, "the shard 80- does not answer|one shard is down", shards[0].Detail+shards[0].Remedy,
		"the vtgate picks the shard for a new session's first queries at random")
}
