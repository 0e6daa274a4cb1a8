package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/apiclient"
)

// session is what a command gets that works through the API.
type session struct {
	*invocation
	api *apiclient.Client
}

// connect goes to the server if one is set. Otherwise it opens the database, for which it needs no token.
func (call *invocation) connect(ctx context.Context) (*session, error) {
	if call.Server != "" {
		token := cmp.Or(call.Token, call.API.AdminToken)
		if token == "" {
			return nil, errors.New("a server needs a token; set WAYBILL_TOKEN to an API key or the admin token")
		}
		return &session{call, apiclient.Remote(call.Server, token)}, nil
	}
	if err := call.checkDatabaseExists(); err != nil {
		return nil, err
	}
	if err := call.LoadSecretKey(); err != nil {
		return nil, err
	}
	call.Client.Logger = newLogger(call.stderr, call.LogJSON, max(call.LogLevel, slog.LevelWarn))
	client, err := waybill.Open(ctx, call.DB, call.Client)
	if err != nil {
		return nil, err
	}
	call.close = client.Close
	options := waybill.APIOptions{AdminToken: rand.Text(), DisableIngest: true, DisableConsole: true, DisableMetrics: true}
	handler, err := client.Handler(options)
	return &session{call, apiclient.Local(handler, cmp.Or(call.Token, options.AdminToken))}, err
}
