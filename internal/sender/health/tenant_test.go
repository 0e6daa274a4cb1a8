package health_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/health"
)

func TestTenantSeesItsReceiversErrorsAndNothingOfTheOperators(t *testing.T) {
	for _, text := range []string{"the receiver answered 500", "the receiver began an answer that cannot be read: EOF"} {
		require.Equal(t, text, health.ForTenant(text))
	}
	for _, text := range []string{
		"the secret file:/private cannot be read",
		destination.ErrShortage.Error() + ": its payload cannot be loaded: dial tcp private:5432",
		"proxyconnect tcp: dial tcp private:3128: connection refused",
		"socks connect tcp private:1080->example.com:443: EOF",
		"the address guard refused it; an operator can allow its network with the setting private",
	} {
		require.NotEmpty(t, health.ForTenant(text))
		require.NotContains(t, health.ForTenant(text), "private")
	}
}
