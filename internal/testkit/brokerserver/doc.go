// Package brokerserver runs real NATS, RabbitMQ, Valkey, Redis and S3 servers on loopback, for tests and benchmarks.
//
// It builds NATS from its Go module. The others come from conda-forge, and fail with dbserver.ErrNotInstalled on a
// machine that has no micromamba.
package brokerserver
