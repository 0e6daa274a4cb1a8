// Package web is what the console and the portal share.
package web

import (
	"context"
	"log/slog"

	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/pkg/storage"
)

type Parts struct {
	Store    *storage.Store
	Sessions storage.Sessions
	Logger   *slog.Logger
	Test     func(ctx context.Context, view *storage.Store, id string, event storage.TestEvent) (storage.Attempt, error)
	Public   publicurl.URL
}
