// Package brokers tests the drivers of pkg/broker: against real NATS, RabbitMQ, Valkey and Redis, and against
// stand-ins for Kafka, SQS and Pub/Sub. It is in this module so that the stand-ins stay out of Waybill's go.mod.
package brokers
