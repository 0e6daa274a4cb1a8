package main

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/mysql"
	"github.com/testcontainers/testcontainers-go/modules/postgres"
)

func dockerAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, "docker", "info").Run() == nil
}

func (e *engine) startInDocker(ctx context.Context) (*server, error) {
	version := cmp.Or(e.version, e.DefaultVersion)
	say("starting %s %s in Docker", e.Name, version)
	return e.inDocker(ctx, version, e.flags)
}

func mysqlInDocker(ctx context.Context, version string, flags []string) (*server, error) {
	container, err := mysql.Run(ctx, "mysql:"+version,
		mysql.WithUsername("root"), mysql.WithPassword("waybill"), testcontainers.WithCmdArgs(flags...))
	return serverIn(container, err, func() (string, error) { return container.ConnectionString(ctx) })
}

func postgresInDocker(ctx context.Context, version string, flags []string) (*server, error) {
	// The module's own command turns fsync off, which a benchmark must not have.
	container, err := postgres.Run(ctx, "postgres:"+version,
		postgres.WithPassword("waybill"), postgres.BasicWaitStrategies(), testcontainers.WithCmd(append([]string{"postgres"}, flags...)...))
	return serverIn(container, err, func() (string, error) { return container.ConnectionString(ctx, "sslmode=disable") })
}

func serverIn(container testcontainers.Container, err error, address func() (string, error)) (*server, error) {
	s := &server{stop: func() {
		if err := testcontainers.TerminateContainer(container); err != nil {
			say("cannot remove a container: %v", err)
		}
	}}
	if err == nil {
		s.url, err = address()
	}
	if err != nil {
		return nil, errors.Join(err, testcontainers.TerminateContainer(container))
	}
	return s, nil
}
