package main

import (
	// The binary has every driver. A program that uses the library links only those that it imports.
	_ "github.com/waybillhq/waybill/pkg/broker/kafka"
	_ "github.com/waybillhq/waybill/pkg/broker/nats"
	_ "github.com/waybillhq/waybill/pkg/broker/pubsub"
	_ "github.com/waybillhq/waybill/pkg/broker/rabbitmq"
	_ "github.com/waybillhq/waybill/pkg/broker/redis"
	_ "github.com/waybillhq/waybill/pkg/broker/sqs"
)
