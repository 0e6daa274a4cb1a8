package storage_test

import (
	"encoding/pem"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestMistakeNamesTheFieldThatItIsIn(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, s := t.Context(), endpointOf(f, "acme", "taken")
		create := func(o storage.SubscriptionOptions) error {
			o.URL = oldURL
			_, _, err := f.CreateSubscription(ctx, o)
			return err
		}
		type pairs = map[string]string
		login := func(c pairs) error { return create(storage.SubscriptionOptions{Credentials: c}) }
		sign := func(s storage.Signature) error { return create(storage.SubscriptionOptions{Signature: s}) }
		custom := func(c storage.CustomProvider) error {
			return errorOf(f.PutSource(ctx, "custom", storage.SourceOptions{Provider: "hmac", Secret: "s", Custom: c}))
		}
		rotate := func(r storage.Rotation) error { return errorOf(f.RotateSecret(ctx, s.ID, r)) }
		test := func(e storage.TestEvent) error {
			return errorOf(storage.UpkeepOf(f.Store).EventOfTest(ctx, f.Store, &storage.Target{Tenant: "acme"}, e))
		}
		const hex = storage.SchemeHex
		for field, errs := range map[string][]error{
			"tls_ca":                  {login(pairs{"tls_ca": "ca.pem"}), login(pairs{"tls_ca": ""})},
			"tls_cert":                {login(pairs{"tls_cert": "x", "tls_key": "x"}), login(pairs{"tls_key": "x"})},
			"tls_key":                 {login(pairs{"tls_cert": certificate, "tls_key": "x"}), login(pairs{"tls_cert": certificate})},
			"oauth2_token_url":        {login(pairs{"oauth2_token_url": "x", "oauth2_client_id": "x", "oauth2_client_secret": "x"})},
			"oauth2_client_id":        {login(pairs{"oauth2_token_url": oldURL})},
			"oauth2_client_secret":    {login(pairs{"oauth2_token_url": oldURL, "oauth2_client_id": "x"})},
			"credentials":             {login(pairs{"other": "x"})},
			"format":                  {create(storage.SubscriptionOptions{Format: "x"})},
			"headers":                 {create(storage.SubscriptionOptions{Headers: pairs{"a b": "x"}})},
			"signature.scheme":        {sign(storage.Signature{Scheme: "x"})},
			"signature.key_type":      {sign(storage.Signature{KeyType: "x"}), sign(storage.Signature{Scheme: hex, KeyType: storage.KeyEd25519})},
			"signature.header":        {sign(storage.Signature{Scheme: hex, Header: "a b"}), sign(storage.Signature{Header: "A"})},
			"signature.prefix":        {sign(storage.Signature{Scheme: hex, Prefix: new("é")}), sign(storage.Signature{Prefix: new("a")})},
			"signature.id_header":     {sign(storage.Signature{Scheme: hex, IDHeader: "a b"})},
			"signature.type_header":   {sign(storage.Signature{Scheme: hex, IDHeader: "A", TypeHeader: "A"})},
			"custom.header":           {custom(storage.CustomProvider{}), custom(storage.CustomProvider{Header: "a b"})},
			"custom.algorithm":        {custom(storage.CustomProvider{Header: "A", Algorithm: "x"})},
			"custom.signed":           {custom(storage.CustomProvider{Header: "A", Signed: "x"})},
			"custom.id_header":        {custom(storage.CustomProvider{Header: "A", IDHeader: "A"})},
			"custom.timestamp_prefix": {custom(storage.CustomProvider{Header: "A", TimestampPrefix: "é"})},
			"custom.username":         {custom(storage.CustomProvider{Header: "A", Username: "x"})},
			"secret":                  {rotate(storage.Rotation{Secret: "whsec_!"}), create(storage.SubscriptionOptions{Secret: "whsec_!"})},
			"secret_ref":              {rotate(storage.Rotation{SecretRef: "x"}), create(storage.SubscriptionOptions{SecretRef: "x"})},
			"overlap":                 {rotate(storage.Rotation{Overlap: new(-time.Hour)})},
			"until":                   {errorOf(f.Backfill(ctx, s.ID, storage.BackfillOptions{Since: time.Unix(2, 0), Until: time.Unix(1, 0)}))},
			"event":                   {test(storage.TestEvent{Event: "x"}), test(storage.TestEvent{Event: forAcme(f, "a").String(), Type: "a"})},
			"payload":                 {test(storage.TestEvent{Payload: objectOf(2 << 20)})},
			"type":                    {test(storage.TestEvent{Type: "a\x00"})},
			"supersede_types":         {create(storage.SubscriptionOptions{QueueOptions: storage.QueueOptions{SupersedeTypes: []string{"a"}}})},
			"scopes":                  {errorOf(f.CreateKey(ctx, storage.KeyOptions{})), errorOf(f.CreateKey(ctx, storage.KeyOptions{Scopes: []storage.Scope{"x"}}))},
			"name":                    {create(storage.SubscriptionOptions{Tenant: "acme", Name: "taken"})},
		} {
			for _, err := range errs {
				assert.Equal(t, field, check.FieldOf(err), err)
			}
		}
	})
}
