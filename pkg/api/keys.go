package api

import (
	"context"
	"net/http"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addKeyRoutes() {
	create := s.declare(forAdmin, "POST /v1/keys", "create-key", "Make an API key, whose token is shown this once")
	create.DefaultStatus = http.StatusCreated
	register(s, create, createKey)

	route(s, forAdmin, "GET /v1/keys", "list-keys",
		"List API keys, revoked ones too", listKeys)
	route(s, forAdmin, "GET /v1/keys/{id}", "get-key",
		"Get an API key", one[idPath]((*storage.Store).GetKey, keyOf))
	action(s, forAdmin, "DELETE /v1/keys/{id}", "revoke-key",
		"Revoke an API key", removal[idPath]((*storage.Store).RevokeKey))
}

func createKey(ctx context.Context, in *request[wire.KeyOptions]) (*answer[wire.Key], error) {
	// A customer whose id has gone missing must not get a key to everything.
	if tenant := in.Body.Tenant; tenant != nil && *tenant == "" {
		return nil, invalid("body.tenant is empty; for a key that reaches every tenant, leave it out")
	}
	if queues := in.Body.Queues; queues != nil && len(*queues) == 0 {
		return nil, invalid("body.queues is empty; for a key that reaches every queue, leave it out")
	}
	key, err := storeIn(ctx).CreateKey(ctx, byName[storage.KeyOptions](in.Body))
	return &answer[wire.Key]{keyOf(key)}, err
}

func listKeys(ctx context.Context, in *wire.KeyQuery) (wire.Page[wire.Key], error) {
	return fillPage(in.Paging, keyOf, func(part storage.PageOptions) (storage.Page[storage.Key], error) {
		return storeIn(ctx).ListTenantKeys(ctx, in.Tenant, part)
	})
}

func keyOf(key storage.Key) wire.Key {
	return byName[wire.Key](key)
}
