//go:build unix

package brokerserver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/process"
)

// Server is a broker that can be killed and started again.
type Server = process.Server

// NATS starts a server with JetStream. config is added to its configuration file.
func NATS(ctx context.Context, config string) (*Server, error) {
	programs, err := buildNATS(ctx)
	if err != nil {
		return nil, err
	}
	return process.Start(ctx, programs, func(s *Server) error {
		s.Command, s.ReadyLine = []string{"nats-server", "--config", "nats.conf"}, "Server is ready"
		return s.Write("nats.conf", fmt.Sprintf("listen: %q\njetstream { store_dir: data }\n%s\n", s.Address, config))
	})
}

// Valkey starts a server that saves nothing, unless flags say otherwise.
func Valkey(ctx context.Context, flags ...string) (*Server, error) {
	return redisOrValkey(ctx, "valkey-server", "9", flags)
}

// Redis is [Valkey] for Redis itself.
func Redis(ctx context.Context, flags ...string) (*Server, error) {
	return redisOrValkey(ctx, "redis-server", "8.8", flags)
}

func redisOrValkey(ctx context.Context, program, version string, flags []string) (*Server, error) {
	programs, err := dbserver.Install(ctx, program, version)
	if err != nil {
		return nil, err
	}
	return process.Start(ctx, programs, func(s *Server) error {
		s.Command = append([]string{program, "--bind", "127.0.0.1", "--port", strconv.Itoa(s.Port), "--save", ""}, flags...)
		s.ReadyLine = "Ready to accept connections"
		return nil
	})
}

// RabbitMQ starts a node whose user is guest, with the password guest. config is added to its configuration file.
func RabbitMQ(ctx context.Context, config string) (*Server, error) {
	programs, err := dbserver.Install(ctx, "rabbitmq-server", "4.2")
	if err != nil {
		return nil, err
	}
	return process.Start(ctx, programs, func(s *Server) error {
		mapperPort, mapperErr := dbserver.FreePort(ctx)
		nodePort, nodeErr := dbserver.FreePort(ctx)
		s.Environment = []string{
			"HOME=" + s.Folder, "ERL_EPMD_ADDRESS=127.0.0.1", fmt.Sprint("ERL_EPMD_PORT=", mapperPort),
			"RABBITMQ_NODENAME=rabbit@localhost", fmt.Sprint("RABBITMQ_DIST_PORT=", nodePort), "RABBITMQ_LOGS=-",
			"RABBITMQ_CONFIG_FILE=" + filepath.Join(s.Folder, "rabbitmq.conf"),
			"RABBITMQ_ENABLED_PLUGINS_FILE=" + filepath.Join(s.Folder, "plugins"),
			"RABBITMQ_MNESIA_BASE=" + filepath.Join(s.Folder, "data"), "RABBITMQ_LOG_BASE=" + s.Folder,
			// Erlang's threads would spin while they wait, which starves the tests on a small machine.
			"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none",
			"RABBITMQ_CTL_ERL_ARGS=-kernel inet_dist_use_interface {127,0,0,1}",
		}
		// Left to itself, the node would start Erlang's port mapper as a daemon, which nothing would end.
		s.Command = []string{"sh", "-c", "epmd & until epmd -names; do sleep 0.1; done; exec rabbitmq-server"}
		s.ReadyLine = "Server startup complete"
		config = fmt.Sprintf("listeners.tcp.default = %s\ndistribution.listener.interface = 127.0.0.1\n%s\n", s.Address, config)
		return errors.Join(mapperErr, nodeErr, s.Write("rabbitmq.conf", config), s.Write("plugins", "[].\n"))
	})
}
