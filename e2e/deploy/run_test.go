package deploy

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestPodsOfDifferentRolesPassAWebhookOn(t *testing.T) {
	dbtest.On(t, servers[:1], func(t *testing.T, db *dbtest.DB) {
		r, s := render(t, splitRoles, "--set=config.sender.allow_networks=127.0.0.1"), secretsFor(db.URL)
		main, ingest, portal := r.serve(t, "waybill", s), r.serve(t, "waybill-ingest", s), r.serve(t, "waybill-portal", s)
		background, receiver := r.serve(t, "waybill-background", s), fixture.NewReceiver(t)

		main.Call("POST /v1/subscriptions", fmt.Sprintf(`{"url": %q, "sources": ["github"]}`, receiver.URL)).Is(http.StatusCreated)
		main.Webhook("push", "1", []byte("{}")).Is(http.StatusNotFound)
		ingest.Call("GET /v1/queues", "").Is(http.StatusNotFound)
		ingest.Webhook("push", "1", []byte("{}")).Is(http.StatusOK)
		require.Equal(t, "push", receiver.Next().Header.Get("Waybill-Event-Type"))

		require.NotContains(t, fmt.Sprint(r.templates()["waybill-portal"].Spec), "admin")
		for _, p := range []pod{main, ingest, portal, background} {
			require.True(t, p.passes(p.container.LivenessProbe))
		}
	})
}

func TestSchemaJobPreparesTheDatabaseForPodsThatMayRunNoDDL(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		values, service := "--set=schemaJob.enabled=true,schemaJob.db.name=owner,schemaJob.db.key=url", db.Role(t)
		if db.Dialect == database.Postgres {
			values += ",config.schema.name=hooks"
			db.Exec(t, "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO "+service.Name)
			db.Exec(t, "ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO "+service.Name)
		} else {
			db.Exec(t, "GRANT SELECT, INSERT, UPDATE, DELETE ON "+db.Name+".* TO "+service.Name)
		}
		r := render(t, splitRoles, values)
		early := r.run(t, "waybill-ingest", secretsFor(service.URL))
		require.Error(t, early.wait())
		require.Contains(t, early.log.String(), "schema apply")

		for range 2 { // For the install, and for an upgrade.
			require.NoError(t, r.run(t, "waybill-schema", secrets{"owner": {"url": db.URL}}).wait())
		}
		r.serve(t, "waybill-ingest", secretsFor(service.URL)).Webhook("push", "1", []byte("{}")).Is(http.StatusOK)
	})
}

func TestProbesPassOverTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // Only its certificate is wanted.
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	s := secretsFor("sqlite:waybill.db")
	s["certificate"] = map[string]string{
		"tls.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})),
		"tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
	p := render(t, "--set=tlsSecret=certificate,config=null").serve(t, "waybill", s)
	require.Contains(t, p.URL, "https:")
	require.Equal(t, p.container.ReadinessProbe.HTTPGet.Scheme, p.container.LivenessProbe.HTTPGet.Scheme)
}
