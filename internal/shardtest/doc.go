// Package shardtest tests the library on a sharded keyspace of real Vitess, with two shards and four partitions. Its tests
// share that keyspace, so they run one at a time. make test-vitess runs them.
package shardtest
