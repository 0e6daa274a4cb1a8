package portal

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRewordingLeavesTheCustomersOwnTextAlone(t *testing.T) {
	for message, want := range map[string]string{
		`there is no subscription "my queue"`:                    `there is no endpoint "my queue"`,
		"the receiver at https://a.example/queue answered 500":   "the endpoint at https://a.example/queue answered 500",
		"a subscription has dead letters; run waybill replay":    "an endpoint has failed deliveries",
		"the setting sender.allow_networks does not let it pass": "this is not allowed here",
	} {
		require.Equal(t, want, reword(message))
	}
}
